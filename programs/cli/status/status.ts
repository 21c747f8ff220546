import type { WordedFinding } from "../../../core/report/text.ts";
import type { Labels } from "../../../kube/objects.ts";
import { count } from "../../../base/text.ts";
import type { Coverage } from "./coverage.ts";
import type { NodeReport } from "./node-report.ts";

// What `berth status --format json` prints. The table and the page show the same data.

export interface NodeStatus {
  name: string;
  ready: boolean;
  pools: string[];
  rack?: string;
  labels: Labels;
  taints: string[];
  nodeservice?: NodeReport;
  /** One for each of `drivers`. */
  storage: Coverage[];
  /** It lacks a plugin although it is in a `mount` or `host` pool, or has a volume of that driver in use. */
  isStranded: boolean;
  /** With `--kubelets`: the hard eviction thresholds in effect, or why they could not be read. */
  kubelet?: { evictionHard?: Labels; whyNot?: string };
}

export interface Status {
  context: string;
  stack?: string;
  time: string;
  odf?: { namespace: string; release?: string };
  drivers: string[];
  pools: { name: string; odf: string; nodes: number }[];
  nodes: NodeStatus[];
  /** Level `refusal` marks those that make the command exit with 2. */
  findings: WordedFinding[];
}

export function verdictOf({ nodes, drivers }: Status): { tone: "red" | "yellow" | "green"; text: string } {
  const stranded = nodes.filter(({ isStranded }) => isStranded).length;
  const unserved = nodes.filter(({ storage }) => storage.some(({ state }) => state !== "ready")).length;
  const all = count(nodes.length, "node");
  if (stranded > 0)
    return { tone: "red", text: `A CSI plugin is missing where it is needed, on ${stranded} of ${all}.` };
  if (drivers.length === 0) return { tone: "green", text: `${all}, and no CSI driver of ODF.` };
  if (unserved > 0) return { tone: "yellow", text: `ODF serves ${nodes.length - unserved} of ${all}.` };
  return { tone: "green", text: `ODF serves every node: ${nodes.length} of ${nodes.length}.` };
}
