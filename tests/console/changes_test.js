// Changing a pool from the console.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  applyPreview,
  field,
  fieldShows,
  launchBrowser,
  press,
  shows,
  startDemo,
  startFixture,
  visit,
} from "./harness.js";

const browser = await launchBrowser();

/** A test on the page of the fixture's pool "calm", which has core 2 and maximum 4. */
const onCalm = (name, steps) =>
  test(name, async (t) => {
    const server = await startFixture(t);
    await visit(browser, `${server.url}#calm`, (page) => steps(page, server));
  });

await test("the suggested change ends the demo's rejections", async (t) => {
  const demo = await startDemo(t);
  await visit(browser, `${demo.url}#orders`, async (page) => {
    await shows(page, "a[href='#orders'] .pill", "rejecting");
    await shows(page, "#verdict", "Needs more threads");
    await press(page, "Preview suggestion");
    await applyPreview(page);
    await shows(page, "a[href='#orders'] .pill", /^ok$/);
    await shows(page, "figure[aria-label=Rejections] li", /^rejected 0\/s$/);
    assert.ok(await page.locator("figure[aria-label=Threads] path.changes").getAttribute("d"));
  });
});

await onCalm(
  "an edit is previewed, applied with its reason, and rolled back",
  async (page, server) => {
    await field(page, "corePoolSize").fill("3");
    await field(page, "rejectHandler").selectOption("callerRuns");
    await press(page, "Preview change");
    await shows(page, "#review-changes", /^corePoolSize2 → 3rejectHandlerabort → callerRuns$/);
    assert.equal((await server.get("pools/calm")).revision, 1);

    await field(page, "Reason").fill("sale & 100% más");
    await applyPreview(page);
    await shows(page, "#history li", "sale & 100% más");
    assert.equal((await server.get("pools/calm/config")).corePoolSize, 3);

    await press(page, "Roll back to revision 1");
    await shows(page, "#review-changes", "3 → 2");
    await applyPreview(page);
    await fieldShows(page, "corePoolSize", "2");
    const { changes } = await server.get("pools/calm/history");
    assert.equal(changes[0].revision, 3);
    assert.deepEqual(changes[0].config, changes[2].config);
  },
);

await onCalm("a change by someone else after the preview stops ours", async (page, server) => {
  await field(page, "corePoolSize").fill("3");
  await press(page, "Preview change");
  await shows(page, "#review-changes", "2 → 3");
  await server.patch("calm", { corePoolSize: 4, keepAlive: "5s" });

  await press(page, "Apply");
  await shows(page, "#review-notice", "corePoolSize is now 4, keepAlive is now 5s");
  await shows(page, "#review-changes", "4 → 3");
  assert.equal((await server.get("pools/calm/config")).corePoolSize, 4);

  await applyPreview(page);
  const { corePoolSize, keepAlive } = await server.get("pools/calm/config");
  assert.deepEqual([corePoolSize, keepAlive], [3, "5s"]);
});

await onCalm(
  "an edit survives a change by someone else, which the preview names",
  async (page, server) => {
    await field(page, "corePoolSize").fill("3");
    await server.patch("calm", { queueCapacity: "unbounded" });
    await fieldShows(page, "queueCapacity", "unbounded");
    assert.equal(await field(page, "corePoolSize").inputValue(), "3");

    await press(page, "Preview change");
    await shows(page, "#review-notice", "queueCapacity is now unbounded");
    await press(page, "Cancel");
    await press(page, "Discard edits");
    await fieldShows(page, "corePoolSize", "2");
  },
);

await onCalm(
  "a bad value is explained beside its field, and a veto in the preview",
  async (page, server) => {
    await field(page, "keepAlive").fill("30");
    await press(page, "Preview change");
    await shows(page, "#field-keepAlive-error", "unit");
    assert.equal(await page.locator("#field-keepAlive[aria-invalid=true]:focus").count(), 1);

    await field(page, "keepAlive").fill("30s");
    await field(page, "queueCapacity").fill("13");
    await press(page, "Preview change");
    await shows(page, "#review-notice", "<b>13</b> is unlucky");
    assert.ok(await page.locator("#apply").isDisabled());
    assert.equal((await server.get("pools/calm")).revision, 1);
  },
);

await onCalm(
  "a temporary change shows its deadline, and can be kept and undone",
  async (page, server) => {
    await field(page, "maximumPoolSize").fill("8");
    await press(page, "Preview change");
    await page.getByLabel("How long").selectOption("10m");
    await applyPreview(page);
    await shows(page, "#temporary", /maximumPoolSize will revert in (9|10)[.\d]* min/);
    assert.deepEqual((await server.get("pools/calm")).temporary, ["maximumPoolSize"]);
    await shows(page, "#history li", "Temporary until");
    assert.equal(await page.getByLabel("Roll back to revision 2").count(), 0);

    await press(page, "Keep");
    await applyPreview(page);
    await shows(page, "#fields .pill", "override");
    assert.deepEqual((await server.get("pools/calm")).temporary, []);

    await press(page, "Undo overrides");
    await shows(page, "#review-changes", "8 → 4");
    await applyPreview(page);
    await fieldShows(page, "maximumPoolSize", "4");
  },
);

await onCalm("the keyboard alone picks a pool and changes it", async (page, server) => {
  const tabTo = async (selector) => {
    for (let i = 0; (await page.locator(`${selector}:focus`).count()) === 0; ++i) {
      assert.ok(i < 30, `Tab never reached ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await shows(page, "#pool-name", "calm");
  await tabTo("a[href='#timers']");
  await page.keyboard.press("Enter");
  await shows(page, "#pool-name", "timers");
  await tabTo("#field-corePoolSize");
  await page.keyboard.type("2\n");
  await shows(page, "#review-changes", "1 → 2");
  await page.keyboard.type("by keyboard\n");
  await shows(page, "#history li", "by keyboard");
  assert.equal((await server.get("pools/timers/config")).corePoolSize, 2);
  assert.equal(await page.locator("#field-corePoolSize:focus").count(), 1);
});

await browser.close();
