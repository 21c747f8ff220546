import type { ClusterAddress } from "../../kube/address.ts";
import { UserError } from "../../base/errors.ts";

export const CONSENTS = ["evictions", "reboots", "stranding", "leftovers"] as const;
export type Consent = (typeof CONSENTS)[number];

/** Where a step acts and in whose name. It is kept in state, because a destroy has nothing else to go by. */
export interface StackContext {
  cluster: ClusterAddress & { context: string; uid: string };
  /** The stack, as the cluster's records name it. */
  owner: string;
  /** The name of the component, which tells apart two of them in one stack. */
  scope: string;
  /** The standing consent of `berth:allow`. */
  allow: Consent[];
}

/** The standing consent, and what `BERTH_ALLOW` adds for this run alone. */
export function consentOf({ allow }: Pick<StackContext, "allow">): Set<Consent> {
  const words = (process.env["BERTH_ALLOW"] ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const forThisRun = words.map((word) => {
    const consent = CONSENTS.find((known) => known === word);
    if (!consent) throw new UserError(`BERTH_ALLOW: "${word}" is not one of ${CONSENTS.join(", ")}.`);
    return consent;
  });
  return new Set([...allow, ...forThisRun]);
}

export function howToConsent(consent: Consent): string {
  return `To go ahead anyway, add ${consent} to berth:allow, or set BERTH_ALLOW=${consent} for one run.`;
}

export function assertSameCluster(own: StackContext["cluster"], other: { context: string; uid: string }): void {
  if (own.uid === other.uid) return;
  throw new UserError(
    `This stack belongs to the cluster whose kube-system namespace has the UID ${own.uid}, ` +
      `but context "${other.context}" leads to another one (${other.uid}). Nothing was written. ` +
      "Point the stack at its own cluster, or make a new stack for this one.",
  );
}
