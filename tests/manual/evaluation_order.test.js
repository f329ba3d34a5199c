import assert from "node:assert/strict";
import test from "node:test";

import { unorderedDraws } from "./evaluation_order.js";
import { filesIn, read } from "./pages.js";

const sourcesIn = (...folders) => folders.flatMap((folder) => filesIn(folder, "pp"));
const placesIn = (paths, codeOf) => paths.flatMap((path) => unorderedDraws(codeOf(path)).map((line) => `${path}:${line}`));

/** The page with all but its C++ samples blanked out. */
const samplesOf = (page) =>
  read(page)
    .split(/^```cpp$(.*?)^```$/ms)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(/[^\n]/g, "")))
    .join("");

test("draws in two arguments or operands are found", () => {
  for (const code of [
    "start.spawn(Position{random.uniform(0, 2), 0}, Velocity{random.direction2()});",
    "const Vec2 step = random.direction2() * random.uniform();",
    "Vec2(random.normal(), random.normal());",
    "link(start.spawn(Red{}), start.spawn(Blue{}));",
    "entity.send(entity.spawn(Red{}), Hit{entity.random().below(3)});",
    "f(somewhere(random), random.bits());",
    "const auto draw = [&] { return random.uniform(); }; f(draw(), draw());",
    "game.on_start([](Start start) { f(a ? random.bits() : 0, random.bits()); });",
  ])
    assert.deepEqual(unorderedDraws(`// f(random.bits(), random.bits())\n${code}`), [2], code);
});

test("draws in a fixed order are not", () => {
  for (const code of [
    "const Position place{random.uniform(), random.uniform()}; start.spawn(place, Velocity{random.direction2()});",
    "x = random.chance(0.5) && random.chance(0.1) ? random.bits() : random.bits();",
    "random.uniform(0, random.uniform());",
    "f(first.uniform(), second.uniform());",
    "if (random.chance(0.5)) x = 2 * random.bits();",
    "f([&] { random.bits(); }, [&] { random.bits(); });",
  ])
    assert.deepEqual(unorderedDraws(code), [], code);
});

test("no sample of the manual depends on the compiler's order of evaluation", () => {
  assert.deepEqual(placesIn(["README.md", ...filesIn("docs", ".md"), ...filesIn("examples", ".md")], samplesOf), []);
});

test("nor does the engine, an example, the new game, a benchmark or a test's game", () => {
  const games = sourcesIn("tests").filter((path) => !path.endsWith("_test.cpp"));
  assert.deepEqual(placesIn([...sourcesIn("src", "include", "examples", "bench"), ...games], read), []);
});
