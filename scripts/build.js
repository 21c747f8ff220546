// Builds the package into dist/. npm runs this as `prepare`: after an install in a checkout, and for a git URL.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";

// A copy of the installed package has no source, and is built already.
if (existsSync("tsconfig.build.json")) {
  const { bundleAll } = await import("./bundle.js");
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  rmSync("dist", { recursive: true, force: true });
  await bundleAll(process.cwd());
  const { status } = spawnSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], {
    stdio: ["ignore", 2, 2],
  });
  process.exitCode = status ?? 1;
}
