// docs/reference/settings.md is made from the headers and the other pages. With WRITE=1 this test writes it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import test from "node:test";

import { programPath } from "../browser/support/game.js";
import { anchorOf, filesIn, proseOf, read, repository } from "./pages.js";

const row = (cells) => `| ${cells.join(" | ")} |\n`;
const table = (titles, rows) => [titles, titles.map(() => "---"), ...rows].map(row).join("");

/** The first two cells of each row of the tables with such titles, and a link to its section. */
function rowsOfManual(titles) {
  const rows = [];
  for (const page of filesIn("docs", ".md").filter((path) => !/\/(settings|examples)\.md$/.test(path))) {
    let [heading, isWanted] = ["", false];
    for (const line of proseOf(page).replaceAll("](#", `](${basename(page)}#`).split("\n")) {
      heading = /^#+ (.*)/.exec(line)?.[1] ?? heading;
      const cells = line.split(/(?<!\\)\|/).slice(1, 3).map((cell) => cell.trim());
      if (isWanted && line.startsWith("| ")) rows.push([...cells, `[${basename(page, ".md")}](${basename(page)}#${anchorOf(heading)})`]);
      isWanted = line.startsWith("|") && (isWanted || titles.test(line));
    }
  }
  return rows;
}

function rowsOfStructs() {
  const structs = /^struct (\w+Options|ClientSetup|DevelopmentServer|NetworkConditions|TokenRequest) \{\n(.*?)^\};/gms;
  const fields = /((?:^ {2}\/\/\/ .*\n)*)^ {2}(?!static|\/\/|\s).* (\w+)(?: = (.*)|\{\});/gm;
  return filesIn("include", ".hpp")
    .flatMap((header) => [...read(header).matchAll(structs)])
    .sort(([, left], [, right]) => (left < right ? -1 : 1))
    .flatMap(([, struct, body]) =>
      [...body.matchAll(fields)].map(([, comment, name, value = "{}"]) => [
        `\`${struct}::${name}\``,
        `\`${value.replace(/std::size_t\{(\d+)\} << (\d+)U/, (_, number, bits) => number * 2 ** bits)}\``,
        comment.replace(/\s*\/\/\/ /g, " ").trim(),
      ]),
    );
}

const page = `# Settings and limits

All of them on one page, gathered from the headers and the other pages by [a test](../tests/manual/settings.test.js).
[The browser client](browser-client.md#connecting), [the C API](c-api.md#connecting), [the \`shardless\` command](tool.md) and [the build](installing.md#options) list their own options.

## Flags

Each but \`--config\` is also a key of a [config file](running.md#config-files).

${table(["Flag", "Default", "Page"], rowsOfManual(/^\| Flag \| Default/))}
## Flags of bots

${table(["Flag", "Default", "Page"], rowsOfManual(/^\| Bots' flag \| Default/))}
## Options in C++

${table(["Option", "Default", "Note"], rowsOfStructs())}
## Limits

${table(["What", "Limit", "Page"], rowsOfManual(/^\| (What \| Limit|Limit \| Value|Setting \| Default)/))}`;

test("the page is up to date", () => {
  if (process.env.WRITE) writeFileSync(join(repository, "docs/reference/settings.md"), page);
  assert.ok(read("docs/reference/settings.md") === page, "run: WRITE=1 ./run test -R Manual.settings");
});

test("it has every flag of the engine and of bots", () => {
  const flagsOf = (name) => execFileSync(programPath(name), ["--help"], { encoding: "utf8" }).match(/(?<=^ +)--[\w-]+/gm);
  const flags = [...flagsOf("ferry"), ...flagsOf("hello_bots")];
  assert.ok(flags.length > 55, flags.join(" "));
  assert.deepEqual(flags.filter((flag) => !new RegExp(`\`${flag}[ \`]`).test(page)), ["--spacing"]);
});
