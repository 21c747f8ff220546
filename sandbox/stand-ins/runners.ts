import { agentRunner } from "./agent-runner.ts";
import type { ContainerRunner } from "./kubelet.ts";

/** The containers that the stand-in kubelet really runs. */
export const RUNNERS: ContainerRunner[] = [agentRunner()];
