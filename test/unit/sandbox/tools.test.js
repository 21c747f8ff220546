import assert from "node:assert/strict";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { shellEnv } from "../../../sandbox/shell-env.ts";
import { localCommand } from "../../../sandbox/stand-ins/command-provider/local-command.ts";
import { packagesAreCurrent } from "../../../sandbox/tools/packages.js";

const tool = (file) => JSON.stringify(new URL(`../../../sandbox/tools/${file}`, import.meta.url));

describe("the sandbox's tools", () => {
  let folder;
  beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), "berth-tools-"))));
  afterEach(() => rm(folder, { recursive: true }));

  async function put(path, content = "") {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }

  const evaluate = (source, env) =>
    execa(process.execPath, ["--input-type=module", "--eval", source], {
      env: { XDG_CACHE_HOME: folder, ...env },
      reject: false,
    });

  it("are installed once for each set of pins, and again after an install that was cut off", async () => {
    const install = async (pin, body) => {
      const source = `import { cached } from ${tool("cache.js")}; await cached("tool", ["${pin}"], async () => { ${body} })`;
      return (await evaluate(source)).stdout;
    };
    await install("1", "process.kill(process.pid, 'SIGKILL')");
    assert.equal(await install("1", "console.log('installing')"), "installing");
    assert.equal(await install("1", "console.log('installing')"), "");
    assert.equal(await install("2", "console.log('installing')"), "installing");
  });

  it("take a Pulumi on PATH for official only if it has its language host", async () => {
    const source = `import { hasOfficialPulumi } from ${tool("pulumi.js")}; console.log(String(hasOfficialPulumi()))`;
    await put("bin/pulumi");
    assert.equal((await evaluate(source, { PATH: join(folder, "bin") })).stdout, "false");
    await put("bin/pulumi-language-nodejs");
    assert.equal((await evaluate(source, { PATH: join(folder, "bin") })).stdout, "true");
  });

  it("build the Kubernetes provider only on request, in a folder that is on PATH either way", async () => {
    await put("bin/go", `#!/bin/sh\n[ "$1" = build ] || echo go version go1.26.0`);
    await chmod(join(folder, "bin/go"), 0o755);
    const build = (withProvider) => {
      const source = `import { buildPulumi } from ${tool("pulumi.js")}; console.log(await buildPulumi(${withProvider}))`;
      return evaluate(source, { PATH: join(folder, "bin") });
    };
    const [without, withIt] = [await build(false), await build(true)];
    assert.deepEqual(without.stderr.match(/(?<=Building )\S+/g), ["pulumi", "pulumi-language-nodejs"]);
    assert.deepEqual(withIt.stderr.match(/(?<=Building )\S+/g), ["pulumi-resource-kubernetes"]);
    assert.equal(without.stdout, withIt.stdout);
  });

  it("say what is needed when there is no conda client", async () => {
    const source = `import { fromConda } from ${tool("conda.js")}; await fromConda("tool", ["etcd"])`;
    assert.match((await evaluate(source, { PATH: folder })).stderr, /Installing etcd takes micromamba, mamba or conda/);
  });

  it("leave node_modules alone unless a required package is missing or in another version", async () => {
    const packages = { "": {}, "node_modules/a": { version: "2" }, "node_modules/b": { version: "1", optional: true } };
    await put("package-lock.json", JSON.stringify({ packages }));
    assert.equal(packagesAreCurrent(folder), false);
    await put("node_modules/a/package.json", '{ "version": "1" }');
    assert.equal(packagesAreCurrent(folder), false);
    await put("node_modules/a/package.json", '{ "version": "2" }');
    assert.equal(packagesAreCurrent(folder), true);
  });

  it("give a shell each value as text", async () => {
    const value = 'it\'s $(echo run) `echo run` "$HOME"';
    const { stdout } = await execa("sh", [
      "-c",
      `${shellEnv([value], { NAME: value })} echo "$NAME"; echo "\${PATH%%:*}"`,
    ]);
    assert.equal(stdout, `${value}\n${value}`);
  });

  describe("stand-in for local.Command", () => {
    const urn = "urn:pulumi:dev::berth::command:local:Command::test";

    it("shows the output of a command that fails", async () => {
      await assert.rejects(
        localCommand.create(urn, { create: "echo why | tr a-z A-Z >&2; exit 3" }),
        /exit status 3[^]*WHY/,
      );
    });

    it("runs `update`, or else `create`, with the interpreter and in the folder given", async () => {
      await put("word", "here");
      const inputs = { create: "fs.readFileSync('word', 'utf8')", interpreter: [process.execPath, "-p"], dir: folder };
      assert.equal((await localCommand.update("id", urn, {}, inputs)).outs.stdout, "here");
      assert.equal((await localCommand.update("id", urn, {}, { ...inputs, update: "'new'" })).outs.stdout, "new");
    });

    it("is replaced when its triggers change, and updated when anything else does", async () => {
      const state = { create: "a", triggers: [1], stdout: "" };
      const diff = (inputs) => localCommand.diff("id", urn, state, inputs);
      assert.deepEqual(await diff({ create: "a", triggers: [1] }), { changes: false, replaces: [] });
      assert.deepEqual(await diff({ create: "b", triggers: [1] }), { changes: true, replaces: [] });
      assert.deepEqual(await diff({ create: "a", triggers: [2] }), { changes: true, replaces: ["triggers"] });
    });
  });
});
