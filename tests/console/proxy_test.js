// The console through a real nginx.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";

import {
  applyPreview,
  field,
  fieldShows,
  launchBrowser,
  press,
  shows,
  startFixture,
  temporaryFolder,
  until,
  visit,
} from "./harness.js";

const browser = await launchBrowser();

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Serves `upstream` compressed and under a path prefix, and gives that URL. */
async function startNginx(t, upstream) {
  const folder = temporaryFolder(t);
  const address = `127.0.0.1:${await freePort()}`;
  const bufferFolders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const config = `
    daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${bufferFolders.map((name) => `${name}_temp_path ${name};`).join(" ")}
      gzip on;
      gzip_types *;
      server {
        listen ${address};
        location /ops/pools/ {
          proxy_pass ${upstream};
          proxy_set_header X-Forwarded-For $remote_addr;
        }
      }
    }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(nginx, "spawn");
  t.after(() => nginx.kill("SIGKILL"));
  const url = `http://${address}/ops/pools/`;
  await until("nginx answers", () => fetch(`${url}healthz`).catch(() => false));
  return url;
}

await test("it changes a pool through nginx with gzip, a path prefix and a token", async (t) => {
  const server = await startFixture(t, { env: { LIVEPOOL_ADMIN_TOKEN: "sesame" } });
  const url = await startNginx(t, server.url);
  const readConfig = () =>
    fetch(`${url}pools/calm/config`, { headers: { Authorization: "Bearer sesame" } });
  assert.match((await readConfig()).headers.get("ETag"), /^W\//);

  await visit(browser, `${url}#calm`, async (page) => {
    await field(page, "Token").fill("sesame");
    await press(page, "Sign in");
    await field(page, "corePoolSize").fill("3");
    await press(page, "Preview change");
    await applyPreview(page);
    assert.equal((await (await readConfig()).json()).corePoolSize, 3);

    await press(page, "Undo overrides");
    await applyPreview(page);
    await shows(page, "#confirmation", "revision 3");
    await fieldShows(page, "corePoolSize", "2");
  });
});

await browser.close();
