import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse } from "yaml";
import { editsFor, RECEIPT, restoredBy } from "../../../programs/kubelet-editor/edits.ts";
import { placeFor } from "../../../programs/kubelet-editor/layout.ts";
import { KUBELET_DEFAULTS } from "../../../features/thresholds/contract/signals.ts";

const CONFIG = "/var/lib/kubelet/config.yaml";
const HEADER = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const KUBELET = ["/usr/bin/kubelet", `--config=${CONFIG}`];
const WITH_DROP_INS = [...KUBELET, "--config-dir", "/conf.d"];
const DROP_IN = "/conf.d/99-berth-eviction.conf";
const MEMORY = { "memory.available": "750Mi" };

/** A host's files in memory. `set` does what berth's program does, with the kubelet in step with the main file. */
function hostWith(initial, argv = KUBELET, kubeletMinor = 34) {
  const texts = new Map(Object.entries(initial));
  const files = {
    read: (path) => texts.get(path),
    list: (folder) =>
      [...texts.keys()].filter((path) => path.startsWith(`${folder}/`)).map((path) => path.slice(folder.length + 1)),
    resolve: (path) => path,
  };
  const config = (path = CONFIG) => parse(texts.get(path), { version: "1.1" });

  function set(wanted, inEffect = config().evictionHard ?? KUBELET_DEFAULTS) {
    const order = { wanted, inEffect, kubeletMinor };
    const edits = editsFor(order, Object.keys(wanted).length > 0 ? placeFor(argv, order, files) : undefined, files);
    for (const [path, text] of edits) text === undefined ? texts.delete(path) : texts.set(path, text);
    return edits;
  }
  const edit = (from, to) => texts.set(CONFIG, texts.get(CONFIG).replace(from, to));
  const restoredByRemoval = () => restoredBy(editsFor({ wanted: {} }, undefined, files), {}, argv, files);
  return { texts, config, set, edit, restoredByRemoval };
}

describe("a host's kubelet config", () => {
  it("keeps the other four defaults, which one signal alone would switch off", () => {
    const host = hostWith({ [CONFIG]: HEADER });
    host.set(MEMORY);
    assert.deepEqual(host.config().evictionHard, { ...KUBELET_DEFAULTS, ...MEMORY });
  });

  it("restates what is in effect, not what berth takes the defaults to be", () => {
    const host = hostWith({ [CONFIG]: `${HEADER}evictionHard: null\n` });
    host.set(MEMORY, { "memory.available": "100Mi", "pid.available": "2000" });
    assert.deepEqual(host.config().evictionHard, { ...MEMORY, "pid.available": "2000" });
  });

  it("leaves signals off that the file has switched off", () => {
    const host = hostWith({ [CONFIG]: `${HEADER}evictionHard:\n  nodefs.available: 20%\n` });
    host.set(MEMORY);
    assert.deepEqual(host.config().evictionHard, { "nodefs.available": "20%", ...MEMORY });
  });

  it("keeps comments, and values that another YAML version would read differently", () => {
    const text = `# ours\n${HEADER}clusterDNS:\n- 10.96.0.10\nfailSwapOn: no # swap is fine\nmaxPods: 0110\nresolvConf: ""\n`;
    const host = hostWith({ [CONFIG]: text });
    host.set(MEMORY);
    assert.equal(host.texts.get(CONFIG).slice(0, text.length), text);
  });

  it("stays JSON if it is JSON", () => {
    const config = { kind: "KubeletConfiguration", maxPods: 58, evictionHard: { "nodefs.available": "10%" } };
    const host = hostWith({ [CONFIG]: JSON.stringify(config, undefined, 4) });
    host.set({ "nodefs.inodesFree": "100000" });
    const evictionHard = { ...config.evictionHard, "nodefs.inodesFree": "100000" };
    assert.deepEqual(JSON.parse(host.texts.get(CONFIG)), { ...config, evictionHard });
  });

  it("gives a signal its old value back when only that one is dropped", () => {
    const host = hostWith({ [CONFIG]: HEADER });
    host.set({ ...MEMORY, "nodefs.available": "15%" });
    host.set({ "nodefs.available": "15%" });
    assert.deepEqual(host.config().evictionHard, { ...KUBELET_DEFAULTS, "nodefs.available": "15%" });
  });

  it("loses only berth's part when somebody has changed something else since", () => {
    const host = hostWith({ [CONFIG]: HEADER });
    host.set(MEMORY);
    host.edit(/$/, "maxPods: 77\n");
    host.set({});
    assert.deepEqual([...host.texts], [[CONFIG, `${HEADER}maxPods: 77\n`]]);
  });

  it("keeps all signals on when somebody has changed one of them since", () => {
    const host = hostWith({ [CONFIG]: HEADER });
    host.set({ ...MEMORY, "nodefs.available": "12%" });
    host.edit("750Mi", "1Gi");
    host.set({});
    assert.deepEqual(host.config().evictionHard, { ...KUBELET_DEFAULTS, "memory.available": "1Gi" });
  });

  it("comes back as it was before berth after drift has been fixed", () => {
    const text = `${HEADER}maxPods:    9\n`;
    const host = hostWith({ [CONFIG]: text });
    host.set(MEMORY);
    host.edit("750Mi", "1Gi");
    host.set(MEMORY);
    host.set({ "nodefs.available": "15%" });
    assert.equal(host.config().evictionHard["memory.available"], "100Mi");
    host.set({});
    assert.equal(host.texts.get(CONFIG), text);
  });

  it("is restored to the file that an upgrade wrote, not to the one before", () => {
    const host = hostWith({ [CONFIG]: HEADER });
    const upgraded = `${HEADER}newSetting:   true\n`;
    host.set(MEMORY);
    host.texts.set(CONFIG, upgraded);
    host.set(MEMORY);
    assert.deepEqual(host.config().evictionHard, { ...KUBELET_DEFAULTS, ...MEMORY });
    host.set({});
    assert.equal(host.texts.get(CONFIG), upgraded);
  });

  it("has the wanted signals after any series of changes, needs no second write, and comes back byte for byte", async () => {
    const value = fc.constantFrom("12%", "1Gi", "100000");
    const signals = fc.record(
      { "memory.available": value, "nodefs.available": value, "nodefs.inodesFree": value },
      { requiredKeys: [], noNullPrototype: true },
    );
    const original = fc.constantFrom(
      HEADER.trimEnd(),
      `---\r\n${HEADER.replaceAll("\n", "\r\n")}maxPods:    9\r\n`,
      `${HEADER}evictionHard: {}\n`,
      `${HEADER}evictionHard: {memory.available: '1Gi',  pid.available: "10%"}\n\n\n# end`,
      '{"kind":"KubeletConfiguration"}',
    );
    const property = fc.property(original, fc.array(signals, { maxLength: 4 }), (text, series) => {
      const host = hostWith({ [CONFIG]: text });
      const before = host.config().evictionHard ?? KUBELET_DEFAULTS;
      for (const wanted of series) {
        host.set(wanted);
        assert.deepEqual(host.config().evictionHard ?? KUBELET_DEFAULTS, { ...before, ...wanted });
        assert.equal(host.set(wanted).size, 0);
      }
      host.set({});
      assert.deepEqual([...host.texts], [[CONFIG, text]]);
    });
    await fc.assert(property, { seed: 7, numRuns: 150 });
  });
});

