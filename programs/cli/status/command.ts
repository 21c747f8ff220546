import { secretsOn } from "../../../core/overlay/views.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { joinSecrets, redactor } from "../../../core/report/redact.ts";
import { onTarget, type TargetOptions } from "../target.ts";
import { print, printJson, progress } from "../terminal.ts";
import { statusPage } from "./page.ts";
import { membershipsOf } from "./pools.ts";
import { ledgerHoldersIn, readSnapshot, sizeOf } from "./snapshot.ts";
import { readKubelets, survey } from "./survey.ts";
import { statusText } from "./table.ts";

export interface StatusOptions extends TargetOptions {
  format: "text" | "json" | "html";
  kubelets?: boolean;
}

export function status({ format, kubelets, ...target }: StatusOptions): Promise<number> {
  return onTarget(target, async ({ api, stack }) => {
    const snapshot = await readSnapshot(api);
    const readings = kubelets ? await readKubelets(api, snapshot.nodes) : undefined;
    progress(`Checking ${sizeOf(snapshot)}`);
    const memberships = stack && membershipsOf(stack, snapshot.context, snapshot.nodes);
    const found = survey(snapshot, memberships, readings);
    const redact = redactor(joinSecrets(stack?.secrets, secretsOn(ledgerHoldersIn(snapshot))));
    const shown = redact({ stack: stack?.name, ...found });

    if (format === "json") printJson(shown);
    else print(format === "html" ? statusPage(shown) : statusText(shown));
    return found.findings.some(isRefusal) ? 2 : 0;
  });
}
