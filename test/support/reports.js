import { groupChanges } from "../../core/report/groups.ts";
import { findingText, groupText } from "../../core/report/text.ts";
import { inWords } from "../../planner/findings.ts";

/** A stack for the planners that run in this process. */
export const stackContext = (owner = "berth/test") => ({
  cluster: { context: "test", uid: "test" },
  owner,
  component: "berth",
  consent: [],
  secrets: { certain: [] },
});

/** A plan's changes in groups, and its findings in words. */
export const wordedReport = ({ changes, findings }) => ({
  changes: groupChanges(changes),
  findings: findings.map(inWords),
});

export function reportText(report) {
  const { changes, findings } = wordedReport(report);
  return [...changes.map(groupText), ...findings.map(findingText)].join("\n");
}
