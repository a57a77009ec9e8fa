// Starts real servers and a real Chromium, and ends them with each test.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath() });
}

/** Runs a program until `stop`, and gives the URL from its first line. */
export async function startServer(program, args, env = {}) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(child, "exit");
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  const url = String(line).match(/http:\S+\//)?.[0];
  assert.ok(url, `${program} did not start: ${line}`);
  const call = async (path, options) => (await fetch(url + path, options)).json();
  return {
    url,
    get: (path) => call(path),
    patch: (pool, fields, query = "") =>
      call(`pools/${pool}/config${query}`, { method: "PATCH", body: JSON.stringify(fields) }),
    stop: () => (child.kill("SIGKILL"), ended),
  };
}

export async function startDemo(t) {
  const server = await startServer(process.env.LIVEPOOL_DEMO, ["--port", "0"]);
  t.after(server.stop);
  return server;
}

export async function startFixture(t, { port = 0, spares = 0, file, env = {} } = {}) {
  const args = [`${port}`, `${spares}`, ...(file ? [file] : [])];
  const server = await startServer(process.env.LIVEPOOL_FIXTURE, args, env);
  t.after(server.stop);
  return server;
}

/**
 * Opens `url` and runs `steps` on it. Fails as well if a script throws, the content security
 * policy is broken, or the page asks for anything outside its own folder.
 */
export async function visit(browser, url, steps, options = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(url.split("#")[0])) faults.push(`fetched ${request.url()}`);
  });
  try {
    await page.goto(url);
    await steps(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/** Gives tests on the page of the fixture's pool "calm", which has core 2 and maximum 4. */
export const testsOnCalm = (browser) => (name, steps, options) =>
  test(name, async (t) => {
    const server = await startFixture(t);
    await visit(browser, `${server.url}#calm`, (page) => steps(page, server), options);
  });

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "livepool-console-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Waits for something outside the page. */
export async function until(what, isSo) {
  for (let tries = 0; !(await isSo()); ++tries) {
    assert.ok(tries < 1500, `waited in vain until ${what}`);
    await sleep(20);
  }
}

/** Waits until an element that matches `selector` is visible and holds `text`. */
export const shows = (page, selector, text) =>
  page.locator(selector, { hasText: text }).first().waitFor();

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export const field = (page, name) => page.getByLabel(name, { exact: true });

/** Waits until the form shows `value` for a field. */
export const fieldShows = (page, name, value) =>
  page.waitForFunction(
    ([id, wanted]) => document.getElementById(id)?.value === wanted,
    [`field-${name}`, value],
  );

export async function applyPreview(page) {
  await press(page, "Apply");
  await page.locator("#review").waitFor({ state: "hidden" });
}

/** Chooses how long a change lasts, and waits for the preview of that. */
export async function chooseTime(page, label) {
  await field(page, "How long").selectOption({ label });
  await page.locator("#apply:enabled").waitFor();
}

export const hasFocus = async (page, selector) =>
  (await page.locator(`${selector}:focus`).count()) === 1;
