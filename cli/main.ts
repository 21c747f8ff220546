#!/usr/bin/env node
import { enableCompileCache } from "node:module";

// The cache serves only what is imported after it is on.
enableCompileCache();
const { run } = await import("./commands.ts");

process.exitCode = await run(process.argv);
