import { hasCode } from "../../../../base/errors.ts";
import type { KindedWorkload } from "../../../../core/guards/forecast.ts";
import { write } from "../../../../core/overlay/access.ts";
import { listSource } from "../../../../core/overlay/apply.ts";
import { rewriteAll } from "../../../../core/overlay/write.ts";
import { workloadSubject } from "../../../../core/report/subject.ts";
import type { Run } from "../../../../core/steps/run.ts";
import { waitFor } from "../../../../core/steps/wait.ts";
import { fullName } from "../../../../kube/objects.ts";
import { isNamed, readWorkloads } from "../../apply/workloads.ts";
import { missingFrom } from "../../shift.ts";
import { about } from "../findings.ts";
import type { KeptWait, Lifted } from "./awaited.ts";

/** An operator that is up passes a change on in seconds, and one that is down reads the object anew when it starts. */
const MOST_WAIT_MS = 2 * 60_000;

/**
 * Waits until the operators have seen these lists change, and warns if they do not. The next plan would otherwise take
 * a toleration that is on its way out for a default. One loss tells, because a workload may have the others anyway.
 */
async function untilSeen(lists: readonly Lifted[], stallTimeoutMs: number, run: Run): Promise<void> {
  let behind: KindedWorkload[] = [];
  async function outstanding(): Promise<string[]> {
    const live = await readWorkloads(
      run.api,
      lists.flatMap(({ workloads }) => workloads),
    );
    behind = lists.flatMap(({ tolerations, workloads }) => {
      const own = workloads.flatMap((name) => live.filter(isNamed(name)));
      return own.some(({ spec }) => missingFrom(spec.template.spec.tolerations ?? [], tolerations).length > 0)
        ? []
        : own;
    });
    return behind.map(fullName);
  }
  const wait = {
    what: "operators to remove a toleration",
    stallTimeoutMs: Math.min(stallTimeoutMs, MOST_WAIT_MS),
    outstanding,
  };
  await waitFor({ ...wait, advice: "Run the command again to continue." }, run).catch((error: unknown) => {
    if (!hasCode(error, "stalled")) throw error;
    run.warn(about(behind.map(workloadSubject), "undoNotTaken"));
  });
}

/** Takes lingering tolerations out of their lists. The lift that follows deletes the fields, and clears the ledger. */
export async function emptyFirst({ lifted, stallTimeoutMs }: KeptWait, run: Run): Promise<void> {
  for (const { source, slots } of lifted.flatMap(({ lingering }) => lingering ?? [])) {
    await rewriteAll(run, source, await listSource(run.api, source), (object) =>
      slots.reduce((edited, slot) => write(edited, slot, undefined), object),
    );
  }
  await untilSeen(
    lifted.filter(({ lingering }) => lingering),
    stallTimeoutMs,
    run,
  );
}

export async function untilLifted({ lifted, stallTimeoutMs }: KeptWait, run: Run): Promise<void> {
  await untilSeen(
    lifted.filter(({ lingering }) => !lingering),
    stallTimeoutMs,
    run,
  );
}
