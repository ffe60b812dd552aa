// The page of `simulate`, held to the JSON of the same run.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ZONE, cluster } from "./cluster.js";
import {
  boardOf,
  boardShown,
  ids,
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
 * @param {string[]} input
 * @param {string[]} events
 * @returns {string[]}
 */
function simulate(input, ...events) {
  return ["simulate", ...input, ...events.flatMap((event) => ["--event", event])];
}

const SHOP = simulate(["fixtures/pve-web-shop"], "fail pve1", "recover pve1");

/** @type {Record<string, {input: string[], events: string[]}>} */
const RUNS = {
  "3 Proxmox nodes": {
    input: ["fixtures/pve-no-spare-node"],
    events: ["fail pve1", "drain pve2", "recover pve1"],
  },
  "a stuck rollout": {
    input: ["fixtures/tour/app.yaml", "--nodes", "3"],
    events: ["rollout api", "delete node/node2"],
  },
  "16 Kubernetes nodes": {
    input: [cluster(16, 80)],
    events: ["drain n1", `fail ${ZONE}=zone-0`, "scale app-2 14", "undrain n1"],
  },
};

for (const [name, { input, events }] of Object.entries(RUNS)) {
  test(`${name}: each step shows what the JSON has after those events`, () =>
    visit(browser, simulate(input, ...events), async (page) => {
      for (let step = events.length; step >= 0; step--) {
        const result = simulation(simulate(input, ...events.slice(0, step)));
        const { event, outcome, actions } = result.steps[step] ?? assert.fail();
        assert.equal(await page.locator("[aria-current]").textContent(), event);
        assert.deepEqual(await boardShown(page), boardOf(result));

        const badges = await visible(page, ".outcome").allTextContents();
        assert.deepEqual(badges, outcome === "done" ? [] : [outcome]);
        const down = Object.entries(result.units).filter(([, unit]) =>
          ["pending", "recovery"].includes(unit.state),
        );
        const short = Object.entries(result.placements).filter(([, { satisfied }]) => !satisfied);
        assert.deepEqual(
          await ids(visible(page, ".shelf .unit")),
          [...down, ...short].map(([id]) => id).sort(),
        );
        const moves = actions.filter((action) => step > 0 || action.from);
        const cells = moves.flatMap((a) => [
          a.action,
          a.id.replace(/^\w+\/(default\/)?/, ""),
          a.from ?? "",
          a.to ?? "",
          a.reason,
        ]);
        assert.deepEqual(await visible(page, ".moves").locator("td").allTextContents(), cells);
        await page.keyboard.press("ArrowLeft");
      }
    }));
}

test("buttons step both ways, and what moved is marked with its reason", () =>
  visit(browser, SHOP, async (page) => {
    await page.getByRole("button", { name: "settle" }).click();
    assert.equal(await visible(page, ".arrived").count(), 0);
    await page.getByRole("button", { name: "Next step" }).click();
    const moves = simulation(SHOP).steps[1]?.actions.filter((action) => action.to) ?? [];
    assert.ok(moves.length > 0);
    assert.deepEqual(await ids(visible(page, ".arrived")), moves.map(({ id }) => id).sort());
    assert.deepEqual(await ids(visible(page, ".failed .left")), moves.map(({ id }) => id).sort());
    for (const { id, reason } of moves) {
      const mark = await visible(page, `.arrived[data-id="${id}"] small`).textContent();
      assert.equal(mark, `from pve1: ${reason}`);
    }
    await page.getByRole("button", { name: "Previous step" }).click();
    assert.equal(await visible(page, ".failed").count(), 0);
  }));

test("the keyboard alone chooses a unit, and sees its rules and partners follow the steps", () =>
  visit(browser, SHOP, async (page) => {
    const focused = () => ids(page.locator(":focus"));
    for (let tabs = 0; (await focused())[0] !== "vm:102"; tabs++) {
      assert.ok(tabs < 30, "Tab never reaches vm:102");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    const panel = page.locator("#chosen");
    assert.equal(await panel.locator("h2").textContent(), "vm:102");
    assert.deepEqual(await panel.locator(".effect").allTextContents(), ["apart"]);
    assert.deepEqual(await ids(visible(page, ".node .partner")), ["vm:101"]);
    assert.equal(await panel.locator(".partners li").textContent(), "vm:101 on pve3");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("ArrowLeft");
    assert.equal(await panel.locator(".partners li").textContent(), "vm:101 on pve1");
    await page.keyboard.press("Escape");
    assert.equal(await panel.isVisible(), false);
    assert.equal(await page.locator("main :focus").count(), 1);
  }));

test("with scripts off the end state is there", () =>
  visit(
    browser,
    SHOP,
    async (page) => {
      const names = await visible(page, ".node h4").allTextContents();
      assert.deepEqual(names, ["pve1", "pve2", "pve3"]);
      assert.deepEqual(await boardShown(page), boardOf(simulation(SHOP)));
      assert.equal(await visible(page, ".filter").count(), 0);
    },
    { javaScriptEnabled: false },
  ));

test("a narrow, dark window needs no sideways scrolling", () =>
  visit(
    browser,
    simulate([cluster(16, 80)], `fail ${ZONE}=zone-0`),
    async (page) => {
      assert.equal(await scrollsSideways(page), false);
      assert.equal(
        await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor),
        "rgb(20, 22, 26)",
      );
    },
    { viewport: { width: 340, height: 700 }, colorScheme: "dark" },
  ));

test("500 nodes fit in 2 MB, open on what changed or failed, and can be filtered", (t) => {
  const command = simulate([cluster(500, 2000)], "drain n1", "fail n2,n3");
  const result = simulation(command);
  const board = boardOf(result);
  return visit(browser, command, async (page, bytes) => {
    const opening = await page.evaluate(
      () => performance.getEntriesByType("navigation")[0]?.duration,
    );
    t.diagnostic(`${bytes} bytes, opened in ${opening?.toFixed()} ms`);
    assert.ok(bytes < 2_000_000);
    assert.equal(await page.locator(".summarised").count(), 0);
    const names = async () => Object.keys(await boardShown(page)).sort();
    const targets = result.steps[2]?.actions.flatMap((action) => action.to ?? []) ?? [];
    assert.deepEqual(await names(), [...new Set(["n1", "n2", "n3", ...targets])].sort());

    await page.keyboard.press("/");
    await page.keyboard.type("app-142");
    const hosts = Object.values(result.units).filter((unit) => unit.workload?.endsWith("/app-142"));
    assert.deepEqual(
      (await names()).filter((name) => board[name]?.status === "up"),
      hosts.map((unit) => unit.node).sort(),
    );

    await page.getByRole("searchbox").clear();
    await page.getByRole("checkbox").uncheck();
    assert.deepEqual(await boardShown(page), board);
  });
});

test("a larger cluster is summarised, says so, and still shows what failed", () =>
  visit(browser, simulate([cluster(1500, 9000)], "fail n1499"), async (page, bytes) => {
    assert.ok(bytes < 2_000_000);
    assert.match(await page.locator(".summarised").innerText(), /\d+ of the 1500 nodes/);
    assert.equal((await boardShown(page)).n1499?.status, "failed");
  }));

test("markup in names stays text, in the panel too", () => {
  const name = `</script><img src=x onerror="console.log(1)">`;
  const node = { apiVersion: "v1", kind: "Node", metadata: { name, labels: { [ZONE]: name } } };
  const spec = { nodeName: name, containers: [{ name: "main" }] };
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name }, spec };
  const list = { apiVersion: "v1", kind: "List", items: [node, pod] };
  const command = simulate([scratch("markup.json", JSON.stringify(list))]);
  return visit(browser, command, async (page) => {
    const holds = [`pod/default/${name}`];
    assert.deepEqual(await boardShown(page), { [name]: { status: "up", zone: name, holds } });
    await page.locator(".node .unit").click();
    assert.equal(await page.locator("#chosen .place").textContent(), `on ${name}`);
    assert.equal(await page.locator("img").count(), 0);
  });
});
