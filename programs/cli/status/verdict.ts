import { count } from "../../../base/text.ts";
import { lackedAddOns, podCount } from "./cells.ts";
import type { Status } from "./status.ts";

interface Verdict {
  tone: "red" | "yellow" | "green";
  text: string;
}

function verdictOnDrivers({ nodes, drivers }: Status): Verdict {
  const stranded = nodes.filter(({ isStranded }) => isStranded).length;
  const served = nodes.filter(({ storage }) =>
    storage.every(({ state, isKeptOff }) => state === "ready" || isKeptOff),
  ).length;
  const share = (amount: number): string => `${amount} of ${count(nodes.length, "node")}`;
  if (stranded > 0) return { tone: "red", text: `A CSI plugin is missing where it is needed, on ${share(stranded)}.` };
  if (drivers.length === 0) return { tone: "green", text: `${count(nodes.length, "node")}, and no CSI driver found.` };
  return { tone: served < nodes.length ? "yellow" : "green", text: `CSI plugins are healthy on ${share(served)}.` };
}

/** The whole status in a few sentences, the worst first and in its tone. */
export function verdictOf(status: Status): Verdict {
  const { nodes, pending = [], findings } = status;
  const say = (tone: Verdict["tone"], amount: number, noun: string, one: string, many: string): Verdict[] =>
    amount > 0 ? [{ tone, text: `${count(amount, noun)} ${amount === 1 ? one : many}.` }] : [];
  const daemons = podCount(pending.filter(({ isStorageDaemon }) => isStorageDaemon));
  const misplaced = podCount(nodes.flatMap((node) => node.misplaced ?? []));
  const lacking = nodes.filter((node) => lackedAddOns(node).length > 0).length;
  const away = findings.filter(({ code }) => code === "serviceElsewhere").length;
  const skipped = findings.filter(({ code }) => code === "skippedCheck").length;
  const held = new Set(findings.flatMap(({ topic, names = [] }) => (topic === "held" ? names : []))).size;
  const parts = [
    ...say("red", daemons, "storage daemon", "is Pending", "are Pending"),
    verdictOnDrivers(status),
    ...say("yellow", held, "node", "is held closed", "are held closed"),
    ...say("red", lacking, "node", "lacks an add-on that its pool keeps", "lack an add-on that their pool keeps"),
    ...say("yellow", podCount(pending) - daemons, "pod", "is kept Pending", "are kept Pending"),
    ...say("yellow", misplaced, "pod", "does not belong on its node", "do not belong on their nodes"),
    ...say("yellow", away, "service", "runs outside its pool", "run outside their pools"),
    ...say("yellow", skipped, "check", "was skipped", "were skipped"),
  ];
  const worstFirst = ["red", "yellow", "green"].flatMap((tone) => parts.filter((part) => part.tone === tone));
  return { tone: worstFirst[0]?.tone ?? "green", text: worstFirst.map(({ text }) => text).join(" ") };
}
