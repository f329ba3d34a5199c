import { readFileSync } from "node:fs";

/** The samples in that language, from the browser client's manual or another page. */
export function samples(language, path = "docs/guide/browser-client.md") {
  const page = readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
  return [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
}
