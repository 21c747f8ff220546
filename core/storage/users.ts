import type { InTreeKind, Pod, VolumeSource } from "../../kube/objects.ts";
import { type Claim, claimsOf, type ClusterState } from "../scheduling/index.ts";

/** On a CSINode: the in-tree plugins whose volumes its kubelet hands to a CSI driver. */
const MIGRATED_PLUGINS = "storage.alpha.kubernetes.io/migrated-plugins";

const MIGRATIONS: readonly (readonly [kind: InTreeKind, plugin: string, driver: string])[] = [
  ["awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"],
  ["azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"],
  ["azureFile", "kubernetes.io/azure-file", "file.csi.azure.com"],
  ["cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"],
  ["gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"],
  ["portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com"],
  ["vsphereVolume", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"],
];

/**
 * The CSI drivers whose node plugins a pod needs. For a claim that is not bound yet that is the provisioner of its
 * StorageClass, which may be no CSI driver at all: look it up among the drivers that the cluster has.
 */
export function driversUsedBy(pod: Pod, state: Pick<ClusterState, "claims" | "csiNodes">): string[] {
  if (!pod.spec.volumes) return [];
  const migrated = state.csiNodes.get(pod.spec.nodeName ?? "")?.metadata.annotations?.[MIGRATED_PLUGINS];
  const driverFor = (migration?: (typeof MIGRATIONS)[number]): string | undefined =>
    migration && (migrated?.split(",").includes(migration[1]) ?? true) ? migration[2] : undefined;
  const ofSource = (source: VolumeSource): string | undefined =>
    source.csi?.driver ?? driverFor(MIGRATIONS.find(([kind]) => source[kind]));

  function ofClaim({ volume, storageClass }: Claim): string | undefined {
    if (volume) return ofSource(volume.spec);
    const provisioner = storageClass?.provisioner;
    if (!provisioner?.startsWith("kubernetes.io/")) return provisioner;
    return driverFor(MIGRATIONS.find(([, plugin]) => plugin === provisioner));
  }
  const drivers = [...pod.spec.volumes.map(ofSource), ...claimsOf(pod, state).map(ofClaim)];
  return [...new Set(drivers.filter((driver) => driver !== undefined))];
}
