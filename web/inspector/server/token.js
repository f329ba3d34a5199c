import { find } from "../ui/dom.js";

const STORAGE_KEY = "shardless-inspector-token";

export function storedToken() {
  return sessionStorage.getItem(STORAGE_KEY);
}

/** @param {string} token */
function store(token) {
  // `fetch` throws on a header beyond ASCII. Such a token is wrong, and the server should get to say so.
  sessionStorage.setItem(STORAGE_KEY, token.trim().replace(/[^ -~]/g, "?"));
}

/** Moves `#token=...` out of the address, where it would be bookmarked or passed on. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) return;
  store(token);
  history.replaceState(null, "", location.pathname + location.search);
}

/** Opens a dialog that stays until the server no longer refuses. */
export class TokenPrompt {
  #dialog = find("#token-dialog", HTMLDialogElement);
  #input = find("input", HTMLInputElement, this.#dialog);
  #problem = find(".problem", HTMLElement, this.#dialog);

  /** @param {() => void} onToken */
  constructor(onToken) {
    this.#dialog.addEventListener("cancel", (event) => event.preventDefault());
    this.#dialog.addEventListener("submit", (event) => {
      event.preventDefault();
      store(this.#input.value);
      this.#input.value = "";
      this.#problem.textContent = "";
      onToken();
    });
    addEventListener("hashchange", () => {
      takeTokenFromAddress();
      onToken();
    });
  }

  /** @param {string | null} refused The token that was tried. */
  show(refused) {
    if (refused !== null && refused === storedToken()) {
      sessionStorage.removeItem(STORAGE_KEY);
      this.#problem.textContent = "The server refused that token.";
    }
    if (!this.#dialog.open) this.#dialog.showModal();
  }

  hide() {
    this.#dialog.close();
  }
}
