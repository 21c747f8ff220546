import { main } from "@pulumi/pulumi/provider/index.js";
import { resetOptions } from "@pulumi/pulumi/runtime/settings.js";
import { createProvider } from "./provider.ts";

const args = process.argv.slice(2);

// `main` does not connect the log to the engine, whose address is the last argument.
resetOptions("", "", 1, args.at(-1) ?? "", "", false, "");
// It also prints a stack trace for each error, besides handing it to the engine.
console.error = () => undefined;

await main(createProvider(), args);
