import { UserError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import type { ClusterAddress } from "../../kube/address.ts";
import type { Grant } from "../report/consent.ts";
import type { Secrets } from "../report/redact.ts";
import type { Reviewed } from "../reviewed/reviewed.ts";

/** Where a run acts, and in whose name. */
export interface StackContext {
  cluster: ClusterAddress & { context: string; uid: string };
  /** The stack, as the cluster's records name it. */
  owner: string;
  /** The name of the component, which tells apart two of them in one stack. */
  component: string;
  /** All that this run has consent to. */
  consent: Grant[];
  secrets: Secrets;
  /** Under a saved plan: all that this run may do. */
  reviewed?: Reviewed;
}

export function assertSameCluster(own: { uid: string }, other: { context: string; uid: string }): void {
  if (own.uid === other.uid) return;
  throw new UserError(
    "wrongCluster",
    `This stack belongs to the cluster whose kube-system namespace has the UID ${own.uid}, ` +
      `but context "${printable(other.context)}" leads to another one (${other.uid}). Nothing was written. ` +
      "Point the stack at its own cluster, or create a new stack for this one.",
  );
}
