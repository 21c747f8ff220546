import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { isMap } from "../base/json.ts";
import { isInline } from "../kube/address.ts";
import type { Rollout } from "./resources.ts";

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

/** Each test runs again after an `up` that did something. The provider has refused a mistake in them by then. */
export function declareSmokeTests(
  component: string,
  tests: unknown,
  { context, kubeconfig = "" }: { context: pulumi.Output<string>; kubeconfig?: string },
  rollout: Rollout,
  parent: pulumi.Resource,
): void {
  for (const [name, command] of Object.entries(isMap(tests) ? tests : {})) {
    const environment = {
      BERTH_CONTEXT: pulumi.jsonStringify({ apiVersion: "v1", kind: "Config", "current-context": context }),
      BERTH_KUBECONFIG_TEXT: isInline(kubeconfig) ? pulumi.secret(kubeconfig) : "",
      BERTH_KUBECONFIG_PATH: isInline(kubeconfig) ? "" : kubeconfig,
    };
    const args = {
      create: pulumi.output(command as string | boolean).apply((text) => String(text).trim()),
      interpreter: ["/bin/sh", "-c", WITH_CLUSTER, "smoke-test"],
      environment,
      triggers: [rollout.__revision],
      addPreviousOutputInEnv: false,
    };
    // What a command prints is stored, and it ran with the stack's credentials.
    const options = { parent, additionalSecretOutputs: ["stdout", "stderr"] };
    new local.Command(`${component}-smoke-${name.trim()}`, args, options);
  }
}
