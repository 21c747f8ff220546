import { createHash } from "node:crypto";
import { PACKAGE, readBundle } from "../../base/package.ts";

export interface Bundle {
  code: string;
  digest: string;
  /** berth's own. */
  version: string;
}

export function agentBundle(): Bundle {
  const code = readBundle("agent");
  return { code, digest: createHash("sha256").update(code).digest("hex").slice(0, 10), version: PACKAGE.version };
}
