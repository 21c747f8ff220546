import type { Json } from "../../base/json.ts";
import type { Slot } from "../../base/slot.ts";
import type { ObjectRef } from "../../kube/collections.ts";
import type { Finding } from "./finding.ts";

/** Why a value changes, with the note that a reader gets. */
export const CAUSES = {
  wanted: undefined,
  drift: "drift",
  scaffolding: "restates a default",
  adopted: "moved here by an upgrade, and managed by berth from now on",
  migrated: "set by hand, and moved here permanently",
  released: "undone",
  restored: "restored",
  record: "only berth's record changes",
  created: "new",
  deleted: "deleted",
  default: "nodeservice default",
  later: "for nodes that join later",
  consequence: "as a result",
} as const;

export type Cause = keyof typeof CAUSES;

/** Stands for an old value that the identity may not read. */
export const NOT_READ = "(not read)";

/** One value that changes on one object. A side that is missing means that the slot is empty then. */
export interface Change {
  object: ObjectRef;
  /** Where the value is not a field of the object, such as a kubelet's setting, this is its name. */
  slot: Slot;
  from?: Json;
  to?: Json;
  cause: Cause;
  isSecret: boolean;
  /** Names work that takes several writes. */
  partOf?: string;
  /** `from` may be what a run of that work has left when it was cut off, and so need not be what a review has shown. */
  mayBeInterim?: boolean;
}

/** What a run does, and what that means. */
export interface Report<Code extends string = string> {
  changes: Change[];
  findings: Finding<Code>[];
}
