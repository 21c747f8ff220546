import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { stringify } from "yaml";
import type { Flags } from "../cluster/daemon.ts";

export function splice(a: Duplex, b: Duplex): void {
  pipeline(a, b, a, () => b.destroy());
}

/**
 * Carries an API server's calls to kubelets over Unix sockets. It refuses to call a kubelet on loopback, and this way
 * nodes get other addresses with no change to the machine's network. Nothing is ever sent to those addresses.
 */
export class KubeletTunnel {
  /** For the API server that is to use this tunnel. */
  readonly apiServerFlags: Flags;
  readonly #socketOf = new Map<string, string>();
  readonly #server = createServer().unref();

  static async start(directory: string): Promise<KubeletTunnel> {
    const tunnel = new KubeletTunnel(directory);
    await once(tunnel.#server, "listening");
    return tunnel;
  }

  private constructor(directory: string) {
    const [udsName, file] = [join(directory, "kubelets.sock"), join(directory, "egress.yaml")];
    const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } };
    const header = { apiVersion: "apiserver.k8s.io/v1beta1", kind: "EgressSelectorConfiguration" };
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(file, stringify({ ...header, egressSelections: [{ name: "cluster", connection }] }));
    this.apiServerFlags = { "egress-selector-config-file": file, "kubelet-preferred-address-types": "InternalIP" };

    this.#server.listen(udsName).on("connect", ({ url = "" }, client: Duplex) => {
      const path = this.#socketOf.get(url.replace(/:\d+$/, ""));
      if (path === undefined) return void client.end("HTTP/1.1 502 No such node\r\n\r\n");
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(client, connect(path));
    });
  }

  /** Gives a new node address, from a range reserved for examples, that leads to the kubelet behind this socket. */
  addressFor(socket: string): string {
    const address = `198.51.100.${this.#socketOf.size + 1}`;
    this.#socketOf.set(address, socket);
    return address;
  }

  stop(): void {
    this.#server.close();
  }
}
