import { valueAt } from "../../../base/json.ts";
import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import type { Source } from "../../../core/overlay/plan.ts";
import { collection, CONFIG_MAPS, DEPLOYMENTS } from "../../../kube/collections.ts";
import { nameOf, namespaceOf, ownerOfKind, type TemplateSpec, type Workload } from "../../../kube/objects.ts";
import { CSI_GROUP, lostWithNodePlugin, ROOK_CONFIG } from "../odf/index.ts";
import { restating } from "../entries.ts";
import { type Found, type Reader } from "../reader.ts";
import { isOwnedBy, type Keepable, type Route } from "./route.ts";

// Upstream Rook's CSI plugins, and a ceph-csi-operator by itself. ODF has the same parts, and never gets here: see routes.ts.

const OPERATOR = "rook-ceph-operator";
export const OPERATORS: Source = { ...DEPLOYMENTS, only: OPERATOR };
const CONFIGS: Source = { ...CONFIG_MAPS, only: ROOK_CONFIG };

function csiKind(kind: string, resource: string): Source[] {
  return ["v1", "v1alpha1"].map((version) => collection(`${CSI_GROUP}/${version}`, kind, resource));
}

const DRIVERS = csiKind("Driver", "drivers");

/** The kind of volume that a plugin of Rook's own serves. Later releases have Drivers deploy them. */
function legacyTypeOf(daemonSet: Workload): string | undefined {
  return /^csi-(rbd|cephfs|nfs)plugin$/.exec(nameOf(daemonSet))?.[1];
}

async function foundBeside(daemonSet: Workload, reader: Reader, ...sources: Source[]): Promise<Found[]> {
  return (await reader.list(...sources)).filter(({ object }) => namespaceOf(object) === namespaceOf(daemonSet));
}

function containerOf(operator: Found | undefined): NonNullable<TemplateSpec["containers"]>[number] | undefined {
  return (operator?.object as Workload | undefined)?.spec.template.spec.containers?.[0];
}

/** Before 1.20, Rook overwrites its Drivers with what its ConfigMap says. An image may have only a digest. */
function overwritesDrivers(operator: Found | undefined, config: Found): boolean {
  const minor = /:v1\.(\d+)/.exec(containerOf(operator)?.image ?? "")?.[1];
  if (minor !== undefined) return Number(minor) < 20;
  return !!operator && valueAt(config.object, ["data", "ROOK_USE_CSI_OPERATOR"]) !== undefined;
}

async function pluginRoute(daemonSet: KindedWorkload, reader: Reader): Promise<Route[]> {
  const [[config], [operator], drivers, operatorConfigs] = await Promise.all([
    foundBeside(daemonSet, reader, CONFIGS),
    foundBeside(daemonSet, reader, OPERATORS),
    foundBeside(daemonSet, reader, ...DRIVERS),
    foundBeside(daemonSet, reader, ...csiKind("OperatorConfig", "operatorconfigs")),
  ]);
  const common = { workloads: [daemonSet], replacesDefaults: () => true };
  const type = legacyTypeOf(daemonSet);
  if (config && (type || overwritesDrivers(operator, config))) {
    // A list for one driver replaces the common one for that driver, also from the operator's environment.
    const own = `CSI_${type?.toUpperCase() ?? ""}_PLUGIN_TOLERATIONS`;
    const inEnvironment = containerOf(operator)?.env?.find(({ name }) => name === own)?.value;
    const list = ["data", (valueAt(config.object, ["data", own]) ?? inEnvironment) ? own : "CSI_PLUGIN_TOLERATIONS"];
    return [{ ...config, ...common, list, outlivesDeletion: true }];
  }
  const block = ["spec", "nodePlugin"];
  const lost = lostWithNodePlugin(operatorConfigs.map(({ object }) => object));
  return drivers
    .filter((driver) => isOwnedBy(daemonSet, driver))
    .map((driver) => ({
      ...driver,
      ...common,
      list: [...block, "tolerations"],
      scaffolding: restating(driver.object, block, lost),
    }));
}

export const ROOK: Keepable = {
  name: "rook",
  sources: [CONFIGS, ...DRIVERS],
  has: (daemonSet) =>
    ownerOfKind(daemonSet, "Driver") !== undefined ||
    (legacyTypeOf(daemonSet) !== undefined && ownerOfKind(daemonSet, "Deployment") === OPERATOR),
  routes: async (daemonSets, reader) => (await Promise.all(daemonSets.map((each) => pluginRoute(each, reader)))).flat(),
};
