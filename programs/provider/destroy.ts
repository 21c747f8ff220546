import { hasCode } from "../../base/errors.ts";
import type { Remembered } from "../../components/state/resources.ts";
import { consentForRun } from "../../core/report/consent.ts";
import { applyPlan, refuseIfUnsafe } from "../../planner/apply.ts";
import { planDestroy } from "../../planner/index.ts";
import { reviewedForRemoval } from "../../planner/reviewed.ts";
import { reconnect } from "./cluster.ts";
import type { Operation } from "./operation.ts";

const READS_STATE =
  "A destroy uses the settings of the last up. An edit to the stack file takes effect only after a pulumi up.";
const NOT_IN_A_PLAN =
  "A saved plan cannot show what removing a component would undo. Remove the component with a plain pulumi up.";
const OTHER_CREDENTIALS =
  "Any credentials for this cluster will do. Put them in the stack's config, in your program (then pass --run-program), or in a context of that name in your own kubeconfig.";

/** Undoes a component's work, or some `parts` of it, unless the program still declares the component. */
export async function destroy(
  urn: string,
  remembered: Remembered,
  parts: string[] | undefined,
  operation: Operation,
): Promise<void> {
  const { cluster, owner, component, allow, inventory } = remembered;
  const secrets = { certain: remembered.secrets };
  let messages = operation.messages(urn, secrets);
  try {
    if (await operation.declarations.has(remembered)) return;
    const reviewed = operation.reviewed && reviewedForRemoval(cluster.uid, operation.reviewed);
    const stack = { cluster, owner, component, consent: consentForRun(allow), secrets, reviewed };
    const api = await reconnect(urn, remembered, operation);
    if (api !== operation.connections.to(cluster))
      await messages.note("The credentials in state no longer lead to the cluster, so berth uses others that do.");
    const planned = await messages.whilePlanning(planDestroy(api, stack, inventory, parts));
    messages = operation.messages(urn, planned.plan.secrets);
    refuseIfUnsafe(planned.plan);
    await messages.warn(planned.plan.findings);
    await applyPlan(planned, operation.run(api, stack, messages));
  } catch (error) {
    const hint = hasCode(error, "refused") ? [operation.reviewed ? NOT_IN_A_PLAN : READS_STATE] : [];
    if (hasCode(error, "kubeconfig", "credentials")) hint.push(OTHER_CREDENTIALS);
    throw new Error([messages.errorText(error), ...hint].join("\n"), { cause: error });
  }
}
