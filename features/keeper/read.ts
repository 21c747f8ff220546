import type { Slot } from "../../base/slot.ts";
import { type LiveObject, objectAt } from "../../core/installs/address.ts";
import { fieldValue } from "../../core/installs/fields.ts";
import { type Bundle, bundleAddress, bundleOf, codeFields } from "../../core/installs/install.ts";
import { readMissingPullSecrets } from "../../core/installs/pull-secrets.ts";
import {
  type FoundForRemoval,
  foundIn,
  readAt,
  readBundles,
  servesPolicies,
  withContents,
} from "../../core/installs/read.ts";
import type { PodImage } from "../../core/settings/image.ts";
import type { Checks } from "../../core/steps/checks.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { type KubeApi, unlessForbidden } from "../../kube/api.ts";
import { NAMESPACES } from "../../kube/collections.ts";
import type { Pool, PoolsPlan } from "../pools/index.ts";
import { KEEPER, NAMESPACE } from "./contract/names.ts";
import type { KeeperTable } from "./contract/table.ts";
import { DENIED_ANNOTATION, installOf, isPolicy, type Master, objectsOf } from "./objects.ts";
import type { KeeperConfig } from "./schema.ts";

export const RBAC_MANIFEST = "keeper.yaml";

/** What state knows of a component's keeper. Users have this in their state. */
export interface KnownKeeper {
  /** The slots that it may have claimed on any node. */
  slots: Slot[];
  /** berth did not make the namespace, whatever its annotations say later. */
  foundNamespace?: true;
}

export interface KeeperRequest {
  stack: StackContext;
  /** Undefined means that `berth:keeper` is off, also on destroy. */
  config: KeeperConfig | undefined;
  runsNodeservice: boolean;
  /** The nodeservice ran before this run. */
  hasAgents: boolean;
  pools: readonly Pool[];
  /** What the run does to the nodes. */
  overlay: PoolsPlan["overlay"];
  allow: KeeperTable["allow"];
  image: PodImage;
  known: KnownKeeper | undefined;
}

export interface FoundKeeper extends FoundForRemoval {
  /** False if the identity may read only the Deployment. */
  hasAllObjects: boolean;
  servesPolicies: boolean;
  /** What the cluster answered when it turned the admission policies down. */
  denial?: string;
}

export type KeeperSnapshot =
  | ({ goal: "deploy"; bundle: Bundle; isOpenShift: boolean; missingSecrets: string[] } & FoundKeeper)
  | ({ goal: "remove" } & FoundKeeper)
  | { goal: "none" };

/** Everything of one keeper. A cluster that has never let it have a policy need not let berth read them either. */
async function readObjects(api: KubeApi, master: Master, alsoBundle?: string): Promise<FoundKeeper> {
  const [install, { account, deployment }] = [installOf(master), objectsOf(master)];
  const readingPlain = readAt(
    api,
    install.objects.filter((address) => !isPolicy(address)),
  );
  const inUse = async (): Promise<unknown[]> => [
    alsoBundle,
    fieldValue(objectAt(await readingPlain, deployment), codeFields(install).volume),
  ];
  const [namespace, plain, bundles, isServed] = await Promise.all([
    api.get(NAMESPACES, NAMESPACE),
    readingPlain,
    readBundles(api, install, inUse),
    servesPolicies(api),
  ]);
  const denial = objectAt(plain, account)?.metadata.annotations?.[DENIED_ANNOTATION];
  const reading = readAt(api, isServed ? install.objects.filter(isPolicy) : []);
  const mayHaveSome = denial === undefined && objectAt(plain, deployment) !== undefined;
  const all = [...plain, ...((await (mayHaveSome ? reading : unlessForbidden(reading))) ?? [])];
  const inOrder = install.objects.flatMap((address): LiveObject[] => {
    const object = objectAt(all, address);
    return object ? [{ ...address, object }] : [];
  });
  return { ...foundIn(namespace, [...bundles, ...inOrder]), hasAllObjects: true, servesPolicies: isServed, denial };
}

export async function readForRemoval(api: KubeApi, master: Master, foundNamespace?: true): Promise<FoundKeeper> {
  const found = await readObjects(api, master);
  return { ...found, ...(await withContents(api, { stack: { owner: KEEPER }, foundNamespace }, found)) };
}

async function readForDeployment(
  api: KubeApi,
  { stack: master, image }: KeeperRequest,
  checks: Checks,
): Promise<KeeperSnapshot> {
  const install = installOf(master);
  const bundle = bundleOf(install);
  const reading = readObjects(api, master, bundleAddress(install, bundle).name);
  const [all, security] = await Promise.all([
    checks.required("the comparison of the keeper's objects", reading, RBAC_MANIFEST),
    api.versionsOf("security.openshift.io"),
  ]);
  const readWorkload = async (): Promise<FoundKeeper> => ({
    ...foundIn(
      await unlessForbidden(api.get(NAMESPACES, NAMESPACE)),
      (await unlessForbidden(readAt(api, [install.workload]))) ?? [],
    ),
    hasAllObjects: false,
    servesPolicies: await servesPolicies(api),
  });
  const found = all ?? (await readWorkload());
  const missingSecrets = await readMissingPullSecrets(api, { install, image, found, manifest: RBAC_MANIFEST }, checks);
  return { goal: "deploy", bundle, isOpenShift: security.length > 0, missingSecrets, ...found };
}

export async function readKeeper(api: KubeApi, request: KeeperRequest, checks: Checks): Promise<KeeperSnapshot> {
  const { stack, config, runsNodeservice, known } = request;
  if (config !== undefined || runsNodeservice) return readForDeployment(api, request, checks);
  const { collection, name } = objectsOf(stack).deployment;
  if (!known && !(await unlessForbidden(api.get(collection, name)))) return { goal: "none" };
  const reading = readForRemoval(api, stack, known?.foundNamespace);
  const found = await checks.required("the search for a keeper to remove", reading, RBAC_MANIFEST);
  return found ? { goal: "remove", ...found } : { goal: "none" };
}
