# Applies a reviewed plan, wave after wave: after a merge, the plan of the pull request's comment.
name: berth up

on:
  push: { branches: [main] }
  workflow_dispatch:
    inputs:
      review:
        description: The address of a manual run of berth review. Left empty, the last pull request's plan is used.
      allow:
        description: Consent for this run alone, such as reboots:worker-1+worker-2,evictions:shop/cart
      stacks:
        description: Only these stacks
        default: "*"

env:
  # Up to four waves, in order: the GitHub environment that holds the deployer's credentials, and its stacks.
  # A stack belongs to the first wave that matches it.
  WAVES: |
    dev: dev dev-*
    staging: staging staging-*
    prod: *
  # A merge stops before these waves, and a manual run goes on. For a repository that cannot require reviewers.
  MANUAL_WAVES: ""

permissions: {}

concurrency:
  group: berth-up
  cancel-in-progress: false

jobs:
  plan:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: { actions: read, contents: read, pull-requests: read }
    env:
      # This job has no environment, so it sees the secrets that any branch can.
      IS_EXPOSED: ${{ secrets.BERTH_DEPLOYER_KUBECONFIG != '' || secrets.BERTH_DEPLOYER_PULUMI_TOKEN != '' }}
    outputs:
      run: ${{ steps.find.outputs.run }}
      artifact: ${{ steps.find.outputs.artifact }}
      waves: ${{ steps.waves.outputs.waves || '[]' }}
    steps:
      - name: Keep the deployer from branches
        if: env.IS_EXPOSED == 'true'
        run: |
          echo "::error::Every branch can read the deployer's secrets. Replace them with new ones in the environments."
          exit 1
      - name: Find the review
        id: find
        uses: actions/github-script@v8
        env:
          REVIEW: ${{ inputs.review }}
        with:
          script: |
            const { repo, sha } = context;
            const refuse = (reason) => {
              throw new Error(`${reason} Nothing is applied. Run berth review by hand, and then berth up with that run.`);
            };

            /** A plan counts only if it was made by the very code that people have seen. */
            async function handOver(run_id, expected, artifactId) {
              const { data: run } = await github.rest.actions.getWorkflowRun({ ...repo, run_id });
              run.path = run.path.split("@")[0]; // it may end in a ref
              const fields = Object.entries({ path: ".github/workflows/berth-review.yml", ...expected });
              const [wrong] = fields.find(([field, value]) => run[field] !== value) ?? [];
              if (wrong) refuse(`Run ${run_id} is not a review of this commit: it has another ${wrong}.`);
              const { data } = await github.rest.actions.listWorkflowRunArtifacts({ ...repo, run_id, name: "berth-review" });
              const artifact = data.artifacts.find(({ id, expired }) => !expired && id === (artifactId ?? id));
              if (!artifact) refuse(`The plan of run ${run_id} has expired or was replaced.`);
              core.setOutput("run", run_id);
              core.setOutput("artifact", artifact.id);
            }

            if (process.env.REVIEW) {
              const [, id] = /(?:^|\/runs\/)(\d+)(?:\D|$)/.exec(process.env.REVIEW.trim()) ?? refuse("That is not the address of a run.");
              return handOver(Number(id), { event: "workflow_dispatch", head_branch: "main", head_sha: sha });
            }

            const { data: pulls } = await github.rest.repos.listPullRequestsAssociatedWithCommit({ ...repo, commit_sha: sha });
            const pull = pulls.find(({ merged_at, base }) => merged_at && base.ref === "main");
            if (!pull) refuse("This commit is from no pull request.");
            const all = await github.paginate(github.rest.issues.listComments, { ...repo, issue_number: pull.number });
            const own = all.filter(({ user, body }) => user?.login === "github-actions[bot]" && body.includes("<!-- berth review -->"));
            const footer = /\n\n<sub>For (\w+), with \[this plan\]\(\S+\/runs\/(\d+)\/artifacts\/(\d+)\)\.<\/sub>$/.exec(own[0]?.body ?? "");
            if (footer?.[1] !== pull.head.sha) {
              if (pull.user.login === "dependabot[bot]") return core.notice("Dependabot gets no review, so nothing is applied.");
              refuse(`The last commit of #${pull.number} has no review.`);
            }
            if (own.length > 1) refuse(`#${pull.number} has more than one review.`);
            if (own[0].updated_at > pull.merged_at) refuse(`The review of #${pull.number} was changed after the merge.`);
            // A review runs the code of the base branch too, and a run does not tell which base it had.
            const twins = await github.paginate(github.rest.pulls.list, { ...repo, state: "all", head: pull.head.label });
            if (twins.some(({ base, head }) => base.ref !== "main" && head.sha === pull.head.sha))
              refuse(`The branch of #${pull.number} also has a pull request into another branch.`);

            await handOver(Number(footer[2]), { event: "pull_request", head_branch: pull.head.ref, head_sha: pull.head.sha }, Number(footer[3]));
            require("node:fs").writeFileSync(`${process.env.RUNNER_TEMP}/comment.md`, own[0].body.slice(0, footer.index));
      - if: steps.find.outputs.artifact
        uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ steps.find.outputs.artifact }}
          run-id: ${{ steps.find.outputs.run }}
          github-token: ${{ github.token }}
          path: ${{ runner.temp }}/review
      - name: Compare the comment with the plan's own report
        if: steps.find.outputs.artifact
        run: |
          cd "$RUNNER_TEMP"
          if [[ -e comment.md && "$(< comment.md)" != "$(< review/review.md)" ]]; then
            echo "::error::The pull request's comment is not the report of its plan. Nothing is applied."
            exit 1
          fi
          cat review/review.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - name: List the stacks
        id: list
        run: |
          stacks=(Pulumi.*.yaml) && stacks=("${stacks[@]#Pulumi.}") && stacks=("${stacks[@]%.yaml}")
          echo "names=$(node --print 'JSON.stringify(process.argv.slice(1))' -- "${stacks[@]}")" >> "$GITHUB_OUTPUT"
      - name: Sort them into waves
        id: waves
        if: steps.find.outputs.artifact
        uses: actions/github-script@v8
        env:
          NAMES: ${{ steps.list.outputs.names }}
          ONLY: ${{ inputs.stacks || '*' }}
        with:
          script: |
            const { matchesGlob } = require("node:path");
            const words = (text) => text.split(/[\s,:]+/).filter(Boolean);
            const [names, only] = [JSON.parse(process.env.NAMES), words(process.env.ONLY)];
            const unknown = only.find((pattern) => !names.some((name) => matchesGlob(name, pattern)));
            if (unknown) throw new Error(`No stack matches ${unknown}.`);

            const stated = process.env.WAVES.split("\n").map(words).filter(({ length }) => length > 0);
            if (stated.length > 4) throw new Error("WAVES has more than four waves.");
            const manual = words(process.env.MANUAL_WAVES).map((name) => stated.findIndex(([wave]) => wave === name));
            if (manual.includes(-1)) throw new Error("MANUAL_WAVES names a wave that WAVES does not have.");

            const left = new Set(names.filter((name) => only.some((pattern) => matchesGlob(name, pattern))));
            const take = (pattern) => [...left].filter((name) => matchesGlob(name, pattern) && left.delete(name));
            const waves = stated.map(([name, ...patterns]) => ({ name, stacks: patterns.flatMap(take).join(" ") }));
            if (left.size > 0) throw new Error(`WAVES has no wave for ${[...left].join(", ")}.`);

            for (const { name } of waves.filter(({ stacks }) => stacks)) {
              const { data } = await github.rest.repos.getEnvironment({ ...context.repo, environment_name: name }).catch((error) => {
                throw error.status === 404 ? new Error(`Create the environment ${name} first.`) : error;
              });
              if (!data.deployment_branch_policy)
                throw new Error(`Every branch can read the secrets of the environment ${name}. Limit its deployment branches to main.`);
            }

            const held = context.eventName === "push" ? waves.splice(Math.min(...manual)) : [];
            if (held.length > 0) core.notice(`Wave ${held[0].name} waits for a manual run.`);
            core.setOutput("waves", JSON.stringify(waves.filter(({ stacks }) => stacks)));

  wave-1:
    needs: plan
    if: fromJSON(needs.plan.outputs.waves)[0]
    environment: ${{ fromJSON(needs.plan.outputs.waves)[0].name }}
    env:
      STACKS: ${{ fromJSON(needs.plan.outputs.waves)[0].stacks }}
    runs-on: ubuntu-latest
    permissions: { actions: read, contents: read }
    steps: &apply
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
      - run: npm ci
      - uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ needs.plan.outputs.artifact }}
          run-id: ${{ needs.plan.outputs.run }}
          github-token: ${{ github.token }}
          path: ${{ runner.temp }}/review
      - name: Apply
        env:
          BERTH_ALLOW: ${{ inputs.allow }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.BERTH_DEPLOYER_KUBECONFIG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.BERTH_DEPLOYER_PULUMI_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_DEFAULT_ORGANIZATION: ${{ vars.PULUMI_ORGANIZATION }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          read -ra wave <<< "$STACKS"
          # Indented, the table is a block of code.
          set -o pipefail
          node_modules/.bin/berth apply --yes --plan "$RUNNER_TEMP/review/plan.json" --stack "${wave[@]}" |
            sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

  wave-2:
    needs: [plan, wave-1]
    if: fromJSON(needs.plan.outputs.waves)[1]
    environment: ${{ fromJSON(needs.plan.outputs.waves)[1].name }}
    env:
      STACKS: ${{ fromJSON(needs.plan.outputs.waves)[1].stacks }}
    runs-on: ubuntu-latest
    permissions: { actions: read, contents: read }
    steps: *apply

  wave-3:
    needs: [plan, wave-2]
    if: fromJSON(needs.plan.outputs.waves)[2]
    environment: ${{ fromJSON(needs.plan.outputs.waves)[2].name }}
    env:
      STACKS: ${{ fromJSON(needs.plan.outputs.waves)[2].stacks }}
    runs-on: ubuntu-latest
    permissions: { actions: read, contents: read }
    steps: *apply

  wave-4:
    needs: [plan, wave-3]
    if: fromJSON(needs.plan.outputs.waves)[3]
    environment: ${{ fromJSON(needs.plan.outputs.waves)[3].name }}
    env:
      STACKS: ${{ fromJSON(needs.plan.outputs.waves)[3].stacks }}
    runs-on: ubuntu-latest
    permissions: { actions: read, contents: read }
    steps: *apply
