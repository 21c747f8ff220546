import { isReady, nameOf, type Node } from "../../kube/objects.ts";
import { about, type Finding, gather } from "../../core/report/report.ts";
import { readPublished } from "./contract/published.ts";

/** What the nodes that get an agent say of themselves. */
export function nodeFindings(nodes: readonly Node[]): Finding[] {
  const failures = nodes.flatMap((node) =>
    (readPublished(node)?.validation.reasons ?? []).map((reason): Finding => ({
      level: "warning",
      topic: "validation",
      message: `Failed validation (${reason})`,
      names: [nameOf(node)],
    })),
  );
  const down = about(nodes.filter((node) => !isReady(node)).map(nameOf), {
    level: "warning",
    topic: "down",
    message: "Not Ready, so the nodeservice is not waited for there and disk lists may be out of date",
  });
  return [...gather(failures), ...down];
}
