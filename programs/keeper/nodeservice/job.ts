import { DEFAULTS_ANNOTATION } from "../../../features/nodeservice/contract/defaults.ts";
import { getsAgent } from "../../../features/nodeservice/contract/hosts.ts";
import { CLAIMS, RESULTS } from "../../../features/nodeservice/contract/keys.ts";
import type { Node } from "../../../kube/objects.ts";
import { isUninitialized } from "../../../kube/taints.ts";
import type { Job, JobContext, Notice, Outcome } from "../job.ts";
import { Defaults } from "./defaults.ts";
import { type GRACE_MS, Lists } from "./lists.ts";
import { recordMemory } from "./records.ts";
import { watchSharing } from "./sharing.ts";
import { watchAgents, watchPools, watchVolumes } from "./sources.ts";

/** The sandbox can shorten the waits. */
type Context = JobContext & { graceMs?: typeof GRACE_MS };

function notFilled(problem: string): Notice {
  return {
    type: "Warning",
    reason: "ValuesMissing",
    message: `The keeper could not set some of this node's hpe.com/ labels and annotations: ${problem}`,
  };
}

/** Starts the watches, which end with the context's signal. */
function start(context: Context): (node: Node) => Outcome {
  const [pathsOn, hasAgent, pools] = [watchVolumes(context), watchAgents(context), watchPools(context)];
  const [defaults, lists] = [new Defaults(context.nodes), new Lists(context.revisit, context.graceMs)];
  const [withLastRecord, recordSharing] = [recordMemory(context.nodes), watchSharing(context)];

  return (live) => {
    const has = (annotation: string): boolean => live.metadata.annotations?.[annotation] !== undefined;
    if (!getsAgent(live) && !has(RESULTS.scan)) return { node: live };
    const { node: filled, problems } = defaults.fill(live, getsAgent(live) ? pools() : undefined);
    // The first record lets the agent go ahead, so it waits for the labels that validation and volumes go by.
    const awaitsLabels =
      !has(CLAIMS) && (isUninitialized(live) || (pools() === undefined && !has(DEFAULTS_ANNOTATION)));
    const paths = awaitsLabels ? undefined : pathsOn(withLastRecord(filled));
    const sharing = recordSharing(filled);
    const { node, notices = [] } = lists.keep(sharing.node, { paths, hasAgent: hasAgent(live) });
    return { node, notices: [...(sharing.notices ?? []), ...notices, ...problems.map(notFilled)] };
  };
}

/** Does for the nodeservice all that takes knowledge of the cluster, so that an agent has only its machine to measure. */
export function nodeserviceJob(context: Context): Job {
  let running: { stop: AbortController; rewrite: (node: Node) => Outcome } | undefined;
  return {
    rewrite: (node) => running?.rewrite(node) ?? { node },
    onTable(table) {
      const isWanted = table?.runsNodeservice ?? false;
      if (isWanted === (running !== undefined)) return;
      running?.stop.abort();
      context.onReady(!isWanted);
      const stop = new AbortController();
      const signal = AbortSignal.any([context.signal, stop.signal]);
      running = isWanted ? { stop, rewrite: start({ ...context, signal }) } : undefined;
    },
  };
}