describe("a host's layout", () => {
  const theirs = `${HEADER}evictionHard: { memory.available: 200Mi }\n`;

  it("gets a drop-in with berth's signals alone where the kubelet reads drop-ins", () => {
    const host = hostWith(
      { [CONFIG]: HEADER, "/conf.d/40-theirs.conf": theirs, "/conf.d/zz.conf.bak": theirs },
      WITH_DROP_INS,
    );
    assert.deepEqual([...host.set(MEMORY).keys()], [RECEIPT, DROP_IN]);
    assert.deepEqual(host.config(DROP_IN), { ...parse(HEADER), evictionHard: MEMORY });
    host.set({});
    assert.equal(host.texts.has(DROP_IN), false);
  });

  it("tells which values a removal brings back, from the main file or from an earlier drop-in", () => {
    for (const [files, argv, restored] of [
      [{ [CONFIG]: HEADER }, KUBELET, {}],
      [{ [CONFIG]: theirs }, KUBELET, { "memory.available": "200Mi" }],
      [
        { [CONFIG]: `${HEADER}evictionSoft: &a { memory.available: 1Gi }\nevictionHard: *a\n` },
        WITH_DROP_INS,
        { "memory.available": "1Gi" },
      ],
      [{ [CONFIG]: HEADER, "/conf.d/40-theirs.conf": theirs }, WITH_DROP_INS, { "memory.available": "200Mi" }],
    ]) {
      const host = hostWith(files, argv);
      host.set(MEMORY);
      assert.deepEqual(host.restoredByRemoval(), restored);
    }
  });

  it("gets none before 1.30, when drop-ins did not merge reliably", () => {
    assert.deepEqual(
      [
        ...hostWith({ [CONFIG]: HEADER }, WITH_DROP_INS, 29)
          .set(MEMORY)
          .keys(),
      ],
      [RECEIPT, CONFIG],
    );
  });

  for (const [what, argv, files, reason] of [
    [
      "a flag that replaces the whole map",
      [...KUBELET, "--eviction-hard=nodefs.available<5%"],
      {},
      /--eviction-hard flag/,
    ],
    ["that flag in its other spelling", [...KUBELET, "--eviction_hard", ""], {}, /--eviction-hard flag/],
    ["no config file", ["kubelet", "--config-dir=/conf.d"], {}, /without a --config file/],
    ["a relative path", ["kubelet", "--config=config.yaml"], {}, /relative path/],
    ["a wrapper", ["/usr/bin/docker", "run", "kubelet"], {}, /runs docker/],
    ["a config file that has gone", ["kubelet", "--config=/gone"], {}, /\/gone does not exist/],
    [
      "a later drop-in with the same signal",
      WITH_DROP_INS,
      { "/conf.d/site/a.conf": theirs },
      /a\.conf would override/,
    ],
    ["another kind of file", KUBELET, { [CONFIG]: "kind: Config\n" }, /not a KubeletConfiguration/],
    ["a file that does not parse", KUBELET, { [CONFIG]: `${HEADER}kind: twice\n` }, /syntax error at line 3$/],
    ["flag syntax in the file", KUBELET, { [CONFIG]: `${HEADER}evictionHard: nodefs.available<1%\n` }, /not a map/],
    [
      "a map that the soft thresholds share",
      KUBELET,
      { [CONFIG]: `${HEADER}evictionHard: &a {}\nevictionSoft: *a\n` },
      /anchors/,
    ],
  ]) {
    it(`is refused with ${what}`, () => {
      assert.throws(() => hostWith({ [CONFIG]: HEADER, ...files }, argv).set(MEMORY, KUBELET_DEFAULTS), reason);
    });
  }
});
