import { readFileSync } from "node:fs";

/** The first sample in that language of the browser client's manual. */
export function sample(language) {
  const manual = readFileSync(new URL("../../../docs/browser-client.md", import.meta.url), "utf8");
  return new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "ms").exec(manual)[1];
}
