// Watching pools from the console.

import assert from "node:assert/strict";
import { test } from "node:test";

import { field, fieldShows, launchBrowser, press, shows, startFixture, visit } from "./harness.js";

const browser = await launchBrowser();

await test("running tasks are listed, and their names and reasons stay text", async (t) => {
  const server = await startFixture(t);
  const query = "?revertAfter=1h&reason=%3Cscript%3Ealert(1)%3C/script%3E";
  await server.patch("jammed", { keepAlive: "1s" }, query);
  await visit(browser, `${server.url}#jammed`, async (page) => {
    await shows(page, "#tasks tr", /<img src=x onerror=alert\(1\)>.*fixture\.cpp:\d+/);
    await shows(page, "#task-counts", "1 running · 3 queued");
    await shows(page, "a[href='#jammed']", "1 held");
    await shows(page, "#history", "<script>alert(1)</script>");
    await shows(page, "#temporary", "<script>alert(1)</script>");
    assert.equal(await page.locator("main :is(img, script)").count(), 0);
  });
});

await test("among many pools, the one in trouble opens first and the filters find others", async (t) => {
  const server = await startFixture(t, { spares: 300 });
  await visit(browser, `${server.url}#nowhere`, async (page) => {
    await shows(page, "#no-pool", "There is no pool named nowhere.");
    await shows(page, "a[href='#jammed'] .pill", "backlog");
    await page.goto(server.url);
    await shows(page, "#pool-name", "jammed");

    const listed = () => page.locator("#pool-list li:visible strong").allTextContents();
    assert.equal((await listed()).length, 303);
    await field(page, "Filter pools").fill("SPARE-299");
    assert.deepEqual(await listed(), ["spare-299"]);
    await field(page, "Filter pools").fill("");
    await page.getByLabel("Only in trouble (1)").check();
    assert.deepEqual(await listed(), ["jammed"]);
  });
});

await test("it asks for the token, again if that is wrong, and not after a reload", async (t) => {
  const server = await startFixture(t, { env: { LIVEPOOL_ADMIN_TOKEN: "sesame" } });
  await visit(browser, `${server.url}#calm`, async (page) => {
    await field(page, "Token").fill("barley");
    await press(page, "Sign in");
    await shows(page, "#token-error", "refused");
    await field(page, "Token").fill("sesame");
    await press(page, "Sign in");
    await shows(page, "#pool-name", "calm");
    await page.reload();
    await shows(page, "#pool-name", "calm");
  });
});

await test("it says when the server is unreachable, and follows a restarted one", async (t) => {
  const server = await startFixture(t);
  await server.patch("calm", { corePoolSize: 3 });
  await visit(browser, `${server.url}#calm`, async (page) => {
    await fieldShows(page, "corePoolSize", "3");
    await server.stop();
    await shows(page, "#trouble", /unreachable.*These figures are from/);

    await startFixture(t, { port: new URL(server.url).port });
    await shows(page, "#connection", "live");
    await fieldShows(page, "corePoolSize", "2");
    assert.equal(await page.locator("#history li").count(), 1);
    assert.ok(await page.locator("#trouble").isHidden());
  });
});

await test("it fits every width, and its text is legible in light and in dark", async (t) => {
  const server = await startFixture(t);
  const query = `?revertAfter=1h&reason=${"w".repeat(400)}`;
  await server.patch("jammed", { threadNamePrefix: "w".repeat(60) }, query);
  await visit(browser, `${server.url}#jammed`, async (page) => {
    await shows(page, "#history", "threadNamePrefix");
    for (const width of [320, 600, 900, 1300]) {
      await page.setViewportSize({ width, height: 800 });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    }
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const brightness = async (name) =>
        luminance(
          await page.evaluate((n) => getComputedStyle(document.body).getPropertyValue(n), name),
        );
      const background = await brightness("--page");
      assert.equal(background > 0.5, colorScheme === "light");
      for (const name of [
        "--text",
        "--muted",
        "--accent",
        "--good",
        "--warn",
        "--bad",
        "--violet",
      ]) {
        const pair = [background + 0.05, (await brightness(name)) + 0.05];
        assert.ok(Math.max(...pair) / Math.min(...pair) >= 4.5, `${name} in ${colorScheme}`);
      }
    }
  });
});

/** WCAG's relative luminance of "#rrggbb". */
function luminance(colour) {
  const [red, green, blue] = colour.match(/\w\w/g).map((hex) => {
    const value = parseInt(hex, 16) / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

await browser.close();
