import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import test from "node:test";

import { anchorOf, filesIn, proseOf, read, repository } from "./pages.js";

const pages = filesIn("docs", ".md");

test("each link leads to a file and a heading", () => {
  const broken = [];
  for (const page of ["README.md", "CHANGELOG.md", ...pages]) {
    for (const [link, file, anchor] of proseOf(page).matchAll(/\]\((?!https?:)([^#)]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      const hasAnchor = () => proseOf(target).match(/(?<=^#+ ).*/gm).map(anchorOf).includes(anchor);
      if (!existsSync(join(repository, target)) || (anchor && !hasAnchor())) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test("the contents list every page", () => {
  const contents = "docs/README.md";
  const isListed = (page) => read(contents).includes(`](${relative("docs", page)})`);
  assert.deepEqual(pages.filter((page) => page !== contents && !isListed(page)), []);
});
