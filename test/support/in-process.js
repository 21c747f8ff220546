import { applyPlan } from "../../planner/apply.ts";
import { parseConfig } from "../../planner/config.ts";
import { planDestroy, planUp } from "../../planner/index.ts";
import { reportText, stackContext } from "./reports.js";

/**
 * A stack that runs berth's planner in this process, with no Pulumi. Each command takes `{ allow, stallMs, isResuming }`, and gives
 * the plan with its `text`, its `codes` and the `warnings` of the run. An error has that text too.
 */
export function stackOn(api, owner, signal = new AbortController().signal) {
  const stack = { inventory: undefined };

  async function planned(settings, { allow = [], stallMs } = {}) {
    const context = { ...stackContext(owner), consent: [allow].flat() };
    const { plan, basis } = await (settings
      ? planUp(api, context, parseConfig(settings, context.cluster), stack.inventory)
      : planDestroy(api, context, stack.inventory));
    const copy = JSON.parse(JSON.stringify(plan));
    for (const { wait } of stallMs === undefined ? [] : copy.addOns) if (wait) wait.stallTimeoutMs = stallMs;
    return { plan: copy, basis };
  }

  const described = (plan) => ({ ...plan, text: reportText(plan), codes: plan.findings.map(({ code }) => code) });

  async function apply(settings, options) {
    const { plan, basis } = await planned(settings, options);
    if (!plan.findings.some(({ level }) => level === "refusal")) stack.inventory = plan.inventory;
    const warnings = [];
    const warn = (findings) => warnings.push(...findings);
    await applyPlan(
      { plan, basis },
      { api, stack: plan.goal.stack, isResuming: options?.isResuming ?? false, signal, progress() {}, warn },
    ).catch((error) => {
      throw Object.assign(error, { message: `${error.message}\n${reportText(plan)}` });
    });
    return { ...described(plan), warnings };
  }

  return Object.assign(stack, {
    preview: async (settings, options) => described((await planned(settings, options)).plan),
    up: apply,
    destroy: (options) => apply(undefined, options),
  });
}
