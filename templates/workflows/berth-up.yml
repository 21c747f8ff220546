# Applies every stack after a merge, each in the GitHub environment of its name, which holds the deployer's credentials.
name: berth up

on:
  push: { branches: [main] }
  workflow_dispatch:

permissions: { contents: read }

jobs:
  stacks:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - id: list
        run: |
          stacks=(Pulumi.*.yaml) && stacks=("${stacks[@]#Pulumi.}") && stacks=("${stacks[@]%.yaml}")
          echo "names=$(node --print 'JSON.stringify(process.argv.slice(1))' -- "${stacks[@]}")" >> "$GITHUB_OUTPUT"

  up:
    needs: stacks
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # one stack's failure must not cut another off halfway
      matrix:
        stack: ${{ fromJSON(needs.stacks.outputs.names) }}
    environment: ${{ matrix.stack }}
    concurrency:
      group: berth-up-${{ matrix.stack }}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: pulumi/actions@v7 # with no command, it only installs Pulumi
      - run: npm ci
      - name: Apply
        env:
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.BERTH_DEPLOYER_KUBECONFIG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.BERTH_DEPLOYER_PULUMI_TOKEN }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          STACK: ${{ matrix.stack }}
        run: |
          (umask 077 && printenv KUBECONFIG_TEXT > "$KUBECONFIG")
          pulumi up --stack "$STACK" --yes --non-interactive
