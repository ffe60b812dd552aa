// The page of `rules`, held to the JSON of the same rules.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ids, json, launch, scrollsSideways, visible, visit } from "./pages.js";

/**
 * @typedef {object} Rules What `rules --format json` writes.
 * @property {{id: string, affinity?: string, origin: string, resources: string[]}[]} rules
 * @property {Record<string, string[]>} dropped
 */

const browser = await launch();
after(() => browser.close());

const INFERRED = ["rules", "fixtures/pve-inferred-rules/rules.cfg", "--nodes", "4"];
const DROPPED = ["rules", "fixtures/pve-dropped-rules/rules.cfg", "--nodes", "3"];

test("every rule is listed, groups are boxes, and inferred lines are dashed", () =>
  visit(browser, INFERRED, async (page) => {
    const { rules } = /** @type {Rules} */ (json(INFERRED));
    assert.equal(await page.locator(".rule").count(), rules.length);
    for (const { id, resources } of rules) {
      const members = page.locator(`[data-rule="${id}"] .unit`);
      assert.deepEqual(await ids(members), resources.toSorted());
    }
    assert.equal(await page.locator(".box").count(), 1);
    const dashed = await page
      .locator(".line path")
      .evaluateAll((lines) =>
        lines.map((line) => getComputedStyle(line).strokeDasharray !== "none"),
      );
    const apart = rules.filter((rule) => rule.affinity === "negative");
    assert.deepEqual(dashed.sort(), apart.map((rule) => rule.origin === "implicit").sort());
    assert.deepEqual(dashed, [false, true, true]);
  }));

test("dropped rules show their causes, and the filter narrows the page", () =>
  visit(
    browser,
    DROPPED,
    async (page) => {
      const { dropped } = /** @type {Rules} */ (json(DROPPED));
      assert.equal(await page.locator(".dropped b").count(), Object.keys(dropped).length);
      for (const [id, codes] of Object.entries(dropped)) {
        const row = page.locator(".dropped li", { has: page.locator(`b:text-is("${id}")`) });
        assert.deepEqual(await row.locator(".badge").allTextContents(), codes);
      }
      assert.equal(await scrollsSideways(page), false);
      await page.getByRole("searchbox").fill("lonely");
      assert.deepEqual(await visible(page, ".rule-name b").allTextContents(), ["lonely"]);
    },
    { viewport: { width: 340, height: 700 } },
  ));
