import * as k8s from "@pulumi/kubernetes";
import { type CustomResourceOptions, type Output, output, type Resource } from "@pulumi/pulumi";
import type { Sequence } from "./step.ts";
import type { Deployment } from "../features/nodeservice/deployment.ts";
import type { Manifest } from "../features/nodeservice/manifests.ts";

const PROVIDER_HINTS = {
  "pulumi.com/patchFieldManager": "berth",
  "pulumi.com/patchForce": "true",
  // The provider's own wait would hang on a node that is down.
  "pulumi.com/skipAwait": "true",
};

/** By role: the fields that hold anything from the config. */
const FROM_CONFIG: Readonly<Record<string, string>> = { pools: "data", pods: "spec" };

type ResourceClass = new (name: string, manifest: Manifest, options: CustomResourceOptions) => Resource;

/** CustomResource takes any kind that has an API group, and saves loading the SDK's class for each. */
function classOf({ apiVersion, kind }: Manifest): ResourceClass {
  if (apiVersion !== "v1") return k8s.apiextensions.CustomResource;
  return (kind === "ConfigMap" ? k8s.core.v1.ConfigMap : k8s.core.v1.ServiceAccount) as ResourceClass;
}

export function declareNodeService({ steps, stages }: Deployment, sequence: Sequence): void {
  const { scope, cluster } = sequence.site;
  sequence.step("NodeServiceNamespace", "nodeservice-namespace", steps.namespace);
  sequence.step("NodeServicePodSecurity", "nodeservice-pod-security", steps.podSecurity);
  // That step deletes only what is still this stack's. The provider would delete whatever has the name by then.
  const deletedWith = sequence.step("NodeServiceNodes", "nodeservice-nodes", steps.nodes);

  function declare(role: string, manifest: Manifest, options: CustomResourceOptions): Resource {
    const metadata = { ...manifest.metadata, annotations: { ...manifest.metadata.annotations, ...PROVIDER_HINTS } };
    const field = FROM_CONFIG[role];
    const inputs = { ...manifest, metadata, ...(field && { [field]: sequence.protect(manifest[field]) }) };
    return new (classOf(manifest))(`${scope}-nodeservice-${role}`, inputs, options);
  }

  const connection = {
    context: cluster.context,
    // Given a plain undefined, the SDK would put this machine's KUBECONFIG in state.
    kubeconfig: output(sequence.kubeconfig) as Output<string>,
    // Without it, a new address of the same cluster would replace every object.
    clusterIdentifier: cluster.uid,
  };
  const behaviour = { enableServerSideApply: true, upsertExistingObjects: true, enableConfigMapMutable: true };
  let provider: k8s.Provider | undefined;
  for (const stage of stages) {
    sequence.include((options) => {
      provider ??= new k8s.Provider(
        `${scope}-nodeservice`,
        { ...connection, ...behaviour },
        { parent: options.parent },
      );
      return Object.entries(stage).map(([role, manifest]) =>
        declare(role, manifest, { ...options, provider, deletedWith }),
      );
    });
  }
  sequence.step("NodeServiceRollout", "nodeservice-rollout", steps.rollout);
}
