// A stand-in for Pulumi's Command provider, which no package registry carries. It knows local.Command alone.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { provider } from "@pulumi/pulumi";

type Properties = Record<string, unknown>;

interface Command {
  create?: string;
  update?: string;
  delete?: string;
  environment?: Record<string, string>;
  interpreter?: [string, ...string[]];
  dir?: string;
  stdin?: string;
}

const TYPE = "command:local:Command";
const INPUTS = ["create", "update", "delete", "environment", "interpreter", "dir", "stdin", "triggers"];
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/** The engine sends a secret as an object with a signature, at any depth. */
function reveal(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(reveal);
  if (SIGNATURE_KEY in value && "value" in value) return reveal(value.value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, reveal(item)]));
}

async function run(properties: Properties, pick: (command: Command) => string | undefined): Promise<Properties> {
  const command = reveal(properties) as Command;
  const script = pick(command);
  if (script === undefined) return { ...properties, stdout: "", stderr: "" };

  const { execa } = await import("execa");
  const [program, ...args] = command.interpreter ?? ["/bin/sh", "-c"];
  const result = await execa(program, [...args, script], {
    cwd: command.dir,
    env: command.environment,
    input: command.stdin ?? "",
    all: true,
    reject: false,
  });
  if (result.failed) {
    const cause = result.exitCode === undefined ? result.shortMessage : `exit status ${result.exitCode}`;
    throw new Error(`${cause ?? "failed"}: running ${JSON.stringify(script)}:\n${result.all}`);
  }
  const hasSecrets = !isDeepStrictEqual(command, properties);
  const output = (value: string): unknown => (hasSecrets ? { [SIGNATURE_KEY]: SECRET_SIGNATURE, value } : value);
  return { ...properties, stdout: output(result.stdout), stderr: output(result.stderr) };
}

export const localCommand = {
  version: "1.2.1",

  diff(_id: string, _urn: string, olds: Properties, news: Properties) {
    const changed = INPUTS.filter((key) => !isDeepStrictEqual(reveal(olds[key]), reveal(news[key])));
    return Promise.resolve({ changes: changed.length > 0, replaces: changed.filter((key) => key === "triggers") });
  },

  async create(urn: string, inputs: Properties) {
    if (!urn.includes(`${TYPE}::`)) throw new Error(`The stand-in Command provider knows only ${TYPE}, not ${urn}`);
    return { id: randomUUID(), outs: await run(inputs, (command) => command.create) };
  },

  async update(_id: string, _urn: string, _olds: Properties, news: Properties) {
    return { outs: await run(news, (command) => command.update ?? command.create) };
  },

  async delete(_id: string, _urn: string, state: Properties) {
    await run(state, (command) => command.delete);
  },
} satisfies provider.Provider;
