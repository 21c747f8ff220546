import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { projectIn } from "../../../components/project.ts";
import { parseConfig } from "../../../planner/config.ts";
import { readSettings } from "../../../stacks/stack-settings.ts";
import { asPulumiReads } from "../../support/stack-file.js";

const config = (settings) => parseConfig(settings, { context: "test" });
const pool = (fields) => config({ pools: { p: { selector: "a", ...fields } } }).pools[0];

describe("the config", () => {
  it("takes booleans as people write them", () => {
    const compute = (value) => pool({ compute: value }).labels["hpe.com/compute"];
    assert.deepEqual([true, "True", "yes", " ON ", false, "FALSE", "no"].map(compute), [
      ...Array(4).fill("true"),
      ...Array(3).fill("false"),
    ]);
    assert.equal(config({ odf: "No" }).odf.use, "off");
  });

  it("takes a taint as a string, in fields, alone, and with its effect in any case", () => {
    for (const taints of [
      "a=b:NoSchedule",
      [" a = b : noschedule "],
      [{ "a=b": "NoSchedule" }],
      { key: "a", value: "b", effect: "NOSCHEDULE" },
    ]) {
      assert.deepEqual(pool({ taints }).taints, [{ key: "a", value: "b", effect: "NoSchedule" }]);
    }
    assert.deepEqual(pool({ taints: { key: "a", value: true, effect: "NoExecute" } }).taints[0].value, "true");
  });

  it("reads a toleration with no value as Exists", () => {
    assert.deepEqual(
      config({ odf: { tolerations: ["a:NoSchedule", "a=b:NoExecute", { operator: "exists" }] } }).odf.tolerations,
      [
        { key: "a", operator: "Exists", effect: "NoSchedule" },
        { key: "a", operator: "Equal", value: "b", effect: "NoExecute" },
        { operator: "Exists" },
      ],
    );
  });

  it("takes a key that is left empty as absent, and an empty label value as one", () => {
    assert.deepEqual(
      pool({ taints: "", remove: null, odf: "", labels: { a: null, b: "" } }),
      pool({ labels: { a: "", b: "" } }),
    );
    assert.deepEqual(config({ pools: "", odf: "", nodeservice: "" }), config({}));
  });

  it("gives a selector string and a label map the same meaning", () => {
    assert.deepEqual(pool({ selector: { a: "b", c: true } }).match, pool({ selector: " a=b , c==true" }).match);
  });

  it("removes a taint by key, by key and effect, or pasted whole", () => {
    const removed = (taints) => pool({ remove: { taints } }).remove.taints.map(({ effect }) => effect);
    assert.deepEqual(removed("a"), ["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    assert.deepEqual(removed(["a:noexecute", "b=c:NoSchedule"]), ["NoExecute", "NoSchedule"]);
  });

  it("writes none in lower case, as HPE's charts need it", () => {
    assert.equal(pool({ exclusivecluster: "None" }).labels["hpe.com/exclusivecluster"], "none");
  });

  it("reads a timeout", () => {
    assert.deepEqual(
      ["90s", "1h30m", " 2M"].map((timeout) => config({ odf: { timeout } }).odf.timeout),
      [90_000, 5_400_000, 120_000],
    );
  });

  const POOL_MISTAKES = [
    [{ labels: { version: 1.1 } }, /p\.labels\.version: YAML read this as the number 1\.1.*quote it/],
    [
      { annotations: { since: "2026-01-15 00:00:00 +0000 UTC" } },
      /p\.annotations\.since: YAML read this as a date.*quote it/,
    ],
    [{ annotations: { "hpe.com/createdpvs": false } }, /createdpvs"\]: YAML read this as a boolean.*quote it/],
    [{ rack: 8 }, /p\.rack: .*quote it/],
    [{ taint: [] }, /p: unknown key "taint"; did you mean "taints"\?/],
    [{ MayBeEmpty: true }, /did you mean "mayBeEmpty"/],
    [{ exclude: [] }, /p: unknown key "exclude"; the keys here are selector, nodes, except, /],
    [{ selector: "" }, /p: needs a selector that is not empty/],
    [{ selector: " " }, /p\.selector: is empty/],
    [{ selector: {} }, /p\.selector: is empty/],
    [{ selector: "a in b" }, /p\.selector: "a in b" is not a selector/],
    [{ selector: "a=b c" }, /p\.selector: "a=b c" is not a selector/],
    [{ selector: "a:b" }, /p\.selector: "a:b" is not a valid key/],
    [{ nodes: ["n"] }, /p: has both selector and nodes/],
    [{ selector: undefined, nodes: [] }, /p: lists no nodes/],
    [{ selector: undefined, nodes: "a, b" }, /p\.nodes\[0\]: "a, b" is not a valid name/],
    [{ compute: "maybe" }, /p\.compute: must be true or false, not "maybe"/],
    [{ labels: ["a=b"] }, /p\.labels: must be a map, not a list/],
    [{ labels: { "a/b/c": "" } }, /p\.labels\["a\/b\/c"\]: "a\/b\/c" is not a valid key/],
    [{ labels: { a: "two words" } }, /p\.labels\.a: "two words" is not a valid value/],
    [{ labels: { a: "1", "a ": "2" } }, /p\.labels: has the key "a" twice/],
    [{ annotations: { "hpe.com/hddlist": "" } }, /is measured by the nodeservice/],
    [{ remove: { annotations: "berth/ledger" } }, /is reserved for berth's own records/],
    [{ taints: "a=b" }, /p\.taints\[0\]: "a=b" is not a taint: write key=value:Effect/],
    [{ taints: "a:NoSchedule-" }, /list its key under remove\.taints/],
    [{ taints: "a:Never" }, /p\.taints\[0\]\.effect: must be one of NoSchedule, PreferNoSchedule, NoExecute/],
    [{ taints: "node.kubernetes.io/unschedulable:NoSchedule" }, /added and removed by Kubernetes itself/],
    [{ taints: ["a=1:NoSchedule", "a=2:NoSchedule"] }, /p: sets a:NoSchedule twice/],
    [{ compute: true, labels: { "hpe.com/compute": "false" } }, /p: sets hpe.com\/compute twice/],
    [{ usenode: true, remove: { labels: "hpe.com/usenode" } }, /p: both has and removes hpe.com\/usenode/],
    [{ rack: "a", rackFromLabel: "b" }, /p: has both rack and rackFromLabel/],
    [{ selector: undefined, nodes: "a", except: "a" }, /p: has both nodes and except/],
    [{ keepOff: "fluentd" }, /p\.keepOff: "fluentd" is neither an add-on nor a DaemonSet's namespace\/name/],
    [{ keep: ["storage", "dsn"], taints: "bad" }, /2 mistakes[^]*p\.keep: "dsn" is neither an add-on/],
    [{ keep: "loging" }, /did you mean "logging"/],
    [{ keep: "odf" }, /ODF has a key of its own/],
    [{ keep: "a/b/c" }, /p\.keep\[0\]: "a\/b\/c" is not a DaemonSet/],
    [{ keep: "dns", keepOff: "dns" }, /has dns under both keep and keepOff/],
    [{ odf: "all" }, /p\.odf: must be one of mount, host, none/],
  ];
  for (const [fields, message] of POOL_MISTAKES) {
    it(`refuses a pool with ${JSON.stringify(fields)}`, () => assert.throws(() => pool(fields), message));
  }

  const MISTAKES = [
    [{ pool: {} }, /berth: unknown key "pool"; did you mean "pools"\?/],
    [JSON.parse('{ "pools": { "__proto__": {} } }'), /berth:pools: "__proto__" is not a valid name/],
    [{ pools: [] }, /berth:pools: must be a map, not a list/],
    [{ pools: { p: "" } }, /berth:pools\.p: must be a map/],
    [{ allow: "reboot" }, /berth:allow\[0\]: must be one of evictions, reboots/],
    [{ odf: { timeout: 15 } }, /berth:odf\.timeout: must be a time with its unit/],
    [{ odf: { tolerations: { key: "a", tolerationSeconds: 5 } } }, /tolerationSeconds needs effect NoExecute/],
    [{ owner: "a#b" }, /berth:owner: may have/],
    [{ smokeTests: { a: " " } }, /berth:smokeTests\.a: is empty/],
  ];
  for (const [settings, message] of MISTAKES) {
    it(`refuses ${JSON.stringify(settings)}`, () => assert.throws(() => config(settings), message));
  }

  it("refuses more than 200 pools without going through them", () => {
    const pools = Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`p${index}`, {}]));
    assert.throws(() => config({ pools }), /1 mistake:\n.*has 201 pools, and the limit is 200/);
  });

  it("reports all mistakes together, the missing cluster among them", () => {
    assert.throws(
      () => parseConfig({ pols: {}, pools: { p: { compute: 2 } } }, {}),
      /4 mistakes:\n {2}kubernetes:context: is missing/,
    );
  });

  it("says that a pool lacks its selector whatever else is wrong with it", () => {
    for (const fields of [
      { rack: " " },
      { rack: "2026-01-15 00:00:00 +0000 UTC" },
      { taints: "a" },
      { labels: { a: 1 } },
    ]) {
      assert.throws(() => pool({ selector: undefined, ...fields }), /2 mistakes:\n.*\n.*needs a selector/);
    }
  });

  it("of each example stack is valid", () => {
    for (const name of ["dev", "staging", "prod"]) {
      const handed = asPulumiReads(readFileSync(`Pulumi.${name}.yaml`, "utf8"), "berth");
      const { settings } = readSettings(projectIn("."), name, handed, { isBerthsProgram: true });
      assert.ok(config(settings).pools.length > 0);
    }
  });
});
