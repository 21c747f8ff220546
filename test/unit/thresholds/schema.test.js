import assert from "node:assert/strict";
import * as fc from "fast-check";
import { aksKubeletConfig } from "../../../features/thresholds/aks-setting.ts";
import { evictionSchema } from "../../../features/thresholds/schema.ts";
import { FIELDS } from "../../../features/thresholds/contract/signals.ts";

const mistakes = (settings) =>
  evictionSchema
    .safeParse(settings)
    .error?.issues.map(({ message }) => message)
    .join("\n");
const [MEMORY, DISK, INODES] = FIELDS;

describe("a pool's eviction settings", () => {
  const ACCEPTED = [
    [MEMORY, ["100Mi", "102400Ki", "500Mi", "1Gi", "0.5Gi", "0.2Gi", "2%", "7.5%", "10%", "99%"]],
    [DISK, ["1Gi", "10%", "15%"]],
    [INODES, ["100000", "10", "1", "5%"]],
  ];
  for (const [field, values] of ACCEPTED) {
    it(`takes ${values.join(", ")} for ${field}`, () => {
      for (const value of values) assert.deepEqual(evictionSchema.parse({ [field]: value }), { [field]: value });
    });
  }

  it("gives an unquoted inode count to the kubelet as text, which is all that it can decode", () => {
    assert.deepEqual(evictionSchema.parse({ [INODES]: 100000 }), { [INODES]: "100000" });
  });

  // Whatever the kubelet makes of these, nobody means that.
  const NEAR_MISSES = [
    [MEMORY, "5 %", "5%"],
    [MEMORY, "5%%", "5%"],
    [DISK, "10%%", "10%"],
    [MEMORY, "+5%", "5%"],
    [MEMORY, "-5%", "5%"],
    [MEMORY, "1e1%", "10%"],
    [MEMORY, "7,5%", "7.5%"],
    [MEMORY, "100%", "2%"],
    [DISK, "100.0%", "10%"],
    [DISK, "101%", "10%"],
    [MEMORY, "500m", "500Mi"],
    [MEMORY, "500M", "500Mi"],
    [MEMORY, "500MB", "500Mi"],
    [MEMORY, "100MB", "100Mi"],
    [MEMORY, "100MiB", "100Mi"],
    [MEMORY, "500mi", "500Mi"],
    [MEMORY, "1G", "1Gi"],
    [MEMORY, "1GB", "1Gi"],
    [MEMORY, "1 Gi", "1Gi"],
    [MEMORY, "-1Gi", "1Gi"],
    [MEMORY, "1e9", "954Mi"],
    [MEMORY, "10", "10%"],
    [MEMORY, "0.1", "10%"],
    [MEMORY, 500, "500Mi"],
    [MEMORY, "memory.available<500Mi", "500Mi"],
    [DISK, "2G", "2Gi"],
    [DISK, "1Ti", "1024Gi"],
    [INODES, "100Mi", "5%"],
    [INODES, "0.1", "10%"],
    [INODES, "100k", "100000"],
    [INODES, "100K", "100000"],
    [INODES, "100,000", "100000"],
  ];
  for (const [field, typed, meant] of NEAR_MISSES) {
    it(`refuses ${JSON.stringify(typed)} for ${field}, and suggests ${meant}`, () => {
      assert.equal(/did you mean (\S+)\?$/.exec(mistakes({ [field]: typed }))?.[1], meant);
    });
  }

  const REFUSED = [
    [DISK, "0%", /disables the threshold/],
    [DISK, "100%", /disables the threshold/],
    [DISK, "100.0%", /evicts every pod/],
    [DISK, "0.0%", /below the minimum, 10%/],
    [DISK, "3%", /below the minimum, 10%/],
    [DISK, "9.9%", /below the minimum, 10%/],
    [MEMORY, "1.9%", /below the minimum, 2%/],
    [INODES, "4%", /below the minimum, 5%/],
    [MEMORY, "99Mi", /below the minimum, 100Mi/],
    [MEMORY, "10Mi", /below the minimum, 100Mi/],
    [MEMORY, "1Mi", /below the minimum, 100Mi/],
    [MEMORY, ".5%", /not "\.5%"$/],
    [MEMORY, "NaN%", /not "NaN%"$/],
    [MEMORY, "500m", /would read 0\.5 bytes/],
    [INODES, "100Mi", /would read 104,857,600 inodes/],
    [MEMORY, "0", /must be a size/],
    [DISK, "0Mi", /must be above zero/],
    [INODES, 0, /must be above zero/],
    [INODES, "99999999999999999999", /more than any node has/],
    [MEMORY, "", /is empty/],
    [MEMORY, null, /is empty/],
    [MEMORY, ["5%"], /must be one value, not a list/],
    ["MemoryAvailable", "5%", /did you mean "memoryAvailable"/],
    ["nodefs.inodesFree", "5%", /did you mean "nodeFsInodesFree"/],
    ["eviction-hard", "nodefs.available<1%", /unknown key "eviction-hard"/],
  ];
  for (const [field, typed, reason] of REFUSED) {
    it(`refuses ${field}: ${JSON.stringify(typed)} and says why`, () =>
      assert.match(mistakes({ [field]: typed }), reason));
  }

  it("refuses the kubelet's flag syntax in place of the map", () => {
    assert.match(mistakes("memory.available<10Mi,imagefs.available<1%"), /must be a map/);
  });

  it("lets nothing through that means something to a shell, and suggests only what it would take", async () => {
    const piece = fc.constantFrom(..."0 1 5 10 500 . , % e - + < $ ' Mi Gi m k B".split(" "), " ", "\n");
    const typed = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
    const property = fc.property(fc.constantFrom(...FIELDS), typed, (field, value) => {
      const { data } = evictionSchema.safeParse({ [field]: value });
      if (data) return assert.match(data[field], /^\d+(\.\d+)?(%|[KMG]i|)$/);
      const meant = /did you mean (\S+)\?$/.exec(mistakes({ [field]: value }))?.[1];
      if (meant) assert.equal(mistakes({ [field]: meant }), undefined);
    });
    await fc.assert(property, { seed: 7, numRuns: 2000 });
  });
});

describe("the helper for programs that make AKS agent pools", () => {
  it("gives the kubeletConfig that the service takes", () => {
    assert.deepEqual(aksKubeletConfig({ memoryAvailable: "750Mi", nodeFsInodesFree: 100000 }), {
      hardEvictionThreshold: { memoryAvailable: "750Mi", nodeFsInodesFree: "100000" },
    });
  });

  it("checks the values, which the service may not", () => {
    assert.throws(
      () => aksKubeletConfig({ memoryAvailable: "500m" }),
      /eviction\.memoryAvailable: .*did you mean 500Mi/,
    );
  });
});
