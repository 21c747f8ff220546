import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ProxyAgent } from "undici";
import { stringify } from "yaml";
import { KubeApi } from "../../../kube/api.ts";
import { UserError } from "../../../base/errors.ts";
import { signIn } from "../../../kube/kubeconfig.ts";

describe("a kubeconfig", () => {
  const VARIABLES = ["KUBECONFIG", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"];
  let folder, saved;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "berth-kubeconfig-"));
    saved = VARIABLES.filter((name) => name in process.env).map((name) => [name, process.env[name]]);
    for (const name of VARIABLES) delete process.env[name];
  });
  afterEach(() => {
    rmSync(folder, { recursive: true });
    for (const name of VARIABLES) delete process.env[name];
    Object.assign(process.env, Object.fromEntries(saved));
  });

  function file(name, content, options) {
    writeFileSync(join(folder, name), content, options);
    return join(folder, name);
  }
  const text = (name, user, server = "https://127.0.0.1:1", more = []) =>
    stringify({
      clusters: [{ name, cluster: { server, "insecure-skip-tls-verify": true } }],
      users: [{ name: "admin", user }],
      contexts: [...more, { name, context: { cluster: name, user: "admin" } }],
    });
  const tokenOf = async (address) => (await signIn(address)).headers.Authorization;

  it("is merged as kubectl does it: the first of a name wins, and files may be missing, empty or partly broken", async () => {
    const broken = [{ name: "stale", context: { cluster: "" } }];
    const files = [
      file("a", text("a", { token: "first" })),
      join(folder, "missing"),
      file("empty", ""),
      file("b", text("b", { token: "second" }, undefined, broken)),
    ];
    process.env.KUBECONFIG = [...files, files[0]].join(":");
    assert.equal(await tokenOf({ context: "b" }), "Bearer first");
  });

  it("finds a token file and a credential plugin beside itself", async () => {
    file("token", "from-file\n");
    assert.equal(
      await tokenOf({ context: "a", kubeconfig: file("a", text("a", { tokenFile: "token" })) }),
      "Bearer from-file",
    );
    mkdirSync(join(folder, "bin"));
    file("bin/login", `#!/bin/sh\necho '{"status":{"token":"from-plugin"}}'`, { mode: 0o755 });
    assert.equal(
      await tokenOf({ context: "b", kubeconfig: file("b", text("b", { exec: { command: "./bin/login" } })) }),
      "Bearer from-plugin",
    );
  });

  it("goes through HTTPS_PROXY, except to this machine and to NO_PROXY", async () => {
    Object.assign(process.env, { HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY: ".near.invalid" });
    // Signing in connects to nothing.
    const isProxied = async (server) =>
      (await signIn({ context: "a", kubeconfig: text("a", {}, server) })).dispatcher instanceof ProxyAgent;
    const servers = ["https://api.far.invalid:6443", "https://api.near.invalid:6443", "https://127.0.0.1:6443"];
    assert.deepEqual(await Promise.all(servers.map(isProxied)), [true, false, false]);
  });

  it("never shows in the error that it causes", async () => {
    const good = text("a", { token: "hunter2" });
    const encoded = Buffer.from(good).toString("base64");
    for (const kubeconfig of [encoded, good.replaceAll("\n", " "), good.replace("token:", "token: [")]) {
      await assert.rejects(
        signIn({ context: "a", kubeconfig }),
        ({ message }) =>
          /Cannot read/.test(message) && !message.includes("hunter2") && !message.includes(encoded.slice(0, 30)),
      );
    }
  });

  it("gets a plain error from a web page, and from a plugin that fails to renew its token", async () => {
    let status = 200;
    const server = createServer((_, response) =>
      response.writeHead(status, { "content-type": "text/html" }).end("<html>"),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    file("login", `#!/bin/sh\nrm "$0.once" && echo '{"status":{"token":"a"}}'`, { mode: 0o755 });
    const kubeconfig = file(
      "a",
      text("a", { exec: { command: "./login" } }, `http://127.0.0.1:${server.address().port}`),
    );
    try {
      for (const [answer, message] of [
        [200, /leads to a web page/],
        [401, /Cannot get credentials/],
      ]) {
        status = answer;
        file("login.once", "");
        await assert.rejects(
          new KubeApi({ context: "a", kubeconfig }).identity(),
          (error) => error instanceof UserError && message.test(error.message),
        );
      }
    } finally {
      server.close().closeAllConnections();
    }
  });
});
