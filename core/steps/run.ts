import type { KubeApi } from "../../kube/api.ts";
import type { Finding } from "../report/finding.ts";
import type { StackContext } from "./stack-context.ts";

/** What the steps of a plan are carried out with. `api` is known to lead to the stack's own cluster. */
export interface Run {
  api: KubeApi;
  stack: StackContext;
  /** The run before did not finish, so what it wrote has yet to be seen to work. */
  isResuming: boolean;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  /** A status line, replaced by the next. */
  progress: (message: string) => void;
  warn: (findings: readonly Finding[]) => void;
}
