import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import type { Surroundings } from "../../programs/agent/main.ts";
import type { ControlPlane } from "../cluster/control-plane.ts";
import type { V1Node, V1Pod } from "../cluster/kinds.ts";
import { type FixtureDisk, fixtureDisks, fixtureMachine } from "./fixture-disks.ts";
import type { ContainerRunner } from "./kubelet.ts";

type Start = (surroundings: Surroundings) => Promise<void>;

const loaded = new Map<string, Start>();

function load(code: string): Start {
  const known = loaded.get(code);
  if (known) return known;
  const module = { exports: {} as { start: Start } };
  const run = compileFunction(code, ["module", "exports", "require"]) as (...values: unknown[]) => void;
  run(module, module.exports, createRequire(import.meta.url));
  loaded.set(code, module.exports.start);
  return module.exports.start;
}

/** The token that a kubelet would mount: bound to the pod, and so to its node. */
export async function tokenOf({ api }: ControlPlane, { metadata, spec }: V1Pod): Promise<string> {
  const account = `/api/v1/namespaces/${metadata?.namespace ?? ""}/serviceaccounts/${spec?.serviceAccountName ?? ""}`;
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: metadata?.name, uid: metadata?.uid };
  const request = { spec: { boundObjectRef, expirationSeconds: 365 * 24 * 3600 } };
  return (await api.create<{ status: { token: string } }>(`${account}/token`, request)).status.token;
}

export interface AgentRunnerOptions {
  disksOf?: (nodeName: string) => FixtureDisk[];
  scanEveryMs?: number;
}

/** Runs the real agent in this process: the code from the pod's ConfigMap, with the pod's token, on fixture disks. */
export function agentRunner({ disksOf = fixtureDisks, scanEveryMs }: AgentRunnerOptions = {}): ContainerRunner {
  return {
    handles: ({ spec }) => spec?.serviceAccountName === "berth-nodeservice",

    async run(pod, { plane, signal, report }) {
      report({ is: "starting" });
      const { nodeName = "", volumes = [], containers = [] } = pod.spec ?? {};
      const configMaps = `/api/v1/namespaces/${pod.metadata?.namespace ?? ""}/configmaps`;
      const [{ data }, node, token] = await Promise.all([
        plane.api.get<{ data: Record<string, string> }>(`${configMaps}/${volumes[0]?.configMap?.name ?? ""}`),
        plane.api.get<V1Node>(`/api/v1/nodes/${nodeName}`),
        tokenOf(plane, pod),
      ]);
      const variables = (containers[0]?.env ?? []).map(({ name, value }) => [name, value ?? nodeName] as const);
      if (signal.aborted) return;
      setMaxListeners(0, signal);
      await load(Object.values(data).join(""))({
        env: Object.fromEntries(variables),
        credentials: { server: plane.server, ca: readFileSync(plane.certificateFile, "utf8"), token: () => token },
        machine: fixtureMachine(nodeName, node.status?.nodeInfo?.bootID ?? "", () => disksOf(nodeName)),
        signal,
        scanEveryMs,
        log: () => undefined,
        onReady: (isReady) => report({ is: isReady ? "ready" : "starting" }),
      });
    },
  };
}
