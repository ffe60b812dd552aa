// Makes pages with the binary, opens them in Chromium, and reads what they show.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const binary = resolve(process.env.HA_RULES ?? join(repository, "target/release/ha-rules"));
const folder = mkdtempSync(join(tmpdir(), "ha-rules-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/**
 * @param {string} name
 * @param {string} text
 * @returns {string} The path of a temporary file with that text.
 */
export function scratch(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/**
 * @param {string[]} command
 * @param {string} format
 * @returns {string}
 */
function run(command, format) {
  const options = { cwd: repository, maxBuffer: Infinity };
  const ran = spawnSync(binary, [...command, "--format", format], options);
  assert.ok(ran.status !== null && ran.status !== 2, String(ran.error ?? ran.stderr));
  return ran.stdout.toString();
}

/**
 * @param {string[]} command
 * @returns {unknown}
 */
export function json(command) {
  return JSON.parse(run(command, "json"));
}

/** @returns {Promise<Browser>} */
export function launch() {
  const name = process.env.CHROMIUM ?? "chromium";
  const executablePath = execFileSync("which", [name]).toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Opens the command's page for `use`, and fails if the page logs, throws or requests anything.
 * @param {Browser} browser
 * @param {string[]} command
 * @param {(page: Page, bytes: number) => Promise<void>} use
 * @param {BrowserContextOptions} [options]
 */
export async function visit(browser, command, use, options) {
  const path = scratch("page.html", run(command, "html"));
  const address = pathToFileURL(path).href;
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const noise = [];
  page.on("console", (message) => noise.push(message.text()));
  page.on("pageerror", (error) => noise.push(String(error)));
  page.on("request", (request) => request.url() === address || noise.push(request.url()));
  try {
    await page.goto(address);
    await use(page, statSync(path).size);
    assert.deepEqual(noise, []);
  } finally {
    await page.close();
  }
}

/**
 * @param {Page | Locator} scope
 * @param {string} selector
 * @returns {Locator} The matches that the reader can see.
 */
export function visible(scope, selector) {
  return scope.locator(selector).filter({ visible: true });
}

/**
 * @param {Locator} units
 * @returns {Promise<string[]>}
 */
export function ids(units) {
  return units.evaluateAll((all) => all.map((unit) => unit.getAttribute("data-id") ?? "").sort());
}

/** @typedef {Record<string, {status: string, zone: string | null, holds: string[]}>} Board */

/**
 * @param {Page | Locator} scope
 * @returns {Promise<Board>} The nodes that show.
 */
export function boardShown(scope) {
  return scope.locator(".node").evaluateAll((nodes) => {
    const entries = nodes
      .filter((node) => node.checkVisibility())
      .map((node) => {
        const units = [...node.querySelectorAll(".unit:not(.left)")];
        const shown = {
          status: node.querySelector(".badge")?.textContent ?? "up",
          zone: node.closest(".zone")?.getAttribute("data-zone") || null,
          holds: units.map((unit) => unit.getAttribute("data-id")).sort(),
        };
        return [node.querySelector("h4")?.textContent, shown];
      });
    return Object.fromEntries(entries);
  });
}

/**
 * @typedef {{action: string, id: string, from: string | null, to: string | null, reason: string}} Action
 * @typedef {object} Simulation What `simulate --format json` writes.
 * @property {{event: string, outcome: string, actions: Action[]}[]} steps
 * @property {Record<string, {status: string, zone: string | null}>} nodes
 * @property {Record<string, {state: string, node: string | null, workload: string | null}>} units
 * @property {Record<string, {clusters: string[], satisfied: boolean}>} placements
 */

/**
 * @param {string[]} command
 * @returns {Simulation}
 */
export function simulation(command) {
  return /** @type {Simulation} */ (json(command));
}

/**
 * @param {Simulation} result
 * @returns {Board} The nodes as the JSON has them.
 */
export function boardOf({ nodes, units, placements }) {
  /** @type {Board} */
  const board = {};
  for (const [name, { status, zone }] of Object.entries(nodes)) {
    board[name] = { status, zone, holds: [] };
  }
  for (const [id, { node }] of Object.entries(units)) board[node ?? ""]?.holds.push(id);
  for (const [id, { clusters }] of Object.entries(placements)) {
    clusters.forEach((cluster) => board[cluster]?.holds.push(id));
  }
  Object.values(board).forEach(({ holds }) => holds.sort());
  return board;
}

/**
 * @param {Page} page
 * @returns {Promise<boolean>}
 */
export function scrollsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}
