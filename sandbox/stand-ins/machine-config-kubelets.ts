import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import type { ControlPlane } from "../cluster/control-plane.ts";
import type { KubeletTunnel } from "../real-node/tunnel.ts";
import type { KubeletSettings } from "./machine-config-render.ts";

const GIBIBYTE = 1024 ** 3;

/** The kubelet uses these only if its config has no `evictionHard` at all. */
const DEFAULTS = {
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
  "imagefs.available": "15%",
  "imagefs.inodesFree": "5%",
};

const USAGE = {
  memory: { availableBytes: 32 * GIBIBYTE },
  fs: { capacityBytes: 120 * GIBIBYTE, availableBytes: 60 * GIBIBYTE, inodes: 8_000_000, inodesFree: 7_000_000 },
};

/**
 * A stand-in for one kubelet's `/configz` and `/stats/summary`, with half its memory and disk free.
 * Gives the part of a Node's status that leads the API server to it.
 */
export async function serveKubelet(
  plane: ControlPlane,
  tunnel: KubeletTunnel,
  settings: () => KubeletSettings | undefined,
  signal: AbortSignal,
): Promise<{ addresses: object[]; daemonEndpoints: object }> {
  const tls = { cert: readFileSync(plane.certificateFile), key: readFileSync(plane.keyFile) };
  const server = createServer(tls, ({ url }, response) => {
    const body = url === "/configz" ? { kubeletconfig: { evictionHard: DEFAULTS, ...settings() } } : { node: USAGE };
    response.writeHead(200, { "content-type": "application/json", connection: "close" }).end(JSON.stringify(body));
  });
  const path = join(plane.directory, `${randomUUID().slice(0, 8)}.sock`);
  await once(server.listen({ path, signal }), "listening");
  const addresses = [{ type: "InternalIP", address: tunnel.addressFor(path) }];
  return { addresses, daemonEndpoints: { kubeletEndpoint: { Port: 10250 } } };
}
