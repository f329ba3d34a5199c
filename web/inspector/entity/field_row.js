/** @import { AppState } from '../app_state.js' */
/** @import { Field } from './fields.js' */
import { asApiError } from "../server/api.js";
import { element, setText } from "../ui/dom.js";
import { editableText, typedJson } from "./fields.js";
import { Sparkline } from "./sparkline.js";

/** @typedef {{tone: 'pending' | 'dropped', text: string}} Note */

/** One field: its value and its recent course, and an editor in place of the value. */
export class FieldRow {
  #name = element("span", { className: "name" });
  #sparkline = new Sparkline();
  #value = element("button", { className: "value", onclick: () => this.#edit() });
  #input = element("input", { hidden: true, spellcheck: false, autocomplete: "off" });
  #jump = element("button", { className: "quiet jump", title: "Select this entity", hidden: true }, "→");
  #problem = element("p", { className: "problem", role: "status" });
  #note = element("p", { role: "status" });
  root = element(
    "div",
    { className: "field" },
    this.#name,
    this.#sparkline.root,
    this.#value,
    this.#input,
    this.#jump,
    this.#problem,
    this.#note,
  );

  #app;
  #entity;
  #component;
  /** @type {Field | null} */
  #field = null;
  #tick = 0;

  /**
   * @param {AppState} app
   * @param {string} entity
   * @param {string} component
   */
  constructor(app, entity, component) {
    this.#app = app;
    this.#entity = entity;
    this.#component = component;
    this.#input.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      // The button that gets the focus would take this Enter for a click.
      event.preventDefault();
      if (event.key === "Enter") this.#submit();
      else this.#close();
    });
    this.#input.addEventListener("blur", () => document.hasFocus() && this.#close());
    this.#jump.addEventListener("click", () => (app.selected.value = String(this.#field?.value)));
  }

  /**
   * @param {Field} field
   * @param {number} tick
   * @param {Note} [note] About an edit of it.
   */
  show(field, tick, note) {
    const { at, status } = this.#app;
    const { path, type, value, text } = field;
    if (tick !== this.#tick) {
      this.root.classList.toggle("changed", this.#field !== null && text !== this.#field.text);
      this.#sparkline.add(tick, value);
    }
    this.#field = field;
    this.#tick = tick;
    const fullName = path ? `${this.#component}.${path}` : this.#component;
    setText(this.#name, path || "value");
    this.#name.title = `${path || "value"}: ${type}`;
    setText(this.#value, text);
    this.root.dataset.field = this.#input.ariaLabel = fullName;
    this.#value.disabled = at.value !== null || status.value.is_replay;
    if (this.#value.disabled) this.#close();
    this.#value.title = this.#value.disabled ? "The past cannot be edited" : `Edit ${fullName}`;
    this.#jump.hidden = type !== "entity" || /^0*$/.test(String(value));
    this.#note.className = note?.tone ?? "";
    setText(this.#note, note?.text ?? "");
  }

  #edit() {
    if (!this.#field) return;
    this.#input.value = editableText(this.#field);
    this.#input.hidden = false;
    this.#value.hidden = true;
    this.#input.focus();
    this.#input.select();
  }

  #close() {
    if (this.#input.hidden) return;
    const hadFocus = document.activeElement === this.#input;
    this.#value.hidden = false;
    if (hadFocus) this.#value.focus();
    this.#input.hidden = true;
    this.#refuse("");
  }

  async #submit() {
    if (!this.#field) return;
    const typed = this.#input.value;
    this.#refuse("");
    try {
      const target = `"component": ${JSON.stringify(this.#component)}, "field": ${JSON.stringify(this.#field.path)}`;
      await this.#app.edits.send(this.#entity, `{${target}, "value": ${typedJson(this.#field, typed)}}`);
      this.#close();
    } catch (error) {
      this.#refuse(
        error instanceof SyntaxError ? `This is not JSON: ${error.message}` : asApiError(error).message,
      );
    }
  }

  /** @param {string} problem Empty for none. */
  #refuse(problem) {
    this.#problem.textContent = problem;
    this.#input.ariaInvalid = String(problem !== "");
  }
}
