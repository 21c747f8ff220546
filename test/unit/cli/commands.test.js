import assert from "node:assert/strict";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { checkout } from "../../../sandbox/tools/install.js";

const MAIN = join(checkout, "dist", "cli", "main.js");

describe("the berth command, with no cluster", () => {
  let cwd, options;
  const berth = (...args) => execa(process.execPath, [MAIN, ...args], options);

  beforeEach(async () => {
    cwd = await mkdtemp(join(tmpdir(), "berth-command-"));
    const contexts = ["east", "west"].map((name) => ({ name, context: { cluster: "none", user: "none" } }));
    await writeFile(join(cwd, "kubeconfig"), JSON.stringify({ contexts, "current-context": "east" }));
    options = {
      cwd,
      reject: false,
      extendEnv: false,
      env: { PATH: "/usr/bin:/bin", KUBECONFIG: "kubeconfig", TERM: "xterm" },
    };
  });
  afterEach(() => rm(cwd, { recursive: true }));

  async function assertFails(running, pattern) {
    const { exitCode, stdout, stderr } = await running;
    assert.deepEqual({ exitCode, stdout }, { exitCode: 1, stdout: "" });
    assert.match(stderr, pattern);
    assert.doesNotMatch(stderr, /^\s+at /m);
  }

  it("has help for each command, with its exit codes", async () => {
    for (const command of ["init", "status", "review", "apply", "vacate", "drift", "release"]) {
      const { exitCode, stdout } = await berth(command, "--help");
      assert.equal(exitCode, 0);
      assert.match(stdout, new RegExp(`^Usage: berth ${command}[^]*--stack[^]*Exit code: 0`));
    }
  });

  it("exits with 1 on a wrong command, flag or format", async () => {
    await assertFails(berth("staus"), /Did you mean status/);
    await assertFails(berth("review", "--format", "html"), /Allowed choices are markdown, json/);
    await assertFails(berth("apply", "--all", "--stack", "a"), /'--all' cannot be used with/);
    await assertFails(berth("apply", "--plan", "none.json"), /^error: ENOENT.*none.json/);
    await assertFails(berth("vacate"), /required option '--pool/);
    await assertFails(berth("vacate", "--pool", "a", "--timeout", "5"), /--timeout must be a time with its unit/);
  });

  it("says that there is no project", () => assertFails(berth("status"), /no Pulumi.yaml in this folder/));

  it("does not init from whichever context is current, nor outside the folder", async () => {
    await assertFails(berth("init"), /Name the cluster with --context: east, west/);
    await assertFails(berth("init", "--stack", "a b"), /is not a valid stack name/);
    assert.deepEqual(await readdir(cwd), ["kubeconfig"]);
  });

  it("does not write the text of a kubeconfig into a stack file", async () => {
    await assertFails(berth("init", "--context", "east", "--kubeconfig", '{"contexts": []}'), /must be a path/);
  });

  it("does not init over settings, or over somebody's program", async () => {
    await writeFile(join(cwd, "Pulumi.prod.yaml"), "config: { 'berth:nodeservice': true }");
    await writeFile(join(cwd, "index.js"), "");
    await assertFails(berth("init", "--stack", "prod"), /Pulumi.prod.yaml already has berth settings/);
    await assertFails(berth("init", "--context", "east"), /already has a program/);
  });

  it("does not describe another cluster than the one that a stack file names", async () => {
    await writeFile(join(cwd, "Pulumi.a.yaml"), "config: { 'kubernetes:context': west }");
    await writeFile(join(cwd, "Pulumi.b.yaml"), "config: { 'kubernetes:kubeconfig': { secure: abc } }");
    await assertFails(berth("init", "--stack", "a", "--context", "east"), /already sets kubernetes:context/);
    await assertFails(berth("init", "--stack", "b", "--context", "east"), /is a secret .* with --kubeconfig/);
  });

  it("names a file that it cannot read", async () => {
    await writeFile(join(cwd, "package.json"), "{");
    await mkdir(join(cwd, "Pulumi.a.yaml"));
    await assertFails(berth("init"), /^error: package.json cannot be read: .*JSON/);
    await assertFails(berth("init", "--stack", "a"), /^error: EISDIR/);
  });

  it("warns where the workflows could not install berth", async () => {
    await writeFile(join(cwd, "Pulumi.dev.yaml"), "config: { 'berth:nodeservice': true }");
    const sources = { "file:../berth": true, "git+file:///srv/berth": true, "file:berth.tgz": false };
    for (const [source, warns] of Object.entries(sources)) {
      await writeFile(join(cwd, "package.json"), JSON.stringify({ dependencies: { "pulumi-berth": source } }));
      const { exitCode, stderr } = await berth("init", "--workflows");
      assert.deepEqual([exitCode, stderr.includes(`cannot install pulumi-berth from ${source}`)], [0, warns]);
    }
  });

  it("still prints a review when Pulumi is missing", async () => {
    await writeFile(join(cwd, "Pulumi.yaml"), "name: berth");
    options.env.PATH = cwd;
    const { exitCode, stdout } = await berth("review", "--stack", "prod");
    assert.equal(exitCode, 1);
    assert.match(stdout, /^## ❌ The preview failed: `prod`[^]*The pulumi command is not on PATH/);
  });

  it("colours a terminal, unless NO_COLOR is set", async () => {
    const inTerminal = async (env) => {
      const line = ["-qc", '"$NODE" "$MAIN" status', "/dev/null"];
      return (
        await execa("script", line, {
          ...options,
          input: "",
          env: { ...options.env, NODE: process.execPath, MAIN, ...env },
        })
      ).stdout;
    };
    assert.ok((await inTerminal({})).startsWith("\u001b[31merror:"));
    assert.ok((await inTerminal({ NO_COLOR: "1" })).startsWith("error:"));
  });
});
