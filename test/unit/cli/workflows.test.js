import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { MARKER } from "../../../programs/cli/review/comment.ts";
import { fromConda } from "../../../sandbox/tools/conda.js";
import { checkout } from "../../../sandbox/tools/install.js";
import { readProjectFile } from "../../support/berth.js";
import { blocksOf } from "../../support/docs.js";

const FOLDER = join(checkout, "templates", "workflows");
const AsyncFunction = (async () => {}).constructor;
const workflow = async (name) => parse(await readProjectFile("templates", "workflows", `berth-${name}.yml`));

// rbac.test.js runs the steps that talk to a cluster.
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

  it("give a fork nothing, and the pull request's code neither the deployer nor a token that writes", async () => {
    const { on, jobs } = await workflow("review");
    assert.equal(on, "pull_request");
    assert.equal(jobs.review.if, "github.event.pull_request.head.repo.full_name == github.repository");
    assert.deepEqual(jobs.review.permissions, { contents: "read" });
    assert.doesNotMatch(JSON.stringify(jobs), /DEPLOYER/);
    assert.doesNotMatch(JSON.stringify(jobs.comment), /checkout|secrets/);
  });

  it("apply each stack file in its own environment, under its own lock", async () => {
    const { jobs } = await workflow("up");
    const cwd = await mkdtemp(join(tmpdir(), "berth-workflow-"));
    for (const name of ["Pulumi.yaml", "Pulumi.prod.eu.yaml", "Pulumi.staging.yaml"])
      await writeFile(join(cwd, name), "");
    await execa("bash", ["-ec", jobs.stacks.steps.at(-1).run], { cwd, env: { GITHUB_OUTPUT: "output" } });
    const output = await readFile(join(cwd, "output"), "utf8");
    await rm(cwd, { recursive: true });
    assert.equal(output, 'names=["prod.eu","staging"]\n');
    assert.equal(jobs.up.environment, "${{ matrix.stack }}");
    assert.deepEqual(jobs.up.concurrency, { group: "berth-up-${{ matrix.stack }}", "cancel-in-progress": false });
  });

  it("keep one comment up to date on a mock of GitHub, and say so when there is no report", async () => {
    const { script } = (await workflow("review")).jobs.comment.steps.at(-1).with;
    const bot = { login: "github-actions[bot]" };
    const others = [
      { id: 1, user: { login: "somebody" }, body: `Quoting ${MARKER}` },
      { id: 2, user: bot, body: "Coverage" },
    ];
    const comments = structuredClone(others);
    const issues = {
      listComments: () => comments,
      createComment: ({ body }) => comments.push({ id: comments.length + 1, user: bot, body }),
      updateComment: ({ comment_id, body }) => Object.assign(comments[comment_id - 1], { body }),
    };
    const github = { rest: { issues }, paginate: (list) => list() };
    const context = {
      repo: { owner: "o", repo: "r" },
      issue: { number: 7 },
      payload: { pull_request: { head: { sha: "abc" } } },
    };
    async function post(report) {
      const fs = { existsSync: () => report !== undefined, readFileSync: () => report };
      await new AsyncFunction("github", "context", "require", script)(github, context, () => fs);
      assert.deepEqual(comments.slice(0, -1), others);
      return comments.at(-1).body;
    }
    assert.match(await post(`first\n${MARKER}`), /^first/);
    assert.match(await post(`second\n${MARKER}`), /^second[^]*For abc/);
    for (const missing of ["", undefined]) assert.match(await post(missing), /did not finish/);
  });

  it("never let npm fetch berth by its name, nor do the docs", async () => {
    const pages = (await readdir(join(checkout, "docs"))).filter((name) => name.endsWith(".md"));
    const blocks = (await Promise.all(pages.map(blocksOf))).flat().map(({ body }) => body);
    const workflows = await Promise.all((await readdir(FOLDER)).map((name) => readFile(join(FOLDER, name), "utf8")));
    for (const text of [...blocks, ...workflows])
      assert.doesNotMatch(text, /\b(npx|npm (i|install|add|exec|x))\b.* (pulumi-)?berth(@|\s|$)/);
  });
});
