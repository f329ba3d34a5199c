// A program on the C API is not rebuilt, so each declaration of an earlier header must stand as it was.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

const codeOf = (folder) =>
  readFileSync(new URL(`${folder}/shardless/c/client.h`, import.meta.url), "utf8")
    .replace(/\/\/.*|^#.*/gm, "")
    .replace(/\s+/g, " ");

const [released, current] = [codeOf("0.1/include"), codeOf("../../include")];

test("functions, constants and plain types are the same", () => {
  const declarations = (code) => code.match(/SHARDLESS_API [^;]*;|SHARDLESS_\w+ = -?\d+|typedef [^;{]*;/g);
  const standing = new Set(declarations(current));
  assert.equal(declarations(released).length, 53);
  assert.deepEqual(declarations(released).filter((declaration) => !standing.has(declaration)), []);
});

test("structs have grown only at their ends", () => {
  const structs = (code) =>
    new Map([...code.matchAll(/typedef struct \{([^}]*)\} (\w+);/g)].map(([, fields, name]) => [name, fields]));
  assert.equal(structs(released).size, 4);
  for (const [name, fields] of structs(released)) assert.equal(structs(current).get(name).slice(0, fields.length), fields);
});
