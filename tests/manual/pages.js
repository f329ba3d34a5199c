import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const read = (path) => readFileSync(join(repository, path), "utf8");

/** Paths within the repository, in order, at any depth. */
export function filesIn(folder, ending) {
  return readdirSync(join(repository, folder), { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? filesIn(`${folder}/${entry.name}`, ending) : `${folder}/${entry.name}`))
    .filter((path) => path.endsWith(ending))
    .sort();
}

export const proseOf = (page) => read(page).replace(/^```.*?^```/gms, "");
export const anchorOf = (heading) => heading.toLowerCase().replace(/[^\w\- ]/g, "").replaceAll(" ", "-");
