// The page of `verify`, held to its JSON and to what `simulate` makes of each counterexample.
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
  visible,
  visit,
} from "./pages.js";

const browser = await launch();
after(() => browser.close());

/**
 * @typedef {object} Verification What `verify --format json` writes.
 * @property {{statement: string, remedies: {change: string}[]}[]} claims
 * @property {{events: string[], lost: string[]}[]} counterexamples
 */

/**
 * @param {string[]} input
 * @returns {Verification}
 */
function verification(input) {
  return /** @type {Verification} */ (json(["verify", ...input]));
}

const NO_SPARE = ["fixtures/pve-no-spare-node"];

for (const input of [NO_SPARE, ["fixtures/tour/app.yaml", "--nodes", "3"]]) {
  test(`${input[0]}: the grid leads to each counterexample, drawn as simulate has it`, () =>
    visit(browser, ["verify", ...input], async (page) => {
      const { claims, counterexamples } = verification(input);
      assert.match(await page.locator("h1.bad").innerText(), /^It fails/);
      assert.deepEqual(
        await page.locator(".claim > .remedies b").allTextContents(),
        claims[0]?.remedies.map(({ change }) => change.replaceAll("`", "")),
      );
      const columns = await page
        .locator(".grid thead .unit")
        .evaluateAll((units) => units.map((unit) => unit.getAttribute("data-id")));
      const rows = page.locator(".grid tbody tr");
      assert.equal(await rows.count(), counterexamples.length);
      for (const [index, example] of counterexamples.entries()) {
        const row = rows.filter({ has: page.locator(`[href="#c0-${index}"]`) });
        const cells = await row.locator("td").allTextContents();
        assert.deepEqual(columns.filter((_, at) => cells[at]).sort(), [...example.lost].sort());

        await row.getByRole("link", { name: example.events[0] }).click();
        const details = page.locator(".counterexample").nth(index);
        const scenario = scratch("scenario.json", JSON.stringify(example));
        const replayed = simulation(["simulate", ...input, "--scenario", scenario]);
        assert.deepEqual(await boardShown(details), boardOf(replayed));
        assert.ok((await visible(details, ".remedies li").count()) > 0);

        await details.locator("nav").scrollIntoViewIfNeeded();
        await details.locator("summary").evaluate((it) => it.focus({ preventScroll: true }));
        await page.keyboard.press("ArrowLeft");
        assert.equal(await details.locator("[aria-current]").textContent(), "settle");
      }
    }));
}

test("a proof says what it covers, and shows no counterexample", () => {
  const input = ["fixtures/pve-web-shop"];
  return visit(browser, ["verify", ...input], async (page) => {
    assert.match(await page.locator("h1.good").innerText(), /^It holds/);
    const statement = verification(input).claims[0]?.statement;
    assert.equal(await page.locator(".statement").textContent(), statement);
    assert.equal(await page.locator(".grid, .counterexample").count(), 0);
  });
});

test("with scripts off and a narrow window, the first counterexample is there", () =>
  visit(
    browser,
    ["verify", ...NO_SPARE],
    async (page) => {
      assert.equal((await boardShown(page)).pve1?.status, "failed");
      assert.equal(await scrollsSideways(page), false);
    },
    { javaScriptEnabled: false, viewport: { width: 340, height: 700 } },
  ));
