export const RBD = "openshift-storage.rbd.csi.ceph.com";

const NAMESPACE = "/api/v1/namespaces/default";

/** Makes a volume, by default of RBD, and a claim of the same name that is bound to it. */
export async function createVolume(cluster, name, source = { csi: { driver: RBD, volumeHandle: name } }) {
  const [accessModes, size] = [["ReadWriteOnce"], { storage: "1Gi" }];
  await cluster.create("/api/v1/persistentvolumes", {
    metadata: { name },
    spec: {
      accessModes,
      capacity: size,
      claimRef: { namespace: "default", name },
      ...source,
    },
  });
  await cluster.create(`${NAMESPACE}/persistentvolumeclaims`, {
    metadata: { name },
    spec: { accessModes, resources: { requests: size }, volumeName: name },
  });
}

/** Starts a pod that uses the claim of its own name, and tolerates every taint. Gives a function that deletes it. */
export async function mountVolume(cluster, name, nodeName) {
  await cluster.create(`${NAMESPACE}/pods`, {
    metadata: { name },
    spec: {
      nodeName,
      tolerations: [{ operator: "Exists" }],
      automountServiceAccountToken: false,
      containers: [{ name, image: "stand-in.invalid/db" }],
      volumes: [{ name, persistentVolumeClaim: { claimName: name } }],
    },
  });
  return () => cluster.delete(`${NAMESPACE}/pods/${name}`, { gracePeriodSeconds: 0 });
}
