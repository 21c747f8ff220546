import { hasCode } from "../../base/errors.ts";
import type { Remembered } from "../../components/state/resources.ts";
import { consentForRun } from "../../core/report/consent.ts";
import { assertSameCluster } from "../../core/steps/stack-context.ts";
import { applyPlan, refuseIfUnsafe } from "../../planner/apply.ts";
import { planDestroy } from "../../planner/index.ts";
import type { Operation } from "./operation.ts";

const READS_STATE =
  "A destroy goes by the settings of the last up. An edit of the stack file counts once pulumi up has run with it.";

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
    const stack = { cluster, owner, component, consent: consentForRun(allow), secrets };
    const api = operation.connect(cluster);
    assertSameCluster(cluster, await api.identity());
    const planned = await planDestroy(api, stack, inventory, parts);
    messages = operation.messages(urn, planned.plan.secrets);
    refuseIfUnsafe(planned.plan);
    await messages.warn(planned.plan.findings);
    await applyPlan(planned, operation.run(api, stack, messages));
  } catch (error) {
    const hint = hasCode(error, "refused", "kubeconfig", "credentials") ? [READS_STATE] : [];
    throw new Error([messages.errorText(error), ...hint].join("\n"), { cause: error });
  }
}
