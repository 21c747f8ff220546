import { local } from "@pulumi/command";
import type { Sequence } from "./step.ts";
import { isInline } from "../kube/address.ts";

// Points KUBECONFIG at the stack's cluster and runs the test, which is the script's first argument. The first file
// that names a current context wins, so one of berth's own goes in front. All that varies comes in the environment.
const WITH_CLUSTER = `
set -e
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
printf %s "$BERTH_CONTEXT" > "$folder/context"
printf %s "$BERTH_KUBECONFIG_TEXT" > "$folder/inline"
if [ -s "$folder/inline" ]; then BERTH_KUBECONFIG_PATH="$folder/inline"; fi
case "$BERTH_KUBECONFIG_PATH" in "~/"*) BERTH_KUBECONFIG_PATH="$HOME\${BERTH_KUBECONFIG_PATH#?}";; esac
export KUBECONFIG="$folder/context:\${BERTH_KUBECONFIG_PATH:-\${KUBECONFIG:-$HOME/.kube/config}}"
unset BERTH_CONTEXT BERTH_KUBECONFIG_TEXT BERTH_KUBECONFIG_PATH
/bin/sh -ec "$1"
`;

/** Each test runs again whenever a step before it has been applied. */
export function declareSmokeTests(tests: Readonly<Record<string, string>>, sequence: Sequence): void {
  const { context, kubeconfig = "" } = sequence.site.cluster;
  const environment = {
    BERTH_CONTEXT: JSON.stringify({ apiVersion: "v1", kind: "Config", "current-context": context }),
    BERTH_KUBECONFIG_TEXT: isInline(kubeconfig) ? (sequence.kubeconfig ?? "") : "",
    BERTH_KUBECONFIG_PATH: isInline(kubeconfig) ? "" : kubeconfig,
  };
  const settings = {
    interpreter: ["/bin/sh", "-c", WITH_CLUSTER, "smoke-test"],
    environment,
    triggers: sequence.revisions,
    addPreviousOutputInEnv: false,
  };

  sequence.include((options) =>
    Object.entries(tests).map(
      ([name, command]) =>
        new local.Command(
          `${sequence.site.scope}-smoke-${name}`,
          { ...settings, create: sequence.protect(command) },
          {
            ...options,
            // What a command prints is stored, and it ran with the stack's credentials.
            additionalSecretOutputs: ["stdout", "stderr"],
          },
        ),
    ),
  );
}
