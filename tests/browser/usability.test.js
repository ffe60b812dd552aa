// What a reader does with the pages, on a phone and on a desktop.
// With SCREENSHOTS set to a folder, each test leaves a picture there.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { ids, launch, scratch, scrollsSideways, visible, visit } from "./pages.js";

/** @import { Locator, Page } from "playwright-core" */

const browser = await launch();
after(() => browser.close());

/**
 * @param {string} name
 * @param {string[]} command
 * @param {(page: Page) => Promise<void>} use
 */
function atBothWidths(name, command, use) {
  for (const width of [390, 1280]) {
    const useAndCheck = async (/** @type {Page} */ page) => {
      await use(page);
      assert.equal(await scrollsSideways(page), false);
      const folder = process.env.SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name} ${width}.png`) });
    };
    test(`${name}, at ${width} px`, () =>
      visit(browser, command, useAndCheck, { viewport: { width, height: 800 } }));
  }
}

/**
 * @param {Locator} element
 * @returns {Promise<boolean>} Whether all of it is in the window.
 */
function isInWindow(element) {
  return element.evaluate((it) => {
    const { top, right, bottom, width } = it.getBoundingClientRect();
    return width > 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  });
}

const LONG = "payments-reconciliation-worker-for-the-european-region";

/**
 * A Deployment whose replicas are kept on different nodes.
 * @param {string} namespace
 * @param {string} name
 * @param {number} replicas
 * @param {object} [more] Further fields of its pods.
 * @returns {object}
 */
function deployment(namespace, name, replicas, more) {
  const selector = { matchLabels: { app: name } };
  const terms = [{ topologyKey: "kubernetes.io/hostname", labelSelector: selector }];
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
  const spec = { containers: [{ name: "main", image: "main" }], affinity, ...more };
  const template = { metadata: { labels: selector.matchLabels }, spec };
  const metadata = { namespace, name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: { replicas, selector, template },
  };
}

const items = [
  deployment("shop", "web", 3),
  deployment("blog", "web", 3),
  deployment("shop", `${LONG}-a`, 3),
  deployment("shop", `${LONG}-b`, 1, { nodeSelector: { "kubernetes.io/hostname": "node3" } }),
];
const APPS = [
  scratch("apps.json", JSON.stringify({ apiVersion: "v1", kind: "List", items })),
  "--nodes",
  "3",
];
const NO_SPARE = "fixtures/pve-no-spare-node";
const VERIFY = ["verify", NO_SPARE, "--failures", "1"];
const SHOP = ["simulate", "fixtures/pve-web-shop", "--event", "fail pve1"];

atBothWidths(
  "the panel tells of the scenario in which the chip was chosen",
  VERIFY,
  async (page) => {
    const [panel, second] = [page.locator("#chosen"), page.locator(".counterexample").nth(1)];
    await page.locator(".rules-in-force summary").click();
    await page.locator(".rules-in-force .unit").first().click();
    assert.equal(await panel.locator(".place, .partners").count(), 0);
    await page.keyboard.press("Escape");

    await page.locator(".counterexample .node:not([hidden]) .unit").first().click();
    assert.match(await panel.locator(".scenario").innerText(), /fail pve1/);
    await second.locator("summary").press("Enter");
    await panel.waitFor({ state: "hidden" });

    await second.locator(".loss .unit").first().click();
    assert.match(await panel.locator(".scenario").innerText(), /fail pve2/);
    assert.match(await panel.locator(".cause").innerText(), /^Cause: /);
    assert.match(await panel.locator(".place").last().innerText(), /^unplaced/);
  },
);

const PIN = "node-affinity: pin\n\tresources vm:100\n\tnodes node1\n\tstrict 1\n";
const GUEST = [scratch("resources.cfg", "vm: 100\n\tstate started\n"), "--nodes", "3"];
atBothWidths(
  "the panel does not deny a rule that an event added",
  ["simulate", ...GUEST, "--event", `apply ${scratch("rules.cfg", PIN)}`, "--event", "fail node1"],
  async (page) => {
    await visible(page, ".shelf .unit").click();
    const text = await page.locator("#chosen").innerText();
    assert.doesNotMatch(text, /No rule/);
    assert.match(text, /unplaced.*pin.*before any apply/s);
  },
);

const TOGETHER = "resource-affinity: pair\n\tresources vm:100,vm:101\n\taffinity positive\n";
atBothWidths(
  "an inherited member is marked",
  ["rules", scratch("inherited.cfg", `${PIN}\n${TOGETHER}`), "--nodes", "3"],
  async (page) => {
    const members = await page.locator('[data-rule="pin"] .unit').allTextContents();
    assert.deepEqual(members, ["vm:100", "vm:101inherited"]);
  },
);

for (const command of [
  ["simulate", ...APPS, "--event", `rollout ${LONG}-a`],
  ["rules", ...APPS],
  ["verify", ...APPS],
]) {
  atBothWidths(`${command[0]} shows namespaces and whole names`, command, async (page) => {
    const names = visible(page, ".unit b, .step");
    const texts = await names.allTextContents();
    for (const name of ["shop/web", "blog/web", `shop/${LONG}-a`, `shop/${LONG}-b`]) {
      assert.ok(texts.includes(name), name);
    }
    const cut = await names.evaluateAll((all) =>
      all
        .filter((it) => {
          const frame = it.closest("foreignObject, .unit, .step") ?? it;
          return it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > frame.clientHeight + 1;
        })
        .map((it) => it.textContent),
    );
    assert.deepEqual(cut, []);
  });
}

const GRID = ["verify", ...APPS, "--failures", "1", "--rollouts"];
atBothWidths("the grid shows what fails, worst first", GRID, async (page) => {
  await page.locator(".grid").evaluate((grid) => grid.parentElement?.scrollIntoView());
  const rows = page.locator(".grid tbody tr");
  assert.equal(await rows.first().locator("a").innerText(), "fail node3");
  const worst = rows.first().locator(".lost").first();
  assert.equal(await worst.textContent(), `shop/${LONG}-b down`);
  assert.ok(await isInWindow(worst));
  assert.ok(await isInWindow(visible(page, ".grid thead .unit, .grid .service").first()));
  const grades = await rows.evaluateAll((all) =>
    all.map((row) => row.querySelector(".lost b")?.textContent),
  );
  assert.deepEqual([...new Set(grades)], ["down", "blocked", "degraded"]);
});

atBothWidths(
  "the filter finds rules, states and reasons",
  ["simulate", NO_SPARE, "--event", "fail pve1"],
  async (page) => {
    const rule = page.locator(".rules-in-force .rule").first();
    await page
      .getByRole("searchbox")
      .fill((await rule.locator(".rule-name b").textContent()) ?? "");
    const found = new Set(await ids(visible(page, ".node .unit:not(.unmatched)")));
    for (const member of await ids(rule.locator(".unit"))) assert.ok(found.has(member), member);

    await page.getByRole("searchbox").fill("recovery");
    assert.ok((await visible(page, ".node .unit:not(.unmatched)").count()) > 0);
    await page.getByRole("searchbox").fill("nowhere");
    assert.equal(await page.locator(".showing").innerText(), "0 of 3 nodes match the filter.");
  },
);

atBothWidths(
  "the filter finds a namespace, in the legend too",
  ["simulate", ...APPS],
  async (page) => {
    await page.getByRole("searchbox").fill("blog/web");
    assert.deepEqual(await ids(visible(page, ".legend .unit")), ["deployment/blog/web"]);
    assert.equal(await visible(page, ".node .unit:not(.unmatched)").count(), 3);
  },
);

atBothWidths("a link opens its counterexample", VERIFY, async (page) => {
  await page.goto(`${page.url()}#c0-1`);
  await page.locator("#c0-1[open]").waitFor();
  await page.evaluate(() => history.replaceState(null, "", "#c0-2"));
  await page.reload();
  assert.ok(await page.locator("#c0-2 .player").isVisible());
  assert.ok(await isInWindow(page.locator("#c0-2 summary")));
});

