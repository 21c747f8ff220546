import { enableCompileCache } from "node:module";

// Every pulumi command starts this program afresh, and the cache serves only what is imported after it is on.
enableCompileCache();
const { deployStack } = await import("./stacks/program.ts");

export const berth = deployStack();
