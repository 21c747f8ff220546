# Previews every stack as the read-only identity, saves the plan, and keeps one comment on the pull request up to date.
name: berth review

on:
  # With no filter on paths: a stack may extend any file.
  pull_request:
  workflow_dispatch:
    inputs:
      allow:
        description: The consent that berth up will be given, such as reboots:worker-1+worker-2,evictions:shop/cart

permissions: {}

concurrency:
  group: berth-review-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  protection:
    # A branch can rewrite this file, so only the repository's settings keep the secrets from it. This job checks them.
    # A pull request from a fork or from Dependabot gets no preview.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: { actions: read }
    steps:
      - if: vars.BERTH_TRUST_BRANCHES != 'true'
        uses: actions/github-script@v8
        env:
          # This job has no environment, so it sees the secrets that any branch can.
          IS_EXPOSED: >-
            ${{ secrets.BERTH_READER_KUBECONFIG != '' || secrets.BERTH_READER_PULUMI_TOKEN != '' ||
            secrets.PULUMI_CONFIG_PASSPHRASE != '' }}
        with:
          script: |
            const refuse = (problem, fix) => {
              throw new Error(`${problem}, so whoever can push a branch could decrypt the stacks' secrets. ${fix}`);
            };
            const environment = (environment_name) =>
              github.rest.repos.getEnvironment({ ...context.repo, environment_name }).catch((error) => {
                throw error.status === 404 ? new Error(`Create the environment ${environment_name} first.`) : error;
              });

            if (process.env.IS_EXPOSED === "true")
              refuse("The reader's credentials or the passphrase are not in an environment", "Move them to reader-pr and reader-main.");
            if (!(await environment("reader-main")).data.deployment_branch_policy)
              refuse("Every branch can use the environment reader-main", "Limit its deployment branches to main.");
            if (context.eventName !== "pull_request") return;
            const { protection_rules = [] } = (await environment("reader-pr")).data;
            if (!protection_rules.some(({ type }) => type === "required_reviewers"))
              refuse("The environment reader-pr needs no approval", "Add required reviewers to it.");

  review:
    # This job runs the pull request's code with the secrets, once a required reviewer of reader-pr has approved it.
    needs: protection
    environment: ${{ github.event_name == 'pull_request' && 'reader-pr' || 'reader-main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: { contents: read }
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        # An earlier commit of the branch could have left anything in a cache.
        with: { node-version: 24, package-manager-cache: false }
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
      - run: npm ci
      - name: Preview
        env:
          BERTH_ALLOW: ${{ inputs.allow }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.BERTH_READER_KUBECONFIG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.BERTH_READER_PULUMI_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_DEFAULT_ORGANIZATION: ${{ vars.PULUMI_ORGANIZATION }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          mkdir -p "$RUNNER_TEMP/review"
          set -o pipefail
          node_modules/.bin/berth review --all --save-plan "$RUNNER_TEMP/review/plan.json" |
            tee "$RUNNER_TEMP/review/review.md" >> "$GITHUB_STEP_SUMMARY"
      - id: upload
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: berth-review
          path: ${{ runner.temp }}/review
          overwrite: true
          retention-days: 30

  comment:
    # A job of its own, so that the pull request's code never holds a token that can write.
    needs: review
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.review.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: { pull-requests: write }
    steps:
      - uses: actions/download-artifact@v8
        continue-on-error: true # an earlier verdict must not stay up when there is no new one
        with: { name: berth-review }
      - uses: actions/github-script@v8
        env:
          ARTIFACT: ${{ needs.review.outputs.artifact }}
        with:
          script: |
            const fs = require("node:fs");
            const marker = "<!-- berth review -->";
            const report = fs.existsSync("review.md") ? fs.readFileSync("review.md", "utf8") : "";
            const run = `${context.serverUrl}/${context.repo.owner}/${context.repo.repo}/actions/runs/${context.runId}`;
            const { sha } = context.payload.pull_request.head;
            // berth-up.yml finds the plan by the last line.
            const body =
              report.includes(marker) && process.env.ARTIFACT
                ? `${report}\n\n<sub>For ${sha}, with [this plan](${run}/artifacts/${process.env.ARTIFACT}).</sub>`
                : `## ❌ berth review did not finish\n\n${marker}\n\n<sub>For ${sha}, in [this run](${run}).</sub>`;

            const issue = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const own = comments.find(({ user, body }) => user?.login === "github-actions[bot]" && body.includes(marker));
            if (own) await github.rest.issues.updateComment({ ...context.repo, comment_id: own.id, body });
            else await github.rest.issues.createComment({ ...issue, body });
