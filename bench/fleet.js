import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { manyNodes, startBareCluster } from "../test/support/cluster.js";
import { newStack } from "../test/support/stack.js";

/** What every contender does to every node. */
export const JOB = {
  selector: "kubernetes.io/os=linux",
  labels: { "example.com/tier": "bench" },
  annotations: { "example.com/owner": "platform" },
  taint: { key: "example.com/dedicated", value: "bench", effect: "NoSchedule" },
};

const { taint, ...pool } = JOB;
export const BERTH_JOB = { pools: { all: { ...pool, taints: [taint] } } };

/** One real API server with nodes of about 10 KB. `reset` gives each contender the same start. */
export async function startFleet() {
  const cluster = await startBareCluster({ audit: false });
  await cluster.plane.etcd.save();

  return {
    ...cluster,

    async reset(nodes) {
      await cluster.plane.etcd.restore((key) => !/^\/registry\/(minions|pods)\//.test(key));
      await cluster.addNodes(typeof nodes === "number" ? manyNodes(nodes) : nodes);
    },

    /** One collection of the server's garbage can double a short run, and would fall on some contenders by chance. */
    collectGarbage: async () => (await cluster.plane.api.stream("/debug/pprof/heap?gc=1")).dump(),

    async assertJobDone(size) {
      const nodes = await cluster.list("/api/v1/nodes");
      assert.equal(nodes.length, size);
      for (const { metadata, spec } of nodes) {
        assert.partialDeepStrictEqual(metadata, { labels: JOB.labels, annotations: JOB.annotations });
        assert.deepEqual(spec.taints, [JOB.taint]);
      }
    },

    /** A stack as a user has it: without the settings that make the tests quick. */
    async stack(config, options) {
      const stack = await newStack(cluster, config, { hasPassphrase: true, ...options });
      delete stack.env.GOGC;
      delete stack.env.NODE_COMPILE_CACHE;
      return stack;
    },

    /** Another Pulumi program, which gets nothing of berth's project settings. */
    async peerStack(file) {
      const stack = await this.stack(
        {},
        { program: file ? await readFile(new URL(file, import.meta.url), "utf8") : 'import "@pulumi/pulumi";' },
      );
      await writeFile(
        join(stack.directory, "Pulumi.yaml"),
        "name: berth\nmain: index.ts\nruntime: { name: nodejs, options: { typescript: false } }\n",
      );
      return stack;
    },
  };
}
