// A real Prometheus that holds made-up history.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Starts one on `samples`, which are lines of OpenMetrics with timestamps. */
export async function startPrometheus(samples) {
  const folder = mkdtempSync(join(tmpdir(), "livepool-"));
  const [history, config, data] = ["history", "config", "data"].map((name) => join(folder, name));
  writeFileSync(history, [...samples, "# EOF\n"].join("\n"));
  writeFileSync(config, "");
  execFileSync("promtool", ["tsdb", "create-blocks-from", "openmetrics", history, data]);

  const child = spawn(
    "prometheus",
    [`--config.file=${config}`, `--storage.tsdb.path=${data}`, "--web.listen-address=127.0.0.1:0"],
    { stdio: ["ignore", "ignore", "pipe"] },
  );
  const ended = once(child, "exit");
  let log = "";
  const listening = new Promise((resolve) => {
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      const address = log.match(/"Listening on" address=(\S+)/)?.[1];
      if (address && log.includes("ready to receive web requests")) resolve(address);
    });
  });
  const address = await Promise.race([listening, ended.then(() => undefined)]);
  assert.ok(address, `Prometheus did not start: ${log}`);

  return {
    /** The samples that `query` gives at `time`, in seconds. */
    async ask(query, time) {
      const body = new URLSearchParams({ query, time });
      const reply = await fetch(`http://${address}/api/v1/query`, { method: "POST", body });
      const answer = await reply.json();
      assert.equal(answer.status, "success", `${query}: ${answer.error}`);
      return answer.data.result;
    },
    async stop() {
      child.kill("SIGKILL");
      await ended;
      rmSync(folder, { recursive: true });
    },
  };
}
