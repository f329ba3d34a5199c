// docs/reference/settings.md is made from the headers and the other pages. With WRITE=1 this test writes it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import test from "node:test";

import { programPath } from "../web/support/game.js";
import { anchorOf, filesIn, proseOf, read, repository } from "./pages.js";

const row = (cells) => `| ${cells.join(" | ")} |\n`;
const table = (titles, rows) => [titles, titles.map(() => "---"), ...rows].map(row).join("");

/** A link's target on `page`, as the settings page must spell it. */
function rebased(page, target) {
  const [file, anchor] = target.split("#");
  return relative("docs/reference", file ? join(dirname(page), file) : page) + (anchor ? `#${anchor}` : "");
}

/** The first two cells of each row of the tables with such titles. The first links to its section. */
function rowsOfManual(titles) {
  const rows = [];
  for (const page of filesIn("docs", ".md").filter((path) => !/\/(settings|examples)\.md$/.test(path))) {
    let [heading, isWanted] = ["", false];
    const prose = proseOf(page).replace(/(?<=\]\()(?!https?:)[^)]*/g, (target) => rebased(page, target));
    for (const line of prose.split("\n")) {
      heading = /^#+ (.*)/.exec(line)?.[1] ?? heading;
      if (isWanted && line.startsWith("| ")) {
        const [name, value] = line.split(/(?<!\\)\|/).slice(1, 3).map((cell) => cell.trim());
        const label = name.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1");
        rows.push([`[${label}](${rebased(page, `#${anchorOf(heading)}`)})`, value]);
      }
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

[A test](../../tests/manual/settings.test.js) generates this index of all settings and limits from the other pages
and the headers. [The browser client](../guide/browser-client.md#connecting), [the C API](c-api.md#connecting),
[the \`shardless\` command](tool.md) and [the build](../guide/installing.md#options) list their own options.

## Flags

Every flag except \`--config\` is also a key in a [config file](../guide/running.md#config-files).

${table(["Flag", "Default"], rowsOfManual(/^\| Flag \| Default/))}
## Flags of bots

${table(["Flag", "Default"], rowsOfManual(/^\| Bots' flag \| Default/))}
## Options in C++

${table(["Option", "Default", "Note"], rowsOfStructs())}
## Limits

${table(["What", "Limit"], rowsOfManual(/^\| (What \| Limit|Limit \| Value|Setting \| Default)/))}`;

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
