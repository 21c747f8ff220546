import { isDeepStrictEqual } from "node:util";
import { messageOf, UserError } from "../../base/errors.ts";
import { isStep, rememberedInStep } from "../../components/state/format-1.ts";
import {
  type ClaimsArgs,
  type ClaimsState,
  inventoryText,
  type Remembered,
  rememberedIn,
} from "../../components/state/resources.ts";
import { listsAll } from "../../core/overlay/inventory.ts";
import { consentForRun } from "../../core/report/consent.ts";
import { fileReport } from "../../core/report/file.ts";
import { isRefusal } from "../../core/report/finding.ts";
import type { Secrets } from "../../core/report/redact.ts";
import { assertSameCluster, type StackContext } from "../../core/steps/stack-context.ts";
import type { KubeApi } from "../../kube/api.ts";
import { refuseIfUnsafe } from "../../planner/apply.ts";
import { parseConfig } from "../../planner/config.ts";
import { type Planned, planUp } from "../../planner/index.ts";
import type { Plan } from "../../planner/plan.ts";
import type { Operation } from "./operation.ts";
import { asSecret, hasUnknowns, logAs, openTextsIn, secretsIn, toWire, unwrapped, type Wire } from "./sdk.ts";

/** What some stored properties say of their component. `type` matters only for a step of berth 0.1.0. */
export function rememberedBy(properties: Wire, type = "berth:index:Overlay"): Remembered | undefined {
  const plain = unwrapped(properties) as object;
  if (isStep(plain)) return rememberedInStep(type, plain, secretsIn(properties["spec"]).length > 0);
  return "__inventory" in plain ? rememberedIn(plain as ClaimsState) : undefined;
}

function assertSameStack(before: Remembered, { cluster, owner }: StackContext): void {
  assertSameCluster(before.cluster, cluster);
  if (before.owner === owner) return;
  throw new UserError(
    "config",
    `The cluster records this stack's entries under "${before.owner}", but its owner is now "${owner}". ` +
      `Set berth:owner to "${before.owner}" to keep them.`,
  );
}

/** Each would take the nodeservice over from the other, as a component that was renamed does. */
function assertOneNodeservice({ goal }: Plan, { checked }: Operation): void {
  const runners = [...checked.values()].flatMap(({ planned }) => planned?.plan.goal ?? []);
  const other = runners.find(({ stack, config }) => config.nodeservice && stack.cluster.uid === goal.stack.cluster.uid);
  if (!goal.config.nodeservice || !other) return;
  const both = `${other.stack.component} and ${goal.stack.component}`;
  throw new UserError("config", `Components ${both} both run the nodeservice, and only one can.`);
}

async function plan(
  args: ClaimsArgs,
  before: Remembered | undefined,
  secrets: Secrets,
  operation: Operation,
): Promise<Planned & { api: KubeApi }> {
  const config = parseConfig(args.__settings, args);
  const api = operation.connect(args);
  const stack = {
    cluster: { kubeconfig: args.kubeconfig, ...(await api.identity()) },
    owner: config.owner ?? args.owner,
    // A component that is renamed with an alias keeps the name under which the cluster knows it.
    component: before?.component ?? args.component,
    consent: consentForRun(config.allow),
    secrets,
  };
  if (before) assertSameStack(before, stack);
  await operation.declarations.add(stack);
  const others = [...operation.checked.values()].flatMap(({ planned }) => planned?.plan.goal.stack.component ?? []);
  const planned = await planUp(api, stack, config, before?.inventory, [...args.__declared, ...others]);
  assertOneNodeservice(planned.plan, operation);
  return { ...planned, api };
}

function inputsFor({ goal: { stack, config }, inventory, entries }: Plan, given: Wire): Wire {
  const { cluster, owner, component, secrets } = stack;
  const text = inventoryText(inventory, secrets.certain);
  const isSecret = secrets.certain.length + (secrets.possible?.length ?? 0) > 0;
  const state: Record<keyof ClaimsState, unknown> = {
    context: cluster.context,
    kubeconfig: given["kubeconfig"],
    clusterUid: cluster.uid,
    owner,
    component,
    allow: config.allow,
    entries,
    __inventory: isSecret ? asSecret(text) : text,
  };
  return toWire(state);
}

/** Plans the component's run, and refuses it or gives the inventory that has to be in state before it starts. */
export async function checkClaims(urn: string, olds: Wire, news: Wire, operation: Operation): Promise<Wire> {
  // The engine checks again if it decides to replace the resource, and then without what it knew.
  const known = operation.checked.get(urn);
  if (known) return known.inputs;
  if (hasUnknowns(news)) {
    await logAs(urn, "warn", "Some settings are not known yet, so berth cannot plan. The up plans and checks them.");
    operation.checked.set(urn, { inputs: news });
    return news;
  }

  const [args, before] = [unwrapped(news) as ClaimsArgs, rememberedBy(olds)];
  const secrets = {
    certain: secretsIn(news["__settings"]),
    possible: before?.secrets,
    open: openTextsIn(news["__settings"]),
  };
  const filed = { component: before?.component ?? args.component, settings: JSON.stringify(args.__settings), secrets };
  let messages = operation.messages(urn, secrets);
  try {
    const planned = await plan(args, before, secrets, operation).catch(async (error: unknown) => {
      await fileReport({ ...filed, changes: [], findings: [], error: messageOf(error) });
      throw error;
    });
    const { changes, findings, secrets: hidden } = planned.plan;
    messages = operation.messages(urn, hidden);
    const settings = secrets.certain.length > 0 ? asSecret(filed.settings) : filed.settings;
    const inputs = inputsFor(planned.plan, news);
    operation.checked.set(urn, { inputs, planned: { ...planned, settings } });
    await fileReport({ ...filed, changes, findings, secrets: hidden });
    // A plan that can be carried out is logged by the Rollout, which the run may leave out.
    if (findings.some(isRefusal)) await messages.plan(planned.plan);
    refuseIfUnsafe(planned.plan);
    return inputs;
  } catch (error) {
    throw new Error(messages.errorText(error), { cause: error });
  }
}

/** The inventory of a finished run also lists what that run took off. That alone is no reason for an update. */
export function claimsDiffer(olds: Wire, news: Wire): boolean {
  const [before, after] = [rememberedBy(olds), rememberedBy(news)];
  if (!before || !after || isStep(olds)) return true;
  const rest = ({ inventory: { claims, ...inventory }, ...state }: Remembered, { entries }: Wire): object => ({
    ...state,
    ...inventory,
    entries,
  });
  return (
    !isDeepStrictEqual(rest(before, olds), rest(after, news)) ||
    !listsAll(before.inventory.claims, after.inventory.claims)
  );
}
