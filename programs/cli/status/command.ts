import { onTarget, type TargetOptions } from "../target.ts";
import { print, printJson } from "../terminal.ts";
import { readSnapshot, survey } from "./survey.ts";

export interface StatusOptions extends TargetOptions {
  format: "text" | "json" | "html";
  kubelets?: boolean;
}

export function status({ format, kubelets, ...target }: StatusOptions): Promise<number> {
  return onTarget(target, async ({ api, stack }) => {
    const snapshot = await readSnapshot(api);
    const memberships = stack && (await import("./pools.ts")).membershipsOf(stack, snapshot.context, snapshot.nodes);
    const found = await survey(api, snapshot, { memberships, kubelets });
    const shown = stack ? stack.hide({ stack: stack.name, ...found }) : found;

    if (format === "json") printJson(shown);
    else if (format === "html") print((await import("./page.ts")).statusPage(shown));
    else print((await import("./table.ts")).statusText(shown));
    return found.nodes.some(({ isStranded }) => isStranded) ? 2 : 0;
  });
}
