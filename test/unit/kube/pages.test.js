import assert from "node:assert/strict";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import protobuf from "protobufjs/minimal.js";
import { KubeApi } from "../../../kube/api.ts";
import { PODS } from "../../../kube/collections.ts";
import { until } from "../../support/cluster.js";
import { listen } from "../../support/loopback-servers.js";

const field = (number, ...parts) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .finish();

/** A PodList in protobuf. Each pod is padded with a field that berth skips. */
function page(names, next = "") {
  const pods = names.map((name) => field(2, field(1, field(1, name)), field(2), field(99, "x".repeat(100_000))));
  return Buffer.concat([Buffer.from("k8s\0"), field(1), field(2, field(1, field(3, next)), ...pods)]);
}

/** Lists pods from a server whose `answer(token, response, asked)` writes each page. */
async function listFrom(answer, cluster = {}) {
  const asked = [];
  const { port, stop } = await listen(
    createServer(({ url, headers }, response) => {
      const token = new URL(url, "http://localhost").searchParams.get("continue") ?? "first";
      asked.push({ token, encoding: headers["accept-encoding"] });
      void answer(token, response, asked);
    }),
  );
  const kubeconfig = JSON.stringify({
    clusters: [{ name: "c", cluster: { server: `http://127.0.0.1:${port}`, ...cluster } }],
    users: [{ name: "c", user: {} }],
    contexts: [{ name: "c", context: { cluster: "c", user: "c" } }],
  });
  const pods = await new KubeApi({ kubeconfig, context: "c" }).list(PODS).finally(stop);
  return { names: pods.map(({ metadata }) => metadata.name), asked };
}

const PAGES = { first: page(["a", "b"], "second"), second: page(["c"], "third"), third: page(["d"]) };

describe("a list in pages", () => {
  for (const [form, encode, headers] of [
    ["as it is", (bytes) => bytes, {}],
    ["compressed", gzipSync, { "content-encoding": "gzip" }],
  ]) {
    it(`asks for the next page before one that comes ${form} has ended, but not for a third`, async () => {
      let askedMeanwhile;
      const { names, asked } = await listFrom(async (token, response, asked) => {
        const bytes = encode(PAGES[token]);
        response.writeHead(200, headers).write(bytes.subarray(0, -10));
        if (token === "first") {
          await until("the second page to be asked for", () => asked.length > 1, 5);
          askedMeanwhile = await sleep(50).then(() => asked.length);
        }
        response.end(bytes.subarray(-10));
      });
      assert.deepEqual([names, askedMeanwhile, asked.length], [["a", "b", "c", "d"], 2, 3]);
    });

    it(`reads a page that comes ${form} and starts with too few bytes to tell the next`, async () => {
      for (const length of [1, 8, 14]) {
        const { names, asked } = await listFrom(async (token, response) => {
          const bytes = encode(PAGES[token]);
          response.writeHead(200, headers).write(bytes.subarray(0, length));
          await sleep(5);
          response.end(bytes.subarray(length));
        });
        assert.deepEqual([names, asked.length], [["a", "b", "c", "d"], 3]);
      }
    });
  }

  it("follows the newer list when the first page breaks off and is sent again", async () => {
    const newer = { ...PAGES, first: page(["a"], "newer"), newer: page(["b", "new"]) };
    const { names } = await listFrom(async (token, response, asked) => {
      if (asked.length > 1) return response.end(newer[token]);
      response.write(PAGES.first.subarray(0, 1000));
      await until("the second page to be asked for", () => asked.length > 1, 5);
      response.destroy();
    });
    assert.deepEqual(names, ["a", "b", "new"]);
  });

  it("asks for compression, unless the kubeconfig turns that off", async () => {
    const encodingFor = async (cluster) =>
      (await listFrom((_, response) => response.end(PAGES.third), cluster)).asked[0].encoding;
    assert.deepEqual([await encodingFor({}), await encodingFor({ "disable-compression": true })], ["gzip", undefined]);
  });
});
