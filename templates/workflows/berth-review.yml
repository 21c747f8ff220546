# Previews every stack as the read-only identity, and keeps one comment on the pull request up to date.
name: berth review

on: pull_request

permissions: {}

concurrency:
  group: berth-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # This job runs the pull request's code. One from a fork gets no credentials, and so no preview.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: { contents: read }
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
      - run: npm ci
      - name: Preview
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.BERTH_READER_KUBECONFIG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.BERTH_READER_PULUMI_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          stacks=(Pulumi.*.yaml) && stacks=("${stacks[@]#Pulumi.}") && stacks=("${stacks[@]%.yaml}")
          node_modules/.bin/berth review --stack "${stacks[@]}" > "$RUNNER_TEMP/review.md"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: berth-review
          path: ${{ runner.temp }}/review.md
          overwrite: true
          retention-days: 1

  comment:
    # A job of its own, so that the pull request's code never holds a token that can write.
    needs: review
    if: ${{ !cancelled() && needs.review.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: { pull-requests: write }
    steps:
      - uses: actions/download-artifact@v8
        continue-on-error: true # an earlier verdict must not stay up when there is no new one
        with: { name: berth-review }
      - uses: actions/github-script@v8
        with:
          script: |
            const fs = require("node:fs");
            const marker = "<!-- berth review -->";
            const report = fs.existsSync("review.md") ? fs.readFileSync("review.md", "utf8") : "";
            const run = `${context.serverUrl}/${context.repo.owner}/${context.repo.repo}/actions/runs/${context.runId}`;
            const body = [
              report.includes(marker) ? report : `## ❌ berth review did not finish\n\n${marker}`,
              `<sub>For ${context.payload.pull_request.head.sha}, in [this run](${run}).</sub>`,
            ].join("\n\n");

            const issue = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, issue);
            const own = comments.find(({ user, body }) => user.login === "github-actions[bot]" && body.includes(marker));
            if (own) await github.rest.issues.updateComment({ ...context.repo, comment_id: own.id, body });
            else await github.rest.issues.createComment({ ...issue, body });