atBothWidths("the arrow keys act only on a run that is in view", GRID, async (page) => {
  const step = page.locator("#c0-0 [aria-current]");
  const last = await step.textContent();
  assert.equal(await isInWindow(step), false);
  await page.keyboard.press("ArrowLeft");
  assert.equal(await step.textContent(), last);

  await step.focus();
  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.press("ArrowLeft");
  assert.equal(await step.textContent(), last);

  await step.scrollIntoViewIfNeeded();
  await page.keyboard.press("ArrowLeft");
  assert.equal(await step.textContent(), "settle");
});

atBothWidths("a chosen chip stays where it is, and in sight", SHOP, async (page) => {
  for (const chip of [visible(page, ".node .unit").first(), visible(page, ".node .unit").last()]) {
    await page.keyboard.press("Escape");
    await chip.scrollIntoViewIfNeeded();
    const before = await chip.boundingBox();
    await chip.click();
    assert.deepEqual(await chip.boundingBox(), before);
    await chip.click({ trial: true, timeout: 5000 });
    assert.deepEqual(await chip.boundingBox(), before);
  }
});

const ENDING_BADLY = ["simulate", NO_SPARE, "--event", "stop vm:101", "--event", "fail pve2"];
for (const command of [ENDING_BADLY, VERIFY]) {
  atBothWidths(
    `${command[0]} has nothing green in a run that ends in a loss`,
    command,
    async (page) => {
      await visible(page, ".step").first().click();
      assert.equal(await page.locator("h1.bad").count(), 1);
      assert.equal(await page.locator(".player .good").count(), 0);
      assert.equal(await visible(page, ".later").innerText(), "A later step fails.");
    },
  );
}

const RECOVERING = ["simulate", NO_SPARE, "--event", "fail pve1", "--event", "recover pve1"];
atBothWidths("a loss on the way is in the headline", RECOVERING, async (page) => {
  const headline = await page.locator("h1.doubtful").innerText();
  assert.equal(headline, "Everything is placed at the end, but not after “fail pve1”");
});

const unknown = deployment("shop", "batch", 1, { schedulerName: "volcano" });
for (const name of ["simulate", "verify", "rules"]) {
  const command = [name, scratch("unknown.json", JSON.stringify(unknown)), ...APPS];
  atBothWidths(`${name} shows the two counts and what was not checked`, command, async (page) => {
    const counts = page.locator(".counts");
    assert.match(
      await counts.innerText(),
      /^Checked \d workloads and 3 nodes; 1 thing not checked/,
    );
    assert.ok(await isInWindow(counts));
    await counts.getByRole("link").click();
    assert.match(await page.locator("#not-checked li").innerText(), /deployment\/shop\/batch/);
  });
}
