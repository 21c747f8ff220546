import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { extname, join } from "node:path";
import { build, type Plugin } from "esbuild";

export interface Bundle {
  code: string;
  digest: string;
  /** berth's own. */
  version: string;
}

/** The ledger's module imports a YAML parser that the agent never calls. It would be most of the bundle. */
const withoutUnusedYaml: Plugin = {
  name: "without-unused-yaml",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^yaml$/ }, ({ path }) => ({ path, external: true, sideEffects: false })),
};

/** The agent as one file. It holds no path, so every machine makes the same and no `up` restarts pods for nothing. */
export async function bundleAgent(): Promise<Bundle> {
  const { outputFiles } = await build({
    // TypeScript in a checkout, JavaScript in the package.
    entryPoints: [join(import.meta.dirname, "agent", `main${extname(import.meta.filename)}`)],
    bundle: true,
    minify: true,
    platform: "node",
    target: "node24",
    format: "cjs", // Node's loader for ES modules costs megabytes
    legalComments: "none",
    tsconfigRaw: {},
    plugins: [withoutUnusedYaml],
    write: false,
  });
  const code = outputFiles.map(({ text }) => text).join("");
  const { version } = JSON.parse(readFileSync(findPackageJSON(import.meta.url) ?? "", "utf8")) as { version: string };
  return { code, digest: createHash("sha256").update(code).digest("hex").slice(0, 10), version };
}
