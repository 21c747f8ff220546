import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { RolloutState } from "../../components/state/resources.ts";
import { unwrapped } from "../../components/state/secrets.ts";
import { subjectText } from "../../core/report/subject.ts";
import { applyPlan } from "../../planner/apply.ts";
import { refuseDroppedKeys } from "./dropped-keys.ts";
import type { Checked, Operation } from "./operation.ts";
import { logAs, partialFailure, toWire, UNKNOWN, type Wire } from "./sdk.ts";

type Outputs = Partial<Record<keyof RolloutState, unknown>>;

function checkedFor(inputs: Wire, { checked }: Operation): Checked | undefined {
  return checked.get(String(inputs["__claims"]));
}

/** As the engine compares inputs: a secret equals its value, and null equals nothing. */
function comparable(inputs: Wire): unknown {
  return JSON.parse(JSON.stringify(unwrapped(inputs), (_, value: unknown) => value ?? undefined));
}

/** Logs the plan. It refuses to go alone: state would not know what it writes, and a destroy could not undo that. */
export async function checkRollout(urn: string, olds: Wire, news: Wire, operation: Operation): Promise<Wire> {
  const checked = checkedFor(news, operation);
  if (!checked) {
    throw new Error(
      "This run leaves out one of the component's two resources, which must run together, so berth has written nothing. " +
        `Add --target '${String(news["__claims"])}', or run with no --target or --exclude.`,
    );
  }
  if (!checked.planned) return { ...news, summary: UNKNOWN };
  const { plan, outputs } = checked.planned;
  const messages = operation.messages(urn, plan.secrets);
  try {
    const hiddenPools = plan.findings.find(({ code }) => code === "projectPoolsHidden")?.subjects.map(subjectText);
    refuseDroppedKeys(olds, news, hiddenPools);
  } catch (error) {
    throw new Error(messages.errorText(error), { cause: error });
  }
  await messages.plan(plan);
  const inputs = toWire({ ...news, ...outputs });
  checked.hasNewInputs = !isDeepStrictEqual(comparable(olds), comparable(inputs));
  return inputs;
}

/**
 * Whether the Rollout has to run. The plan has read the cluster, so drift counts with no refresh.
 * Where the inputs differ it gives no answer, because the engine then finds that itself, and shows only what differs.
 */
export function rolloutDiffers(olds: Outputs, news: Wire, operation: Operation): boolean | undefined {
  const checked = checkedFor(news, operation);
  if (!checked) return false; // a refresh asks this too
  const { planned, hasNewInputs } = checked;
  if (hasNewInputs) return undefined;
  if (!planned || planned.plan.isDue || olds.__revision === undefined) return true;
  const { __applied, summary } = olds;
  return !isDeepStrictEqual([__applied, { summary }], [planned.settings, planned.outputs]);
}

/** Creates or updates. If it fails, it is stored as unfinished, and the next `up` goes on from there. */
export async function applyRollout(
  urn: string,
  olds: Outputs,
  news: Wire,
  operation: Operation,
): Promise<{ id: string; outs: Wire }> {
  const { planned } = checkedFor(news, operation) ?? {};
  if (!planned) throw new Error("The engine applies settings that berth has not planned.");
  const { goal, isDue, secrets } = planned.plan;
  const [id, messages] = [goal.stack.cluster.uid, operation.messages(urn, secrets)];
  const isResuming = olds.__revision === undefined;
  try {
    await applyPlan(planned, operation.run(planned.api, goal.stack, messages, isResuming));
  } catch (error) {
    await logAs(urn, "error", messages.errorText(error));
    throw partialFailure(id, toWire({ __applied: olds.__applied } satisfies Outputs));
  }
  const __revision = isDue || isResuming ? randomUUID() : olds.__revision;
  return { id, outs: toWire({ ...planned.outputs, __applied: planned.settings, __revision } satisfies Outputs) };
}
