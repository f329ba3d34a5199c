/** @import { Session } from '../session.js' */
/** @import { Field } from './fields.js' */
import { asApiError, post } from "../server/api.js";
import { element, setText } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { editableText, typedJson } from "./fields.js";
import { Sparkline } from "./sparkline.js";

/** One field: its value and its recent course, and an editor in place of the value. */
export class FieldRow {
  #name = element("span", { className: "name" });
  #sparkline = new Sparkline();
  #value = element("button", { className: "value", onclick: () => this.#edit() });
  #input = element("input", { hidden: true, spellcheck: false, autocomplete: "off" });
  #jump = element("button", { className: "quiet jump", title: "Select this entity", hidden: true }, "→");
  #note = element("p", { role: "status" });
  root = element(
    "div",
    { className: "field" },
    this.#name,
    this.#sparkline.root,
    this.#value,
    this.#input,
    this.#jump,
    this.#note,
  );

  #session;
  #entity;
  #component;
  /** @type {Field | null} */
  #field = null;
  #tick = 0;
  /** The tick at whose end an edit applies, until that has been seen. */
  #awaited = Infinity;

  /**
   * @param {Session} session
   * @param {string} entity
   * @param {string} component
   */
  constructor(session, entity, component) {
    this.#session = session;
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
    this.#jump.addEventListener("click", () => (session.selected.value = String(this.#field?.value)));
  }

  /**
   * @param {Field} field
   * @param {number} tick
   */
  show(field, tick) {
    const { at, status } = this.#session;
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
    if (tick >= this.#awaited) {
      this.#awaited = Infinity;
      this.#say("", "");
    }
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
    if (this.#note.className === "problem") this.#say("", "");
  }

  async #submit() {
    if (!this.#field) return;
    const typed = this.#input.value;
    this.#say("", "");
    try {
      const target = `"component": ${JSON.stringify(this.#component)}, "field": ${JSON.stringify(this.#field.path)}`;
      const { tick } = await post(
        `entities/${this.#entity}`,
        `{${target}, "value": ${typedJson(this.#field, typed)}}`,
      );
      this.#close();
      if (tick <= this.#tick) return;
      this.#awaited = tick;
      const hint = this.#session.status.value.paused ? ". Step or resume to apply it." : "";
      this.#say("pending", `Becomes ${typed} in tick ${whole(tick)}${hint}`);
    } catch (error) {
      this.#say(
        "problem",
        error instanceof SyntaxError ? `This is not JSON: ${error.message}` : asApiError(error).message,
      );
    }
  }

  /**
   * @param {'' | 'pending' | 'problem'} tone
   * @param {string} text
   */
  #say(tone, text) {
    this.#note.className = tone;
    this.#note.textContent = text;
    this.#input.ariaInvalid = String(tone === "problem");
  }
}
