import assert from "node:assert/strict";
import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkout } from "../../sandbox/tools/install.js";
import { useCluster } from "../support/cluster.js";
import { followPage } from "../support/docs.js";
import { copySource, newUser, shell } from "../support/package.js";
import { fails, snapshot, succeeds, taintsOf } from "../support/snapshot.js";

const TSC = join(checkout, "node_modules", "typescript", "bin", "tsc");

// The install from a git URL is the first step of docs.test.js.
describe("the package, from npm pack into an empty folder", () => {
  let cluster, user, original;

  before(async () => {
    cluster = await useCluster();
    original = await snapshot(cluster);
    user = await newUser(cluster);
    await copySource(user);
    await symlink(join(checkout, "node_modules"), join(user.home, "berth", "node_modules"));
  });

  it("installs with no script, and runs init, up and destroy, the nodeservice too", async () => {
    await succeeds(
      shell(
        user,
        `(cd berth && npm pack --pack-destination ..) && rm -r berth
         mkdir nodes && cd nodes && npm install --prefix . --ignore-scripts ../pulumi-berth-*.tgz
         export PATH="$PWD/node_modules/.bin:$PATH"
         berth init && pulumi stack init dev
         pulumi config set berth:nodeservice true
         pulumi up --skip-preview`,
      ),
    );
    assert.equal((await cluster.node("storage-1")).metadata.annotations["hpe.com/status"], "available");
    await succeeds(shell(user, "pulumi destroy --skip-preview"));
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("serves a program of one's own that uses only NodePools", async () => {
    await succeeds(shell(user, "mkdir ../own && cd ../own && mv ../nodes/{node_modules,package.json} ."));
    await followPage(user, "components.md");
    assert.deepEqual(await taintsOf(cluster, "infra-1"), ["infra:NoSchedule"]);

    const report = await succeeds(shell(user, "node_modules/.bin/berth status"));
    assert.match(report, /^infra-1 +infra +infra:NoSchedule +tier=infra$/m);
    await succeeds(shell(user, "pulumi destroy --skip-preview"));
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("has types that take that program, and refuse a wrong setting", async () => {
    const wrong = `import { NodePools } from "pulumi-berth";\nnew NodePools("a", { pools: { a: { odf: "all" } } });\n`;
    await writeFile(join(user.cwd, "wrong.ts"), wrong);
    const flags = "--noEmit --strict --skipLibCheck --module nodenext --types node";
    const { output } = await shell(user, `node "${TSC}" ${flags} index.ts wrong.ts`);
    assert.match(output, /^wrong\.ts\(2,\d+\): error TS2322: Type '"all"' is not assignable[^\n]*$/);
  });

  it("gives the entry for Pulumi.yaml where that lacks it", async () => {
    await fails(
      shell(user, "sed -i '/^plugins:/,$d' Pulumi.yaml && pulumi preview"),
      /Pulumi.yaml does not say where berth's provider is/,
      /- name: berth\n +path: node_modules\/pulumi-berth\/dist\/provider\n/,
    );
  });
});
