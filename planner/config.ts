import * as z from "zod";
import { type Allowance, allowSchema } from "../core/settings/allow.ts";
import type { ClusterAddress } from "../kube/address.ts";
import { count } from "../base/text.ts";
import { listOf, mapOf, section, text } from "../core/settings/values.ts";
import { configError, pathText } from "../core/settings/mistakes.ts";
import { DEFAULT_IMAGE } from "../core/settings/image.ts";
import { poolsSchema, type PoolSettings } from "../features/pools/index.ts";
import { keeperSchema, type KeeperSettings } from "../features/keeper/index.ts";
import { nodeserviceSchema, type NodeServiceSettings } from "../features/nodeservice/index.ts";
import { objectName, plainName } from "../core/settings/syntax.ts";
import { ADD_ON_SCHEMAS, type AddOnSettings, findNameMistakes, findServiceMistakes } from "../features/addons/index.ts";
import { filesAt, type Origins } from "./origins.ts";

/** What every component takes. */
export interface CommonSettings {
  /** Defaults to that of the Kubernetes provider, or else to `kubernetes:context` and `kubernetes:kubeconfig`. */
  cluster?: ClusterAddress;
  /** Consent to what is otherwise refused. `BERTH_ALLOW` gives it for one run. */
  allow?: Allowance | Allowance[];
  /** The name under which the cluster records the stack's changes. The default is `project/stack`. */
  owner?: string;
}

export interface ImageSettings {
  /** A mirror of the one image that berth's pods use. */
  image?: string;
  imagePullSecrets?: string | string[];
}

/** The keys under `berth:` in a stack file. */
export interface BerthSettings extends CommonSettings, ImageSettings, AddOnSettings {
  pools?: Record<string, PoolSettings>;
  nodeservice?: boolean | NodeServiceSettings;
  /** Sets up nodes that join a pool with no `up`, and keeps them closed to pods until they have its taints. */
  keeper?: boolean | KeeperSettings;
  /** Shell commands, run against the cluster after an `up` that changed something. A failure fails the `up`. */
  smokeTests?: Record<string, string>;
}

const owner = text.refine(
  (name) => /^[\w./-]{1,200}$/.test(name),
  `may have up to 200 letters, digits, "/", "-", "_" and "."`,
);

export const configSchema = section({
  pools: poolsSchema.default([]).describe("The node pools, by name."),
  ...ADD_ON_SCHEMAS,
  nodeservice: nodeserviceSchema.optional().describe("true, or a map of settings, deploys the nodeservice."),
  keeper: keeperSchema
    .optional()
    .describe(
      "true sets a pool's labels, annotations and taints on each node that joins, before pods are scheduled there.",
    ),
  image: text
    .refine((image) => !/\s/.test(image), "must not have spaces")
    .default(DEFAULT_IMAGE)
    .describe("A mirror of the one image that berth's pods use."),
  imagePullSecrets: listOf(objectName).default([]).describe("Secrets for pulling that image."),
  allow: allowSchema
    .default([])
    .describe("Consent to what is otherwise refused, in full or for some nodes and workloads."),
  owner: owner
    .optional()
    .describe("The name under which the cluster records the stack's changes. The default is project/stack."),
  smokeTests: mapOf(plainName, text).default({}).describe("Shell commands to run after an up that changed something."),
});

export type Config = z.output<typeof configSchema>;

interface Mistake {
  path: readonly PropertyKey[];
  message: string;
  /** The unknown keys of the map at `path`. */
  keys?: readonly string[];
}

function mistakeText({ path, message, keys }: Mistake, origins?: Origins): string {
  const places = keys?.map((key) => [...path, key]) ?? [path];
  const files = new Set(origins ? places.flatMap((place) => filesAt(origins, place)) : []);
  return `${files.size > 0 ? `${[...files].join(" or ")}: ` : ""}${pathText(path)}${path.length > 0 ? ":" : ""} ${message}`;
}

const NO_CLUSTER =
  "kubernetes:context: is missing; set it or kubernetes:kubeconfig, because berth never acts on whichever context is current";

/** Checks everything at once. The error lists each mistake with its path, and with its file if `origins` tell. */
export function parseConfig(settings: unknown, cluster: ClusterAddress, origins?: Origins): Config {
  const { data, error } = configSchema.safeParse(settings);
  const mistakes = [
    ...(cluster.context === undefined && cluster.kubeconfig === undefined ? [NO_CLUSTER] : []),
    ...[...(error?.issues ?? []), ...findNameMistakes(settings), ...findServiceMistakes(settings)].map((mistake) =>
      mistakeText(mistake, origins),
    ),
  ];
  if (data && mistakes.length === 0) return data;
  throw configError(`The config has ${count(mistakes.length, "mistake")}:`, mistakes);
}
