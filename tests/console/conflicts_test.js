// Changing a pool while others do too, and while answers are late or lost.

import assert from "node:assert/strict";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  applyPreview,
  field,
  fieldShows,
  hasFocus,
  launchBrowser,
  press,
  shows,
  startFixture,
  temporaryFolder,
  testsOnCalm,
  until,
  visit,
} from "./harness.js";

const browser = await launchBrowser();
const onCalm = testsOnCalm(browser);

const isPreview = (url) => url.searchParams.has("dryRun");
const isApply = (url) => url.searchParams.has("explain") && !isPreview(url);

/** Lets the next matching request reach the server, and holds its answer back until `release`. */
async function holdAnswer(page, matches) {
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(matches, async (route) => hold([route, await route.fetch()]), { times: 1 });
  return async function release() {
    const [route, response] = await held;
    await route.fulfill({ response });
  };
}

async function previewCore(page, size) {
  await field(page, "corePoolSize").fill(size);
  await press(page, "Preview change");
  await shows(page, "#review-changes", `→ ${size}`);
}

async function applyDespiteConflict(page) {
  await field(page, "I have checked the new preview").check();
  await applyPreview(page);
}

/** A test on "calm" with a config file, whose section for that pool `save` replaces. */
const withFile = (name, section, steps) =>
  test(name, async (t) => {
    const file = join(temporaryFolder(t), "pools.json");
    const save = (calm) => {
      writeFileSync(`${file}.new`, JSON.stringify({ pools: { calm } }));
      renameSync(`${file}.new`, file);
    };
    save(section);
    const server = await startFixture(t, { file });
    await visit(browser, `${server.url}#calm`, (page) => steps(page, server, save));
  });

await onCalm("a change by someone else stops ours, even a second Enter", async (page, server) => {
  await previewCore(page, "3");
  await server.patch("calm", { corePoolSize: 4, keepAlive: "5s" });

  await page.keyboard.press("Enter");
  await shows(page, "#conflict", "corePoolSize is now 4, keepAlive is now 5s");
  await shows(page, "#review-changes", "4 → 3");
  await page.keyboard.press("Enter");
  await field(page, "Reason").press("Enter");
  assert.ok(await page.locator("#apply").isDisabled());
  assert.equal((await server.get("pools/calm/config")).corePoolSize, 4);

  await applyDespiteConflict(page);
  const { corePoolSize, keepAlive } = await server.get("pools/calm/config");
  assert.deepEqual([corePoolSize, keepAlive], [3, "5s"]);
});

await onCalm("an edit survives another's change, which the preview names", async (page, server) => {
  await field(page, "corePoolSize").fill("3");
  await server.patch("calm", { queueCapacity: "unbounded" });
  await fieldShows(page, "queueCapacity", "unbounded");
  assert.equal(await field(page, "corePoolSize").inputValue(), "3");

  await field(page, "corePoolSize").press("Enter");
  await shows(page, "#conflict", "queueCapacity is now unbounded");
  assert.ok(await hasFocus(page, "#conflict"));
  await page.keyboard.press("Enter");
  await press(page, "Cancel");
  await press(page, "Discard edits");
  await fieldShows(page, "corePoolSize", "2");
  assert.equal((await server.get("pools/calm")).revision, 2);
});

await withFile(
  "a file edit that alters an undo stops it",
  { queueCapacity: 100 },
  async (page, server, save) => {
    await server.patch("calm", { queueCapacity: 500 });
    await press(page, "Undo overrides");
    await shows(page, "#review-changes", "500 → 100");

    const tag = async () => (await fetch(`${server.url}pools/calm/config`)).headers.get("ETag");
    const previewed = await tag();
    save({});
    await until("the file is read", async () => (await tag()) !== previewed);
    await press(page, "Apply");
    await shows(page, "#conflict", "changed meanwhile");
    await shows(page, "#review-changes", "500 → 1024");
    assert.equal((await server.get("pools/calm/config")).queueCapacity, 500);

    await applyDespiteConflict(page);
    await fieldShows(page, "queueCapacity", "1024");
  },
);

await withFile(
  "a file edit that an override blocks is on the pool's page",
  { maximumPoolSize: 8 },
  async (page, server, save) => {
    await server.patch("calm", { corePoolSize: 6 });
    save({ maximumPoolSize: 5 });
    await shows(page, "#refused li", /pools\.json is not in force.*maximumPoolSize/);

    save({ maximumPoolSize: 7 });
    await page.locator("#refused li").waitFor({ state: "detached" });
    await fieldShows(page, "maximumPoolSize", "7");
  },
);

await onCalm("after a lost answer, Apply finds the change in force", async (page, server) => {
  await previewCore(page, "3");
  await page.route(isApply, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Apply");
  await shows(page, "#review-notice", "may have arrived");
  assert.ok(await field(page, "How long").isDisabled());

  await applyPreview(page);
  await shows(page, "#confirmation", /first try.*It is in force as revision 2/);
  assert.equal((await server.get("pools/calm")).revision, 2);
});

await onCalm("a late answer to Apply leaves later edits alone", async (page) => {
  await previewCore(page, "3");
  const release = await holdAnswer(page, isApply);
  await press(page, "Apply");
  await press(page, "Cancel");
  await field(page, "corePoolSize").fill("4");
  await field(page, "keepAlive").fill("5s");

  await release();
  await shows(page, "#confirmation", "corePoolSize: 3");
  assert.ok(await hasFocus(page, "#field-keepAlive"));
  await press(page, "Preview change");
  await shows(page, "#review-changes", /^corePoolSize3 → 4keepAlive60s → 5s$/);
  assert.ok(await page.locator("#conflict").isHidden());
});

await onCalm("a late preview does not take the place of a newer one", async (page, server) => {
  const release = await holdAnswer(page, isPreview);
  await field(page, "corePoolSize").fill("3");
  await press(page, "Preview change");
  await previewCore(page, "4");

  const arrived = page.waitForEvent("requestfinished", (late) => isPreview(new URL(late.url())));
  await release();
  await arrived;
  await applyPreview(page);
  assert.equal((await server.get("pools/calm/config")).corePoolSize, 4);
});

await browser.close();
