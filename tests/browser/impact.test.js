// The page of `impact`, held to its JSON and to what `simulate` makes of each example.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  boardOf,
  boardShown,
  json,
  launch,
  scratch,
  scrollsSideways,
  simulation,
  visit,
} from "./pages.js";

const browser = await launch();
after(() => browser.close());

/**
 * @typedef {object} Impact What `impact --format json` writes.
 * @property {Record<string, Record<string, string>>} impact
 * @property {Record<string, Record<string, {loss?: {cause: string}}>>} examples
 */

for (const width of [390, 1280]) {
  const options = { viewport: { width, height: 844 } };

  for (const input of ["fixtures/shop", "fixtures/pve-patch-day/pve"]) {
    const { impact, examples } = /** @type {Impact} */ (json(["impact", input]));

    test(`${input} at ${width} px: the grid shows every grade, and a cell opens its scenario`, () =>
      visit(
        browser,
        ["impact", input],
        async (page) => {
          const rows = page.locator(".impact tbody tr");
          const listed = await rows.evaluateAll((all) => all.map((row) => row.dataset.service));
          assert.deepEqual(listed, Object.keys(examples));
          for (const [index, [id, cells]] of Object.entries(examples).entries()) {
            const grades = rows.nth(index).locator("td");
            assert.deepEqual(await grades.allInnerTexts(), Object.values(impact[id] ?? {}));
            const last = await grades.last().boundingBox();
            assert.ok(last && last.x + last.width <= width, `${id} is cut off`);
            if (index > 2) continue;

            for (const [nth, example] of Object.values(cells).entries()) {
              const link = rows.nth(index).getByRole("link").nth(nth);
              await link.click();
              const details = page.locator(`${await link.getAttribute("href")}[open]`);
              const file = scratch("scenario.json", JSON.stringify(example));
              const replayed = simulation(["simulate", input, "--scenario", file]);
              assert.deepEqual(await boardShown(details), boardOf(replayed));
              const cause = example.loss?.cause.replaceAll("`", "") ?? "";
              assert.ok((await details.innerText()).includes(cause));
            }
          }
          assert.equal(await scrollsSideways(page), false);
        },
        options,
      ));
  }
}
