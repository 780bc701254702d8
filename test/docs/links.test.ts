import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { expect, test } from "vitest";
import { PAGES, ROOT, tokensOf } from "./pages.ts";

function anchorsOf(page) {
  const slugger = new Slugger();
  return tokensOf(page).flatMap(({ type, text }) => (type === "heading" ? slugger.slug(text) : []));
}

function resolves(page, href) {
  const [path, anchor] = href.split("#").map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (!anchor || !target.endsWith(".md") || anchorsOf(target).includes(anchor));
}

test.each(PAGES)("the relative links of %s resolve", (page) => {
  const links = tokensOf(page).flatMap(({ href }) => (href && !URL.canParse(href) ? href : []));
  expect(links.filter((href) => !resolves(page, href))).toEqual([]);
});

test("a missing page or heading is noticed", () => {
  const hrefs = ["config.md#values", "#executable", "confg.md", "config.md#value"];
  expect(hrefs.map((href) => resolves("docs/install.md", href))).toEqual([true, true, false, false]);
});
