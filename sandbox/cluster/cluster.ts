import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { Kubelet, type ContainerRunner } from "../stand-ins/kubelet.ts";
import { OdfOperators, type OdfOptions } from "../stand-ins/odf/operators.ts";
import { RUNNERS } from "../stand-ins/runners.ts";
import type { ControlPlane } from "./control-plane.ts";
import { DEFAULT_NODES, nodeObject, type NodeSpec } from "./nodes.ts";
import { settle } from "./settle.ts";

export interface Contents {
  nodes?: NodeSpec[];
  odf?: OdfOptions;
  runners?: ContainerRunner[];
}

// The API server keeps these up to date by itself.
const SELF_MAINTAINED = /^\/registry\/(leases\/kube-system|masterleases|ranges|apiregistration\.k8s\.io|flowschemas)\//;
// What a controller may still make before it has heard of the wipe.
const STRAGGLERS = /^\/registry\/(pods|replicasets|controllerrevisions)\//;

export async function addNodes({ api }: ControlPlane, nodes: NodeSpec[]): Promise<void> {
  await pMap(nodes, (node) => api.create("/api/v1/nodes", nodeObject(node)), { concurrency: 16 });
}

/** A control plane with its controllers, nodes and stand-ins. */
export class Cluster {
  readonly plane: ControlPlane;
  kubelet?: Kubelet;
  odf?: OdfOperators;

  private constructor(plane: ControlPlane) {
    this.plane = plane;
  }

  static async on(plane: ControlPlane): Promise<Cluster> {
    await plane.startControllers();
    await plane.etcd.save();
    return new Cluster(plane);
  }

  /** Throws away all that was done to the cluster, and fills it anew. */
  async reset({ nodes = DEFAULT_NODES, odf, runners = RUNNERS }: Contents = {}): Promise<void> {
    await this.stopStandIns();
    let wiped = await this.plane.etcd.restore((key) => SELF_MAINTAINED.test(key));
    while (wiped) {
      await sleep(100);
      wiped = await this.plane.etcd.restore((key) => !STRAGGLERS.test(key));
    }

    await addNodes(this.plane, nodes);
    this.kubelet = new Kubelet(this.plane, runners);
    await this.kubelet.start();
    await (odf ? this.installOdf(odf) : this.settled());
  }

  async installOdf(options: OdfOptions): Promise<void> {
    if (this.odf) throw new Error("ODF is installed already");
    this.odf = await OdfOperators.install(this.plane.api, options);
    await this.settled();
  }

  settled(): Promise<void> {
    return settle(this.plane, () => this.odf?.catchUp());
  }

  async stopStandIns(): Promise<void> {
    await this.odf?.stop();
    this.odf = undefined;
    await this.kubelet?.stop();
  }
}
