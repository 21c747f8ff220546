import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { fromConda } from "../../../sandbox/tools/conda.js";
import { checkout } from "../../../sandbox/tools/install.js";
import { readProjectFile } from "../../support/berth.js";
import { blocksOf } from "../../support/docs.js";

const FOLDER = join(checkout, "templates", "workflows");
const workflow = async (name) => parse(await readProjectFile("templates", "workflows", `berth-${name}.yml`));

// workflow-scripts.test.js runs the steps that talk to GitHub, and rbac.test.js those that talk to a cluster.
describe("the GitHub workflows", () => {
  it("pass actionlint, with shellcheck", async () => {
    const tools = await fromConda("actionlint", ["actionlint>=1.7.12", "shellcheck"]);
    const env = { PATH: [tools, process.env.PATH].join(delimiter) };
    const { exitCode, all } = await execa("actionlint", await readdir(FOLDER), {
      cwd: FOLDER,
      env,
      all: true,
      reject: false,
    });
    assert.equal(exitCode, 0, all);
  });

  it("give a fork and Dependabot nothing, and a branch neither the deployer nor a token that writes", async () => {
    const { on, jobs } = await workflow("review");
    assert.deepEqual([Object.keys(on), on.pull_request], [["pull_request", "workflow_dispatch"], null]);
    assert.match(jobs.protection.if, /head.repo.full_name == github.repository && github.actor != 'dependabot\[bot\]'/);
    assert.deepEqual(jobs.review.permissions, { contents: "read" });
    assert.doesNotMatch(JSON.stringify(jobs), /DEPLOYER/);
    assert.doesNotMatch(JSON.stringify(jobs.comment), /checkout|secrets/);
    const holders = jobs.review.steps.filter((step) => JSON.stringify(step).includes("secrets."));
    assert.deepEqual(
      holders.map(({ name }) => name),
      ["Preview"],
    );
  });

  it("take the reader's secrets from an environment, which for a pull request is the one with reviewers", async () => {
    const [{ review }, { drift }] = (await Promise.all(["review", "drift"].map(workflow))).map(({ jobs }) => jobs);
    assert.deepEqual([review.needs, review.if, drift.environment], ["protection", undefined, "reader-main"]);
    assert.equal(review.environment, "${{ github.event_name == 'pull_request' && 'reader-pr' || 'reader-main' }}");
  });

  it("put no expression into a script, so that text stays text", async () => {
    const all = await Promise.all(["review", "up", "drift"].map(workflow));
    const steps = all.flatMap(({ jobs }) => Object.values(jobs)).flatMap(({ steps }) => steps);
    for (const step of steps) assert.doesNotMatch(step.run ?? step.with?.script ?? "", /\$\{\{/);
  });

  it("apply each wave in its own environment, after the one before, and one run at a time", async () => {
    const {
      jobs: { plan, ...waves },
      concurrency,
    } = await workflow("up");
    assert.deepEqual(concurrency, { group: "berth-up", "cancel-in-progress": false });
    assert.deepEqual([plan.if, plan.environment], ["github.ref == 'refs/heads/main'", undefined]);
    for (const [index, { needs, environment, env, ...job }] of Object.values(waves).entries()) {
      const wave = `fromJSON(needs.plan.outputs.waves)[${index}]`;
      assert.deepEqual([job.if, environment, env.STACKS], [wave, `\${{ ${wave}.name }}`, `\${{ ${wave}.stacks }}`]);
      assert.equal([needs].flat().at(-1), index > 0 ? `wave-${index}` : "plan");
    }
  });

  it("never let npm fetch berth by its name, nor do the docs", async () => {
    const pages = (await readdir(join(checkout, "docs"))).filter((name) => name.endsWith(".md"));
    const blocks = (await Promise.all(pages.map(blocksOf))).flat().map(({ body }) => body);
    const workflows = await Promise.all((await readdir(FOLDER)).map((name) => readFile(join(FOLDER, name), "utf8")));
    for (const text of [...blocks, ...workflows])
      assert.doesNotMatch(text, /\b(npx|npm (i|install|add|exec|x))\b.* (pulumi-)?berth(@|\s|$)/);
  });
});
