// Makes the picture that the README shows.
import { join } from "node:path";
import { launch, repository, visit } from "./pages.js";

const command = [
  "simulate",
  "fixtures/pve-web-shop",
  "--event",
  "drain pve2",
  "--event",
  "undrain pve2",
  "--event",
  "fail pve1",
];
const width = 960;

const browser = await launch();
await visit(
  browser,
  command,
  async (page) => {
    const shelf = await page.locator(".shelf:not([hidden])").boundingBox();
    const clip = { x: 0, y: 0, width, height: shelf ? shelf.y + shelf.height + 20 : 0 };
    await page.screenshot({ path: join(repository, "docs/img/simulate.png"), clip });
  },
  { viewport: { width, height: 900 }, deviceScaleFactor: 1.5 },
);
await browser.close();
