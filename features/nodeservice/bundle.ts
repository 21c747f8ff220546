import { createHash } from "node:crypto";
import { PACKAGE, readBundle } from "../../base/package.ts";
import { BUNDLE } from "./contract/names.ts";

export interface Bundle {
  code: string;
  digest: string;
  /** berth's own. */
  version: string;
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}

export function agentBundle(): Bundle {
  const code = readBundle("agent");
  return { code, digest: digestOf(code), version: PACKAGE.version };
}

/** The name of the ConfigMap that holds it. */
export function bundleName({ digest }: Bundle): string {
  return `${BUNDLE.name}-${digest}`;
}

export function isBundleName(name: string): boolean {
  return new RegExp(`^${BUNDLE.name}-[0-9a-f]{10}$`).test(name);
}
