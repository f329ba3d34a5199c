import js from "@eslint/js";
import globals from "globals";

// Players' text must never be parsed as markup, so no code may use these at all.
const markupSinks =
  /^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|parseHTMLUnsafe|srcdoc|createContextualFragment|parseFromString)$/;
const useText = "This parses markup. Build elements, and set textContent.";

export default [
  { ignores: ["build/", "web/client/types/"] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022 },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-script-url": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        { object: "document", property: "write", message: useText },
        { object: "document", property: "writeln", message: useText },
      ],
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${markupSinks}]`, message: useText },
        { selector: `Literal[value=${markupSinks}]`, message: useText },
      ],
    },
  },
  { files: ["web/**", "examples/**"], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to a page.
  { files: ["tests/**", "bench/**"], languageOptions: { globals: { ...globals.browser, ...globals.nodeBuiltin } } },
];
