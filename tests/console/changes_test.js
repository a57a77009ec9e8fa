// Changing a pool from the console.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  applyPreview,
  field,
  fieldShows,
  hasFocus,
  launchBrowser,
  press,
  shows,
  startDemo,
  testsOnCalm,
  visit,
} from "./harness.js";

const browser = await launchBrowser();
const onCalm = testsOnCalm(browser);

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
    assert.ok(await field(page, "How long").isHidden());
    await applyPreview(page);
    await fieldShows(page, "corePoolSize", "2");
    const { changes } = await server.get("pools/calm/history");
    assert.equal(changes[0].revision, 3);
    assert.equal(changes[0].reason, "rollback to revision 1");
    assert.deepEqual(changes[0].config, changes[2].config);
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

await onCalm("every wrong field is marked, and stays so until it is edited", async (page) => {
  await field(page, "corePoolSize").fill("many");
  await field(page, "keepAlive").fill("30");
  await field(page, "queueCapacity").fill("-1");
  await press(page, "Preview change");
  await shows(page, "#field-corePoolSize-error", "many");
  const marked = () =>
    page.locator("[aria-invalid=true]").evaluateAll((all) => all.map(({ id }) => id));
  assert.deepEqual(await marked(), [
    "field-corePoolSize",
    "field-keepAlive",
    "field-queueCapacity",
  ]);
  assert.ok(await hasFocus(page, "#field-corePoolSize"));

  await field(page, "corePoolSize").fill("3");
  assert.deepEqual(await marked(), ["field-keepAlive", "field-queueCapacity"]);
});

await onCalm("a change that changes nothing cannot be applied", async (page) => {
  await field(page, "keepAlive").fill("60000ms");
  await press(page, "Preview change");
  await shows(page, "#review-changes", "This changes nothing.");
  assert.ok(await page.locator("#apply").isDisabled());
});

await onCalm("each pool keeps its edits while another is shown", async (page) => {
  const open = async (pool) => {
    await page.locator(`a[href='#${pool}']`).click();
    await shows(page, "#pool-name", pool);
  };
  await field(page, "corePoolSize").fill("3");
  await open("timers");
  assert.equal(await field(page, "corePoolSize").inputValue(), "1");
  await field(page, "corePoolSize").fill("5");
  await open("calm");
  assert.equal(await field(page, "corePoolSize").inputValue(), "3");
  await open("timers");
  await press(page, "Preview change");
  await shows(page, "#review-changes", /^corePoolSize1 → 5$/);
});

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
  assert.ok(await hasFocus(page, "#confirmation"));
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#confirmation").isHidden());
  assert.ok(await hasFocus(page, "#field-corePoolSize"));
});

await browser.close();
