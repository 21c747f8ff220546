import type { KubeApi } from "../../kube/api.ts";
import type { StackContext } from "./stack-context.ts";

/** What the program hands to one step. Both parts are plain JSON, and both are kept in state. */
export interface Work<Spec, Pending = never> {
  /** What is wanted. The step runs when this changes. */
  spec: Spec;
  /** What this run found to do. The step runs whenever there is any, which is how drift shows without a refresh. */
  pending?: Pending;
}

/** What the provider lends to a step. By then it has made sure that `api` leads to the stack's own cluster. */
export interface Run {
  api: KubeApi;
  site: StackContext;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  /** A status line, replaced by the next. */
  progress: (message: string) => void;
  warn: (message: string) => void;
}

/** What one type of step does in the provider. A `UserError` fails it with that message alone. */
export interface Lifecycle<Spec, Pending = never> {
  /** Refuses what only the last run can show to be wrong. Runs in preview too, so it writes nothing. */
  review?(work: Work<Spec, Pending>, previous: Work<Spec, Pending> | undefined, run: Pick<Run, "site" | "warn">): void;
  /** Creates or updates. If it fails, the work is stored all the same, and the next `up` applies again. */
  apply?(work: Work<Spec, Pending>, run: Run): Promise<void>;
  /** Undoes the stored work, however much of it was done. */
  remove?(work: Work<Spec, Pending>, run: Run): Promise<void>;
}
