import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { MARKER } from "../../../programs/cli/review/comment.ts";
import { readProjectFile } from "../../support/berth.js";
import { blocksOf } from "../../support/docs.js";

const AsyncFunction = (async () => {}).constructor;
const [review, up] = await Promise.all(
  ["review", "up"].map(async (name) => parse(await readProjectFile("templates", "workflows", `berth-${name}.yml`))),
);
const stepOf = (start) => up.jobs.plan.steps.find(({ name }) => name?.startsWith(start));

const BOT = { login: "github-actions[bot]" };
const [REVIEWED_AT, MERGED_AT, LATER] = ["10", "11", "12"].map((hour) => `2026-01-01T${hour}:00:00Z`);
const MAIN_ONLY = { deployment_branch_policy: { protected_branches: false, custom_branch_policies: true } };
const REPORT = `## ✅ Can be applied\n\n${MARKER}\n`;

describe("the workflows' scripts, on a mock of GitHub", () => {
  let temp, hub;
  beforeEach(() => {
    temp = fs.mkdtempSync(path.join(tmpdir(), "berth-workflow-"));
    const head = { sha: "abc", ref: "topic", label: "o:topic" };
    const run = { path: ".github/workflows/berth-review.yml", event: "pull_request" };
    hub = {
      pulls: [{ number: 7, head, base: { ref: "main" }, user: { login: "somebody" }, merged_at: MERGED_AT }],
      comments: [
        { id: 1, user: { login: "somebody" }, body: `Quoting ${MARKER}` },
        { id: 2, user: BOT, body: "Coverage" },
      ],
      environments: {
        ...Object.fromEntries(["reader-main", "dev", "prod", "a", "b"].map((name) => [name, MAIN_ONLY])),
        "reader-pr": { protection_rules: [{ type: "wait_timer" }, { type: "required_reviewers" }] },
      },
      runs: { 50: { ...run, head_sha: "abc", head_branch: "topic", artifacts: [{ id: 9, report: REPORT }] } },
    };
  });
  afterEach(() => fs.rmSync(temp, { recursive: true }));

  /** Gives the step's outputs, and its notice. */
  async function runScript(step, env, { files = fs, eventName = "push" } = {}) {
    const { comments, pulls, runs, environments } = hub;
    const rest = {
      issues: {
        listComments: () => comments,
        createComment: ({ body }) => comments.push({ id: 3, user: BOT, body, updated_at: REVIEWED_AT }),
        updateComment: ({ comment_id, body }) => Object.assign(comments[comment_id - 1], { body }),
      },
      pulls: { list: () => pulls },
      repos: {
        listPullRequestsAssociatedWithCommit: () => ({ data: pulls }),
        async getEnvironment({ environment_name: name }) {
          if (!environments[name]) throw Object.assign(new Error("Not Found"), { status: 404 });
          return { data: environments[name] };
        },
      },
      actions: {
        getWorkflowRun: ({ run_id }) => ({ data: runs[run_id] }),
        listWorkflowRunArtifacts: ({ run_id }) => ({ data: runs[run_id] }),
      },
    };
    const outputs = {};
    const given = {
      github: { rest, paginate: (list) => list() },
      context: {
        ...{ eventName, serverUrl: "https://github.invalid", repo: { owner: "o", repo: "r" }, runId: 50, sha: "def" },
        ...{ issue: { number: 7 }, payload: { pull_request: { head: { sha: "abc" } } } },
      },
      core: { setOutput: (name, value) => (outputs[name] = value), notice: (text) => (outputs.notice = text) },
      require: (name) => ({ "node:fs": files, "node:path": path })[name],
      process: { env: { ...up.env, RUNNER_TEMP: temp, ...env } },
    };
    await new AsyncFunction(...Object.keys(given), step.with.script)(...Object.values(given));
    return outputs;
  }

  async function comment(report) {
    const files = { existsSync: () => report !== undefined, readFileSync: () => report };
    await runScript(review.jobs.comment.steps.at(-1), { ARTIFACT: "9" }, { files });
    return hub.comments.at(-1);
  }

  /** The steps that choose the plan, with the download between them. */
  async function choosePlan(env = {}) {
    const found = await runScript(stepOf("Find the review"), env);
    if (!found.artifact) return found;
    const { report } = hub.runs[found.run].artifacts.find(({ id }) => id === found.artifact);
    fs.mkdirSync(path.join(temp, "review"), { recursive: true });
    fs.writeFileSync(path.join(temp, "review", "review.md"), report);
    const options = { env: { RUNNER_TEMP: temp, GITHUB_STEP_SUMMARY: path.join(temp, "summary") }, reject: false };
    const { failed, stdout } = await execa("bash", ["-ec", stepOf("Compare the comment").run], options);
    if (failed) throw new Error(stdout);
    return found;
  }

  it("start no review while a branch could read the secrets without an approval", async () => {
    const check = (IS_EXPOSED = "false", eventName = "pull_request") =>
      runScript(review.jobs.protection.steps[0], { IS_EXPOSED }, { eventName });
    await check();
    await assert.rejects(check("true"), /not in an environment/);
    hub.environments["reader-pr"].protection_rules.pop();
    await assert.rejects(check(), /reader-pr needs no approval/);
    delete hub.environments["reader-pr"];
    await assert.rejects(check(), /Create the environment reader-pr/);
    await check("false", "workflow_dispatch");
    hub.environments["reader-main"] = { deployment_branch_policy: null };
    await assert.rejects(check("false", "workflow_dispatch"), /Every branch can use the environment reader-main/);
  });

  it("keep one comment up to date, and say so when there is no report", async () => {
    const others = structuredClone(hub.comments);
    assert.match((await comment(`first\n${MARKER}`)).body, /^first/);
    assert.match((await comment(`second\n${MARKER}`)).body, /^second[^]*For abc/);
    for (const missing of ["", undefined]) assert.match((await comment(missing)).body, /did not finish/);
    assert.deepEqual(hub.comments.slice(0, -1), others);
  });

  it("hand the merge the plan of the comment, and show its report again", async () => {
    await comment(REPORT);
    assert.deepEqual(await choosePlan(), { run: 50, artifact: 9 });
    assert.equal(fs.readFileSync(path.join(temp, "summary"), "utf8"), REPORT);
  });

  const REFUSED = {
    "a push with no pull request": [() => hub.pulls.pop(), /from no pull request/],
    "a commit after the last review": [() => (hub.pulls[0].head.sha = "fed"), /last commit of #7 has no review/],
    "a review that did not finish": [() => comment(undefined), /has no review/],
    "a comment that is not the bot's": [(own) => (own.user = { login: "somebody" }), /has no review/],
    "a second review": [(own) => hub.comments.push({ ...own }), /more than one review/],
    "a comment that was edited": [(own) => (own.body = `Harmless.\n${own.body}`), /not the report of its plan/],
    "a comment from after the merge": [(own) => (own.updated_at = LATER), /changed after the merge/],
    "a plan that was replaced": [() => (hub.runs[50].artifacts[0].id = 10), /expired or was replaced/],
    "a plan that has expired": [() => (hub.runs[50].artifacts[0].expired = true), /expired or was replaced/],
    "a plan of another commit": [() => (hub.runs[50].head_sha = "old"), /another head_sha/],
    "a plan of another branch": [() => (hub.runs[50].head_branch = "other"), /another head_branch/],
    "a plan of another workflow": [() => (hub.runs[50].path = ".github/workflows/other.yml"), /another path/],
    "a plan of a manual run on the branch": [() => (hub.runs[50].event = "workflow_dispatch"), /another event/],
    "a plan that another base may have made": [
      () => hub.pulls.push({ ...hub.pulls[0], base: { ref: "other" }, merged_at: null }),
      /also has a pull request into another branch/,
    ],
  };
  for (const [what, [arrange, reason]] of Object.entries(REFUSED)) {
    it(`refuse ${what}`, async () => {
      await arrange(await comment(REPORT));
      await assert.rejects(choosePlan(), reason);
    });
  }

  it("apply nothing after a merge of Dependabot's, and do not fail", async () => {
    hub.pulls[0].user.login = "dependabot[bot]";
    assert.deepEqual(await choosePlan(), { notice: "Dependabot gets no review, so nothing is applied." });
  });

  it("take the plan of a manual review, if that was of this commit on main", async () => {
    await assert.rejects(choosePlan({ REVIEW: "50" }), /another event/);
    Object.assign(hub.runs[50], { event: "workflow_dispatch", head_branch: "main" });
    await assert.rejects(choosePlan({ REVIEW: "50" }), /another head_sha/);
    hub.runs[50].head_sha = "def";
    const REVIEW = "https://github.invalid/o/r2/actions/runs/50/job/3";
    assert.deepEqual(await choosePlan({ REVIEW }), { run: 50, artifact: 9 });
    await assert.rejects(choosePlan({ REVIEW: "$(true)" }), /not the address of a run/);
  });

  describe("sort stacks into waves", () => {
    async function wavesOf(env, eventName) {
      const NAMES = JSON.stringify(["dev", "edge-1", "edge-2", "prod.eu"]);
      const { waves } = await runScript(stepOf("Sort them"), { NAMES, ONLY: "*", ...env }, { eventName });
      return JSON.parse(waves).map(({ name, stacks }) => `${name}: ${stacks}`);
    }

    it("by the first that matches, in the order stated, and with no empty wave", async () => {
      assert.deepEqual(await wavesOf({}), ["dev: dev", "prod: edge-1 edge-2 prod.eu"]);
      assert.deepEqual(await wavesOf({ WAVES: "a: edge-2 dev\nb: *\n" }), ["a: edge-2 dev", "b: edge-1 prod.eu"]);
      assert.deepEqual(await wavesOf({ ONLY: "edge-*" }), ["prod: edge-1 edge-2"]);
    });

    it("of which a merge leaves the manual one, and those after it, to a manual run", async () => {
      assert.deepEqual(await wavesOf({ MANUAL_WAVES: "staging" }), ["dev: dev"]);
      assert.equal((await wavesOf({ MANUAL_WAVES: "staging" }, "workflow_dispatch")).length, 2);
    });

    it("and refuse a wave whose environment is missing, or open to every branch", async () => {
      await assert.rejects(wavesOf({ WAVES: "edge: *" }), /Create the environment edge/);
      hub.environments.prod = { deployment_branch_policy: null };
      await assert.rejects(wavesOf({}), /Every branch can read the secrets of the environment prod/);
    });

    it("and refuse what would leave a stack out or let one through", async () => {
      await assert.rejects(wavesOf({ WAVES: "a: dev edge-*" }), /no wave for prod.eu/);
      await assert.rejects(wavesOf({ WAVES: "a: a\nb: b\nc: c\nd: d\ne: *" }), /more than four/);
      await assert.rejects(wavesOf({ MANUAL_WAVES: "production" }), /names a wave that WAVES does not have/);
      await assert.rejects(wavesOf({ ONLY: "dev egde-1" }), /No stack matches egde-1/);
    });
  });
});

describe("GitLab's recipe, on a mock of its API", () => {
  async function fetchPlan({ job = {}, pipeline = {} } = {}) {
    const { body } = (await blocksOf("pull-requests.md")).find((block) => block.body.startsWith("# .gitlab-ci.yml"));
    const [, script] = /<<'JS'\n([^]*)\nJS/.exec(parse(body).plan.script[0]);
    const answers = {
      "repository/commits/def/merge_requests": [{ iid: 7, state: "merged", target_branch: "main" }],
      "merge_requests/7": {
        merged_at: MERGED_AT,
        head_pipeline: { id: 50, source: "merge_request_event", ...pipeline },
      },
      "pipelines/50/jobs?per_page=100": [{ id: 9, name: "review", finished_at: REVIEWED_AT, ...job }],
      "jobs/9/artifacts/plan.json": "the plan",
    };
    const env = { CI_API_V4_URL: "api", CI_PROJECT_ID: "1", CI_COMMIT_SHA: "def", CI_DEFAULT_BRANCH: "main" };
    const fetch = async (url) => Response.json(answers[url.replace("api/projects/1/", "")]);
    let written;
    const process = { env, stdout: { write: (text) => (written = text) } };
    await new AsyncFunction("fetch", "process", script)(fetch, process);
    return JSON.parse(written);
  }

  it("hands the merge the plan of the merge request's last review, and none from after the merge", async () => {
    assert.equal(await fetchPlan(), "the plan");
    await assert.rejects(fetchPlan({ job: { finished_at: LATER } }), /no review from before/);
    await assert.rejects(fetchPlan({ job: { finished_at: null } }), /no review from before/);
    await assert.rejects(fetchPlan({ pipeline: { source: "push" } }), /no review from before/);
  });
});
