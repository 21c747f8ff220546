/** The key of the code in its ConfigMap, and where that is mounted. */
export const BUNDLE = { key: "keeper.cjs", directory: "/berth" };

/** `/live` answers while the process does, and `/ready` while it has a table and watches the nodes. */
export const HEALTH_PORT = 8080;

/**
 * A small heap, so that the garbage of a burst of nodes is collected before the pod reaches its limit. The optimizing
 * compilers would save a fifth of the CPU time in a burst, but take 30 MiB with 5,000 nodes.
 */
export const NODE_FLAGS = [
  "--max-semi-space-size=2",
  "--heap-growing-percent=25",
  "--v8-pool-size=1",
  "--no-opt",
  "--no-maglev",
];

type Variable = { name: string; value: string } | { name: string; valueFrom: { fieldRef: { fieldPath: string } } };

interface Container extends Record<"resources" | "readinessProbe" | "livenessProbe", object> {
  command: string[];
  env: Variable[];
}

/** All of the container that the keeper's code depends on. It needs no root, no capability and no writable file. */
export function containerOf(keeper: string): Container {
  const fromPod = (name: string, fieldPath: string): Variable => ({ name, valueFrom: { fieldRef: { fieldPath } } });
  return {
    command: ["node", ...NODE_FLAGS, "--eval", `require("${BUNDLE.directory}/${BUNDLE.key}").main()`],
    env: [
      { name: "BERTH_KEEPER", value: keeper },
      fromPod("POD_NAME", "metadata.name"),
      fromPod("POD_NAMESPACE", "metadata.namespace"),
      { name: "MALLOC_ARENA_MAX", value: "1" },
    ],
    resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: HEALTH_PORT }, periodSeconds: 2, timeoutSeconds: 5 },
    livenessProbe: { httpGet: { path: "/live", port: HEALTH_PORT }, periodSeconds: 30, timeoutSeconds: 10 },
  };
}
