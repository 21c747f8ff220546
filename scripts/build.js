// Compiles the package into dist/, because Node strips no types under node_modules. npm runs this as `prepare`, the one
// script that it runs for a git URL, and with any Node that it finds.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const PROVIDER = "provider/pulumi-resource-berth";

/** A checkout runs the TypeScript itself, so installing its own dependencies builds nothing. */
function isOwnInstall() {
  const { npm_command: command = "", npm_config_global: global, npm_config_local_prefix: project } = process.env;
  return /^(ci|install|update|dedupe)$/.test(command) && global !== "true" && project === process.cwd();
}

function build() {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  rmSync("dist", { recursive: true, force: true });
  execFileSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], { stdio: ["ignore", 2, 2] });
  writeFileSync(`dist/${PROVIDER}`, readFileSync(PROVIDER, "utf8").replace("./main.ts", "./main.js"), { mode: 0o755 });
}

// A copy of the installed package has no source, and is built already.
if (existsSync("tsconfig.build.json") && !isOwnInstall()) build();
