# Fails when a cluster differs from its stack's last up. It runs as the read-only identity, and changes nothing.
name: berth drift

on:
  schedule: [{ cron: "23 5 * * *" }]
  workflow_dispatch:

permissions: { contents: read }

jobs:
  drift:
    environment: reader-main
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
      - run: npm ci
      - name: Compare
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.BERTH_READER_KUBECONFIG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.BERTH_READER_PULUMI_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_DEFAULT_ORGANIZATION: ${{ vars.PULUMI_ORGANIZATION }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          # Indented, the report is a block of code, in which a label stays text.
          set -o pipefail
          node_modules/.bin/berth drift --all | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
