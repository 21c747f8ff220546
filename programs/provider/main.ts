import { createProvider } from "./provider.ts";
import { serve } from "./sdk.ts";

await serve(createProvider);
