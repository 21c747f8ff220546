import { hasCode, messageOf, UserError } from "../../base/errors.ts";
import type { ClaimsArgs, Remembered } from "../../components/state/resources.ts";
import { unwrapped } from "../../components/state/secrets.ts";
import { fileReport } from "../../core/report/file.ts";
import { isRefusal } from "../../core/report/finding.ts";
import type { Secrets } from "../../core/report/redact.ts";
import { nameSubject } from "../../core/report/subject.ts";
import type { KubeApi } from "../../kube/api.ts";
import { refusalsOf, refuseIfUnsafe } from "../../planner/apply.ts";
import { contextOf } from "../../planner/component.ts";
import { parseConfig } from "../../planner/config.ts";
import { about, inWords } from "../../planner/findings.ts";
import { type Planned, planUp } from "../../planner/index.ts";
import type { Files } from "../../planner/origins.ts";
import type { Plan } from "../../planner/plan.ts";
import { underReview } from "../../planner/reviewed.ts";
import { checkProvider, connectAsDeclared } from "./cluster.ts";
import type { Operation } from "./operation.ts";
import { hasUnknowns, logAs, type Wire } from "./sdk.ts";
import { claimsInputs, rememberedBy, rolloutProperties, secretsOf, unplannedInputs } from "./stored.ts";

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
  checkProvider(args, before);
  const { origins, hiddenPools = [] } = JSON.parse(args.__files ?? "{}") as Partial<Files>;
  const config = parseConfig(args.__settings, args, origins);
  const api = await connectAsDeclared(args, operation.connections);
  const context = await contextOf(api, args, config, secrets, before);
  const stack = operation.reviewed ? underReview(context, args.__settings, operation.reviewed) : context;
  await operation.declarations.add(stack);
  const others = [...operation.checked.values()].flatMap(({ planned }) => planned?.plan.goal.stack.component ?? []);
  const planned = await planUp(api, stack, config, before?.inventory, [...args.__declared, ...others]);
  planned.plan.findings.push(...about(hiddenPools.map(nameSubject), "projectPoolsHidden"));
  assertOneNodeservice(planned.plan, operation);
  return { ...planned, api };
}

/** Whether a plan is refused only because the cluster lacks something, such as nodes or a pull secret. */
function lacksSomething({ findings }: Plan): boolean {
  const refusals = findings.filter(isRefusal);
  return refusals.length > 0 && refusals.every((refusal) => inWords(refusal).topic === "missing");
}

/** Plans the component's run, and refuses it or gives the inventory that has to be in state before it starts. */
export async function checkClaims(urn: string, olds: Wire, news: Wire, operation: Operation): Promise<Wire> {
  // The engine checks again if it decides to replace the resource, and then without what it knew.
  const known = operation.checked.get(urn);
  if (known) return known.inputs;
  if (!("component" in news))
    throw new Error("An Output or a Promise in the settings has failed, so berth has written nothing.");

  const { __awaited: awaited, ...given } = news;
  const [args, before] = [unwrapped(given) as ClaimsArgs, rememberedBy(olds)];
  const component = before?.component ?? args.component;
  async function postpone(reason: string): Promise<Wire> {
    const inputs = unplannedInputs(component, given);
    operation.checked.set(urn, { inputs });
    await logAs(urn, "warn", `${reason}, so berth cannot plan yet. The up plans and checks before it writes.`);
    return inputs;
  }
  if (hasUnknowns(given)) return postpone("The cluster or some settings are not known yet");

  const secrets = secretsOf(given, before);
  const filed = { component, settings: JSON.stringify(args.__settings), secrets };
  // A resource that the component depends on may be what creates the cluster, its nodes or a pull secret.
  const isEarly = hasUnknowns(awaited);
  let messages = operation.messages(urn, secrets);
  try {
    const planning = messages.whilePlanning(plan(args, before, secrets, operation));
    const planned = await planning.catch(async (error: unknown) => {
      if (isEarly && hasCode(error, "kubeconfig", "unreachable", "credentials")) return undefined;
      const isRefused = hasCode(error, "refused", "wrongCluster");
      await fileReport({ ...filed, changes: [], findings: [], error: messageOf(error), isRefused });
      throw error;
    });
    if (!planned || (isEarly && lacksSomething(planned.plan)))
      return await postpone(
        "The cluster, some nodes or a pull secret may not exist until the component's dependencies are created",
      );

    const { changes, findings, secrets: hidden, goal } = planned.plan;
    messages = operation.messages(urn, hidden);
    const inputs = claimsInputs(planned.plan, given);
    operation.checked.set(urn, { inputs, planned: { ...planned, ...rolloutProperties(planned.plan, given) } });
    const { cluster, owner, reviewed } = goal.stack;
    const outcome = { isRefused: refusalsOf(planned.plan).length > 0, isUnderReview: reviewed !== undefined };
    await fileReport({ ...filed, ...outcome, cluster, owner, changes, findings, secrets: hidden });
    // A plan that can be carried out is logged by the Rollout, which the run may leave out.
    if (findings.some(isRefusal)) await messages.plan(planned.plan);
    refuseIfUnsafe(planned.plan);
    return inputs;
  } catch (error) {
    throw new Error(messages.errorText(error), { cause: error });
  }
}
