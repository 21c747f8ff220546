import type { Address, LiveObject } from "../../core/installs/address.ts";
import { fieldValue } from "../../core/installs/fields.ts";
import { type Bundle, codeFields } from "../../core/installs/install.ts";
import { COMPONENT_ANNOTATION, ownerOf } from "../../core/installs/marks.ts";
import { readMissingPullSecrets } from "../../core/installs/pull-secrets.ts";
import {
  type Found,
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
import type { KubeApi } from "../../kube/api.ts";
import { NAMESPACES } from "../../kube/collections.ts";
import type { KubeObject, Node } from "../../kube/objects.ts";
import { agentBundle, bundleName } from "./bundle.ts";
import type { NodeServiceConfig } from "./contract/config.ts";
import { RESULTS } from "./contract/keys.ts";
import { NAMESPACE, POD_SELECTOR } from "./contract/names.ts";
import type { TablePool } from "./contract/pool-table.ts";
import { type Account, INSTALL, keysOn, OBJECTS, type Platform, REVISIONS, SECURITY } from "./objects.ts";

const MANIFEST = "nodeservice.yaml";

export interface NodeServiceRequest {
  stack: StackContext;
  /** Undefined means off, also on destroy. */
  config: NodeServiceConfig | undefined;
  /** As the pools will leave them. */
  nodes: readonly Node[];
  pools: readonly TablePool[];
  image: PodImage;
  /** The service account of this component's keeper. */
  keeper: Account;
  /** Pulumi's state has this component running a nodeservice. */
  isKnown: boolean;
  /** State says that berth did not make the namespace. */
  foundNamespace?: true;
}

export interface DeploymentSnapshot extends Found {
  goal: "deploy";
  bundle: Bundle;
  platform: Platform;
  /** False if the identity may read only the DaemonSet. */
  hasAllObjects: boolean;
  missingSecrets: string[];
}

export interface RemovalSnapshot extends FoundForRemoval {
  goal: "remove";
}

export type NodeServiceSnapshot = DeploymentSnapshot | RemovalSnapshot | { goal: "none" };

async function readPlatform(api: KubeApi): Promise<Platform> {
  const [hasAdmissionPolicies, security] = await Promise.all([servesPolicies(api), api.versionsOf(SECURITY)]);
  return { hasAdmissionPolicies, isOpenShift: security.length > 0 };
}

async function readObjects(api: KubeApi, platform: Platform, bundleNames: readonly string[]): Promise<LiveObject[]> {
  async function inHistory(): Promise<unknown[]> {
    const revisions = await api.list(REVISIONS, { labelSelector: POD_SELECTOR });
    return [...bundleNames, ...revisions.map((each) => fieldValue(each, ["data", ...codeFields(INSTALL).volume]))];
  }
  const fixed = keysOn(platform).map((key) => OBJECTS[key]);
  return (await Promise.all([readBundles(api, INSTALL, inHistory), readAt(api, fixed)])).flat();
}

async function readForDeployment(api: KubeApi, image: PodImage, checks: Checks): Promise<DeploymentSnapshot> {
  const [bundle, readingPlatform] = [agentBundle(), readPlatform(api)];
  const readingObjects = readingPlatform.then((platform) => readObjects(api, platform, [bundleName(bundle)]));
  const [platform, namespace, objects] = await Promise.all([
    readingPlatform,
    api.get(NAMESPACES, NAMESPACE),
    checks.required("the comparison of the nodeservice's objects", readingObjects, MANIFEST),
  ]);
  const found = foundIn(namespace, objects ?? (await readAt(api, [OBJECTS.daemonSet])));
  const missingSecrets = await readMissingPullSecrets(
    api,
    { install: INSTALL, image, found, manifest: MANIFEST },
    checks,
  );
  return { goal: "deploy", ...found, bundle, platform, missingSecrets, hasAllObjects: objects !== undefined };
}

async function readForRemoval(api: KubeApi, request: NodeServiceRequest): Promise<RemovalSnapshot> {
  const [namespace, objects] = await Promise.all([
    api.get(NAMESPACES, NAMESPACE),
    readPlatform(api).then((platform) => readObjects(api, platform, [])),
  ]);
  return { goal: "remove", ...(await withContents(api, request, foundIn(namespace, objects))) };
}

/** Whether the cluster runs a nodeservice under this component's name. */
async function runsOwn(api: KubeApi, { owner, component }: StackContext): Promise<boolean> {
  const get = ({ collection, name }: Address): Promise<KubeObject | undefined> => api.get(collection, name);
  const found = (await get(OBJECTS.daemonSet)) ?? (await get(OBJECTS.nodesRole));
  return found?.metadata.annotations?.[COMPONENT_ANNOTATION] === component && ownerOf(found) === owner;
}

/** Reads nothing if the nodeservice is off, state knows of none, and no node shows a trace of one. */
export async function readNodeService(
  api: KubeApi,
  request: NodeServiceRequest,
  checks: Checks,
): Promise<NodeServiceSnapshot> {
  const { stack, config, nodes, isKnown } = request;
  if (config) return readForDeployment(api, request.image, checks);
  const search = "the search for a nodeservice to remove";
  const hasTrace = nodes.some(({ metadata }) => metadata.annotations?.[RESULTS.scan] !== undefined);
  // The trace may be another stack's, and a stack with only pools has no permissions for the nodeservice.
  const mayBeOwn = isKnown || (hasTrace && (await checks.optional(search, runsOwn(api, stack), MANIFEST)));
  return (
    (mayBeOwn ? await checks.required(search, readForRemoval(api, request), MANIFEST) : undefined) ?? { goal: "none" }
  );
}
