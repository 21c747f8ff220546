import { main } from "@pulumi/pulumi/provider/index.js";
import { resetOptions } from "@pulumi/pulumi/runtime/settings.js";
import { createProvider } from "./provider.ts";

const args = process.argv.slice(2);

// `main` does not connect the log to the engine, whose address is the last argument.
resetOptions("", "", 1, args.at(-1) ?? "", "", false, "");
// It also prints a stack trace for each error, besides handing it to the engine.
console.error = () => undefined;
// Ctrl-C reaches the whole process group. The engine passes it on as `cancel`, and needs the answer to record it.
process.on("SIGINT", () => undefined);

await main(createProvider(), args);
