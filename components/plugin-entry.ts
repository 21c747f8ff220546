import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parse } from "yaml";
import { UserError } from "../base/errors.ts";
import { PACKAGE_ROOT } from "../base/package.ts";

export const PROJECT_FILES = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

interface Project {
  plugins?: { providers?: { name?: string }[] };
  packages?: Record<string, unknown>;
}

/** Without the entry, Pulumi would try to download a plugin called berth, which is nobody's or somebody else's. */
export function requirePluginEntry(projectRoot: string): void {
  const name = PROJECT_FILES.find((file) => existsSync(join(projectRoot, file)));
  if (name === undefined) return; // an inline program of the Automation API
  const { plugins, packages } = parse(readFileSync(join(projectRoot, name), "utf8")) as Project;
  if (plugins?.providers?.some((provider) => provider.name === "berth") || packages?.["berth"]) return;

  const path = relative(projectRoot, join(PACKAGE_ROOT, "dist", "provider"));
  const entry = ["plugins:", "  providers:", "    - name: berth", `      path: ${path}`];
  throw new UserError("config", [`${name} does not say where berth's provider is. Add to it:`, ...entry].join("\n"));
}
