import { provider } from "@pulumi/pulumi";
import { localCommand } from "./local-command.ts";

await provider.main(localCommand, process.argv.slice(2));
