import { setFlagsFromString } from "node:v8";
import { createProvider } from "./provider.ts";
import { serve } from "./sdk.ts";

// Most of what a plan allocates lives until its end, so a larger young generation would only cost 100 MiB more.
setFlagsFromString("--semi-space-growth-factor=1");

await serve(createProvider);
