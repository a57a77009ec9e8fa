// Temporary changes in the console.

import assert from "node:assert/strict";

import {
  applyPreview,
  chooseTime,
  field,
  fieldShows,
  hasFocus,
  launchBrowser,
  press,
  shows,
  testsOnCalm,
} from "./harness.js";

const browser = await launchBrowser();
const onCalm = testsOnCalm(browser);

const sixteen = { corePoolSize: 16, maximumPoolSize: 16 };

await onCalm("a change that needs another gets the times that fit", async (page, server) => {
  await server.patch("calm", sixteen, "?revertAfter=10m");
  await fieldShows(page, "corePoolSize", "16");
  await field(page, "corePoolSize").fill("12");
  await press(page, "Preview change");
  await shows(page, "#review-changes", "16 → 12");
  await shows(page, "#duration-limit", /#2, which ends in 9 min \d+ s/);
  assert.deepEqual(await page.locator("#duration option").allTextContents(), [
    "1 minute, then revert",
    "Until change #2 ends",
  ]);

  await applyPreview(page);
  const [first, second] = (await server.get("pools/calm")).temporaryChanges;
  assert.deepEqual(second.fields, { corePoolSize: 12 });
  assert.equal(second.revertAt, first.revertAt);
});

await onCalm("a temporary change can be extended", async (page, server) => {
  await server.patch("calm", sixteen, "?revertAfter=10m");
  await press(page, "Extend change 2");
  await shows(page, "#review-changes", "Replaces");
  await applyPreview(page);
  const [only, ...others] = (await server.get("pools/calm")).temporaryChanges;
  assert.deepEqual([only.fields, others], [sixteen, []]);
  assert.equal(Math.ceil(only.revertInSeconds / 600), 6);
});

await onCalm("the preview follows the chosen time, and names what ends", async (page, server) => {
  await server.patch("calm", { maximumPoolSize: 8 }, "?revertAfter=8h");
  await fieldShows(page, "maximumPoolSize", "8");
  await field(page, "maximumPoolSize").fill("6");
  await press(page, "Preview change");
  await shows(page, "#review-changes", /8 → 6Lasting values.*4 → 6Replaces maximumPoolSize: 8/);

  await chooseTime(page, "1 minute, then revert");
  assert.equal(await page.locator("#review-changes").textContent(), "maximumPoolSize8 → 6");
});

await onCalm("Keep lists what will last, and keeps no other change", async (page, server) => {
  await server.patch("calm", sixteen, "?revertAfter=8h");
  await server.patch("calm", { keepAlive: "5s" }, "?revertAfter=10m&reason=a%20trial");
  await shows(page, "#temporary li", /7 h 59 min.*corePoolSize: 16, maximumPoolSize: 16/);
  await shows(page, "#temporary li", /9 min \d+ s.*keepAlive: 5s.*a trial/);

  await press(page, "Keep change 2");
  await shows(page, "#review-changes", /^Lasting valuescorePoolSize2 → 16maximumPoolSize4 → 16/);
  assert.doesNotMatch(await page.locator("#review-changes").textContent(), /keepAlive/);
  await applyPreview(page);
  await shows(page, "#history li", /^#2.*Was temporary.*kept by #4/);
  await shows(page, "#history li", /^#3.*Temporary until/);
  assert.deepEqual((await server.get("pools/calm")).temporary, ["keepAlive"]);

  await press(page, "Dismiss");
  assert.ok(await hasFocus(page, "#pool-name"), "the focus outlives the Keep button");

  await press(page, "Undo overrides");
  await shows(page, "#review-changes", /16 → 4.*Undoes keepAlive: 5s of .*#3/);
  await applyPreview(page);
  await shows(page, "#history li", /^#3.*Was temporary.*undone by #5/);
  assert.equal(await page.locator("#temporary li").count(), 0);
});

for (const [device, options] of Object.entries({
  desktop: { viewport: { width: 1280, height: 720 } },
  phone: { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true },
})) {
  const steps = async (page, server) => {
    await field(page, "maximumPoolSize").fill("8");
    await press(page, "Preview change");
    await chooseTime(page, "10 minutes, then revert");
    await applyPreview(page);
    await shows(page, "#confirmation", /in force as revision 2.*maximumPoolSize: 8/s);
    await shows(page, "#confirmation-time", /^It reverts in 9 min \d+ s\.$/);
    assert.ok(await hasFocus(page, "#confirmation"));
    const { x, y, width, height } = await page.locator("#confirmation").boundingBox();
    assert.ok(x >= 0 && x + width <= options.viewport.width);
    assert.ok(y >= 0 && y + height <= options.viewport.height);

    const timer = page.locator("#confirmation [role=timer]");
    await timer.filter({ hasNotText: await timer.textContent() }).waitFor();

    await server.patch("calm", { maximumPoolSize: 5 });
    await shows(page, "#confirmation", "has changed again");
    assert.ok(await timer.isHidden());
  };
  await onCalm(`on a ${device}, a confirmation with the countdown is in view`, steps, options);
}

await browser.close();
