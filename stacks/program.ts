import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import { valueAt } from "../base/json.ts";
import { Berth } from "../components/berth.ts";
import { withSecretTexts } from "../components/secret-texts.ts";
import type { BerthOutputs } from "../planner/plan.ts";
import { PREFIX, settingsFrom } from "./settings.ts";

/** The config as it is written, with ciphertext for its secrets. Nothing, if it is kept somewhere else. */
function writtenConfig(): unknown {
  try {
    const text = readFileSync(join(pulumi.getRootDirectory(), `Pulumi.${pulumi.getStack()}.yaml`), "utf8");
    return valueAt(parse(text, { merge: true, logLevel: "error" }), ["config"]);
  } catch {
    return undefined;
  }
}

/** Does what the stack file says. */
export function deployStack(): pulumi.Output<BerthOutputs> {
  const settings = settingsFrom(pulumi.runtime.allConfig());
  const secretKeys = JSON.parse(process.env["PULUMI_CONFIG_SECRET_KEYS"] ?? "[]") as string[];
  // Pulumi marks a whole key if any value in it is a secret. Those that the stack file spells out are not.
  for (const key of Object.keys(settings).filter((name) => secretKeys.includes(PREFIX + name))) {
    settings[key] = withSecretTexts(settings[key], valueAt(writtenConfig(), [PREFIX + key]));
  }
  return new Berth("berth", settings).outputs;
}
