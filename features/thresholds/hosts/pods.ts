import { createHash } from "node:crypto";
import { PODS, within } from "../../../kube/collections.ts";
import type { KubeApi } from "../../../kube/api.ts";
import type { Pod } from "../../../kube/objects.ts";
import type { PodImage } from "../../../core/settings/image.ts";
import { type Order, ORDER_VARIABLE } from "../contract/protocol.ts";

/** It exists everywhere, and is where a cluster lets privileged pods run. */
export const HOST_PODS = within("kube-system", PODS);

const LABEL = "app.kubernetes.io/name";
const APP = "berth-eviction";
const CLAIMANT_ANNOTATION = "berth/claimant";
const PROGRAM_ANNOTATION = "berth/program";

export interface Launch extends PodImage {
  node: string;
  claimant: string;
  program: string;
}

/** One name for each node and step, so that what an interrupted run left can be found. */
export function podNameFor(node: string, step: "try" | "end"): string {
  return `${APP}-${createHash("sha256").update(node).digest("hex").slice(0, 16)}-${step}`;
}

export function podFor(name: string, order: Order, launch: Launch): object {
  const program = { path: "main.cjs", fieldRef: { fieldPath: `metadata.annotations['${PROGRAM_ANNOTATION}']` } };
  return {
    metadata: {
      name,
      labels: { [LABEL]: APP },
      // The program travels with the pod, so there is no second object to leave behind.
      annotations: { [CLAIMANT_ANNOTATION]: launch.claimant, [PROGRAM_ANNOTATION]: launch.program },
    },
    spec: {
      nodeName: launch.node,
      restartPolicy: "Never",
      hostPID: true,
      hostNetwork: true,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // A node under pressure admits no other pod, and that is when a threshold most needs to come off.
      priorityClassName: "system-node-critical",
      tolerations: [{ operator: "Exists" }],
      imagePullSecrets: launch.imagePullSecrets.map((secret) => ({ name: secret })),
      volumes: [{ name: "program", downwardAPI: { items: [program] } }],
      containers: [
        {
          name: "main",
          image: launch.image,
          imagePullPolicy: "IfNotPresent",
          command: ["node", `/berth/${program.path}`],
          env: [{ name: ORDER_VARIABLE, value: JSON.stringify(order) }],
          securityContext: { privileged: true, runAsUser: 0 },
          terminationMessagePolicy: "FallbackToLogsOnError",
          volumeMounts: [{ name: "program", mountPath: "/berth", readOnly: true }],
        },
      ],
    },
  };
}

/** The nodes where a run of this claimant was cut off: the pod that begins a change is deleted only when it is over. */
export async function interruptedNodes(api: KubeApi, claimant: string): Promise<string[]> {
  const pods = await api.list<Pod>(HOST_PODS, { labelSelector: `${LABEL}=${APP}` });
  return pods.flatMap(
    ({ metadata, spec }) => (metadata.annotations?.[CLAIMANT_ANNOTATION] === claimant && spec.nodeName) || [],
  );
}
