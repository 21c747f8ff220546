import * as pulumi from "@pulumi/pulumi";
import { Berth } from "../components/berth.ts";
import type { BerthOutputs } from "../components/deploy.ts";
import { hasSecretSettings, settingsFrom } from "./settings.ts";

/** Does what the stack file says. */
export function deployStack(): pulumi.Output<BerthOutputs> {
  const secretKeys = JSON.parse(process.env["PULUMI_CONFIG_SECRET_KEYS"] ?? "[]") as string[];
  return new Berth("berth", settingsFrom(pulumi.runtime.allConfig()), { secret: hasSecretSettings(secretKeys) })
    .outputs;
}
