import { deployStack } from "./stacks/program.ts";

export const berth = deployStack();
