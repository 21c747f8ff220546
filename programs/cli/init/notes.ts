import { count, listNames } from "../../../base/text.ts";
import { isKnownToPass } from "../../../features/pools/index.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import { taintText } from "../../../kube/taints.ts";
import type { Group } from "./groups.ts";
import type { Label } from "./marks.ts";
import { taintsOf, type Verdict } from "./taints.ts";
import { isTemplate } from "./templates.ts";

// The comments that say what a pool is, and what berth could not decide.

const MOST_NAMES = 5;

function whyLeftOut({ taint, setBy }: Verdict): string {
  if (isKnownToPass(taint)) return "Left out, because their controllers will remove them";
  const cure = "To manage one with berth, label its nodes and create a pool for them";
  return `Left out, because ${setBy ? "no label selects just their nodes" : "they may be temporary"}. ${cure}`;
}

function leftOutTaints({ nodes, verdicts }: Group): string[] {
  const holders = Map.groupBy(
    nodes.flatMap((node) => taintsOf(node).map((taint) => ({ text: taintText(taint), name: nameOf(node) }))),
    ({ text }) => text,
  );
  const where = ({ taint }: Verdict): string => {
    const names = holders.get(taintText(taint))?.map(({ name }) => name) ?? [];
    return `${taintText(taint)} on ${listNames(names, MOST_NAMES)}`;
  };
  const leftOut = verdicts.filter(({ key }) => !key);
  return [...Map.groupBy(leftOut, whyLeftOut)].map(
    ([why, same]) => `Taints: ${listNames(same.map(where), undefined, "; ")}. ${why}.`,
  );
}

export function poolNotes(group: Group, doubtfulLabels: readonly Label[]): string[] {
  const namesOf = (nodes: Node[]): string => listNames(nodes.map(nameOf), MOST_NAMES);
  const [nodes, templates] = [group.nodes.filter((node) => !isTemplate(node)), group.nodes.filter(isTemplate)];
  const labels = listNames(doubtfulLabels.map((label) => label.join("=")));
  return [
    ...(nodes.length > 0 ? [`${count(nodes.length, "node")}: ${namesOf(nodes)}`] : []),
    ...(templates.length > 0 ? [`Scaled to zero: ${namesOf(templates)}`] : []),
    ...leftOutTaints(group),
    ...(labels
      ? [`Labels: ${labels}. Left out, because nothing shows who set them. Add those that you set to labels.`]
      : []),
  ];
}

export function tolerateNotes(verdicts: readonly Verdict[]): string[] {
  const setters = [...new Set(verdicts.flatMap(({ setBy }) => setBy ?? []))];
  const doubtful = verdicts.filter(({ setBy }) => !setBy).map(({ taint }) => taintText(taint));
  return [
    ...(setters.length > 0 ? [`Set by ${listNames(setters, undefined, " and by ")}. berth never writes these.`] : []),
    ...(doubtful.length > 0
      ? [`Nothing shows that a person set ${listNames(doubtful)}. If berth should manage a taint, move it to taints.`]
      : []),
  ];
}
