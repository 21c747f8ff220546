import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseAllDocuments } from "yaml";
import { projectIn } from "../../../components/project.ts";
import { parseConfig } from "../../../planner/config.ts";
import { refuseDroppedKeys } from "../../../programs/provider/dropped-keys.ts";
import { settingsFrom } from "../../../stacks/settings.ts";
import { checkStackFile } from "../../../stacks/stack-file.ts";
import { asPulumiReads } from "../../support/stack-file.js";

const HEAD = "config:\n  kubernetes:context: east\n";
const POOLS = "{ infra: { selector: a } }";
const GOOD = `${HEAD}  berth:pools: ${POOLS}\n`;

describe("a stack file", () => {
  let root;
  beforeEach(() => (root = mkdtempSync(join(tmpdir(), "berth-stack-file-"))));
  afterEach(() => rmSync(root, { recursive: true }));

  /** `read` is the text that Pulumi has read. */
  function checkFiles(files, read, isBerthsProgram = true) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
    const project = projectIn(root);
    return checkStackFile(project, "org/nodes/dev", asPulumiReads(read, project.name), isBerthsProgram);
  }
  const check = (text, name = "nodes", isBerthsProgram = true) =>
    checkFiles({ "Pulumi.yaml": `name: ${name}`, "Pulumi.dev.yaml": text }, text, isBerthsProgram);

  const REFUSED = {
    "a key outside config": [`${HEAD}berth:pools: ${POOLS}`, /dev\.yaml, line 3: "berth:pools" is outside config/],
    "the context outside config": [`${GOOD}kubernetes:kubeconfig: a`, /"kubernetes:kubeconfig" is outside config/],
    "a key indented with no-break spaces": [`${HEAD}\u00a0\u00a0berth:pools: ${POOLS}`, /is outside config.*spaces/],
    "a near miss of config": [`${HEAD}Config:\n  berth:odf: false`, /"Config" is not .*; write config/],
    "a key under another tool's": [`${HEAD}  aws:tags:\n    berth:odf: false`, /is wrongly indented under aws:tags/],
    "a key under an unknown one": [`${HEAD}settings:\n  berth:odf: false`, /is wrongly indented under settings/],
    "a key under the environment": [`${HEAD}environment:\n  berth:odf: false`, /is wrongly indented under environment/],
    "a key inside a text": [`${HEAD}  berth:smokeTests:\n    a: |\n      ls\n      berth:odf: no`, /berth:odf in its/],
    "a map called berth": [`${HEAD}  berth:\n    pools: ${POOLS}`, /"berth" is not read as a map/],
    "a pool one indent out": [`${HEAD}  berth:pools:\n  infra: { selector: a }`, /line 4: "infra" looks like a pool/],
    "a pool at the margin": [`${GOOD}gpu:\n  nodes: [a]`, /"gpu" looks like a pool/],
    "a merged pool at the margin": [`a: &a { selector: a }\n${GOOD}gpu: { <<: *a }`, /line 5: "gpu" looks like a pool/],
    "a pool's setting under config": [`${GOOD}  taints: a:NoSchedule`, /"taints" looks like a setting of a pool/],
    "a pool's setting at the margin": [`${GOOD}taints: a:NoSchedule`, /"taints" looks like a setting of a pool/],
    "pools under a far miss": [`${HEAD}  kubernetes:pools: ${POOLS}`, /is under kubernetes:pools; if that is right/],
    "a second document": [`${HEAD}---\n${GOOD}`, /line 3: Pulumi reads only the first YAML document/],
    "a pool called __proto__": [`${HEAD}  berth:pools: { __proto__: { selector: a } }`, /"__proto__" is not a valid/],
    ...Object.fromEntries(
      ["breth:pools", "Berth:pools", "bert:pool", "berth.pools", "berth :pools", "pulumi-berth:pools"].map((key) => [
        key,
        [`${HEAD}  ${key}: ${POOLS}`, /is not a key of berth's; write berth:pools/],
      ]),
    ),
  };
  for (const [what, [text, message]] of Object.entries(REFUSED)) {
    it(`is refused with ${what}`, () => {
      for (const project of ["berth", "nodes"]) assert.throws(() => check(text, project), message);
    });
  }

  it("needs the prefix, unless the project is called berth and the key is there once", () => {
    for (const key of ["nodeservice", "nodes:nodeservice"])
      assert.throws(() => check(`${GOOD}  ${key}: true`), /lacks berth's prefix; write berth:nodeservice/);
    assert.equal(check(`${GOOD}  nodeservice: true`, "berth").isSource, true);
    assert.throws(() => check(`${GOOD}  pools: {}`, "berth"), /"pools" is there twice, also as berth:pools/);
  });

  it("may have other tools' keys, shared blocks, an environment and empty documents", () => {
    const others = [
      "  aws:region: x\n  earth:radius: 1\n  gke:pools: { a: { nodes: 3 } }\n  fleet:pools: { a: { selector: b } }",
      "  nodes:image: nginx\n  size: large\n  pulumi:tags: { 'berth:team': a }",
      "description: mine\nenvironment:\n  values: { pulumiConfig: { 'berth:odf': false } }",
      "...\n---\n# nothing\n",
    ];
    for (const text of others) assert.equal(check(GOOD + text).isSource, true);
    const shared = "x-pool: &pool { selector: a }\nx-all: &all\n  berth:pools: { infra: *pool }\n";
    assert.equal(check(`---\n${shared}${HEAD}  <<: *all`).isSource, true);
  });

  it("may have pools under any name for somebody's own program", () => {
    assert.equal(check(`${HEAD}  pools: ${POOLS}\n  ours:pools: ${POOLS}`, "nodes", false).isSource, true);
    assert.equal(check(`${HEAD}  my-berth:pools: ${POOLS}`, "my-berth", false).isSource, true);
  });

  it("is read where Pulumi reads it", () => {
    const slipped = `${HEAD}berth:odf: false`;
    const inFolder = { "Pulumi.yml": "name: nodes\nstackConfigDir: stacks", "stacks/Pulumi.dev.yml": slipped };
    assert.throws(() => checkFiles(inFolder, slipped), /stacks\/Pulumi\.dev\.yml, line 3/);
    const twice = '{\n\t"config": {\n\t\t"berth:odf": false,\n\t\t"berth:odf": true\n\t}\n}';
    const inJson = { "Pulumi.json": '{ "name": "nodes" }', "Pulumi.dev.json": twice };
    assert.throws(() => checkFiles(inJson, twice), /Pulumi\.dev\.json, line 4: this key is there twice/);
  });

  it("is checked whatever its line ends and its encoding", () => {
    const slipped = `${GOOD}gpu:\n  nodes: [a]`;
    for (const [end, encoding] of Object.entries({ "\r\n": "utf16le", "\r": "utf8" })) {
      const saved = Buffer.from(`\uFEFF${slipped.replaceAll("\n", end)}`, encoding);
      const files = { "Pulumi.yaml": "name: nodes", "Pulumi.dev.yaml": saved };
      assert.throws(() => checkFiles(files, slipped), /line 4: "gpu" looks like a pool/);
    }
  });

  it("is refused if Pulumi reads one of another name instead, and taken if Pulumi was told to read it", () => {
    const files = { "Pulumi.yaml": "stackConfigDir: stacks", "Pulumi.dev.yaml": GOOD, "stacks/Pulumi.dev.YML": GOOD };
    assert.throws(() => checkFiles(files, HEAD), /dev\.yaml: Pulumi reads stacks\/Pulumi\.dev\.yaml.*\n.*dev\.YML: /);
    assert.equal(checkFiles(files, GOOD).isSource, false);
  });

  it("is not taken for the source of a config that differs, whose keys are checked all the same", () => {
    const files = { "Pulumi.yaml": "name: nodes", "Pulumi.dev.yaml": GOOD };
    assert.equal(checkFiles(files, HEAD).isSource, false);
    assert.throws(() => checkFiles(files, `${HEAD}  breth:pools: ${POOLS}`), /write berth:pools/);
  });

  it("that berth cannot see has to say outright that a whole key is to be undone", () => {
    const [unseen, had] = [{ __isFileUnseen: true }, { pools: { a: {} }, nodeservice: "true", odf: "false" }];
    const cure = /write berth:pools: \{\} and berth:nodeservice: false\.$/;
    assert.throws(() => refuseDroppedKeys(had, { ...unseen, pools: "" }), cure);
    assert.throws(() => refuseDroppedKeys({ ...unseen, ...had }, {}), cure);
    assert.doesNotThrow(() => refuseDroppedKeys(had, { ...unseen, pools: {}, nodeservice: "false" }));
    assert.doesNotThrow(() => refuseDroppedKeys(had, {}));
  });

  it("is refused where its pools replace those that the last up had from the project", () => {
    const [had, now] = [{ pools: { a: {}, b: {} } }, { pools: { b: {} } }];
    const fromProject = { ...had, __isFileUnseen: true };
    assert.throws(
      () => refuseDroppedKeys(fromProject, now, ["a", "c"]),
      /undo these pools of the last up: a\. To keep/,
    );
    assert.doesNotThrow(() => refuseDroppedKeys(fromProject, now, ["c"]));
    assert.doesNotThrow(() => refuseDroppedKeys(had, now, ["a"]));
  });

  it("is refused where a setting that a pool had has slipped to the right, into a map or a text", () => {
    const edit = (from, to) => () => refuseDroppedKeys({ pools: { p: from } }, { pools: { p: to } });
    const taints = "a:NoSchedule";
    assert.throws(edit({ taints }, { annotations: { taints } }), /Pool p had the setting taints .* under annotations/);
    assert.throws(edit({ taints }, { annotations: { note: `text\n  taints: ${taints}\n` } }), /under annotations/);
    assert.throws(edit({ odf: "host" }, { selector: { odf: "host" } }), /under selector/);
    assert.throws(edit({ rack: "a" }, { labels: { rack: "a" } }), /under labels.*also add rack: "" to the pool/);
    assert.doesNotThrow(edit({ rack: "a" }, { rack: "", labels: { rack: "a" } }));
    assert.doesNotThrow(edit({ rack: "a", labels: { rack: "a" } }, { labels: { rack: "a" } }));
    assert.doesNotThrow(edit({}, { labels: { rack: "a" } }));
  });

  it("loses no pool and no key by any line or block that slips to the left", () => {
    const lines = `${HEAD}  berth:nodeservice: true
  berth:pools:
    storage:
      selector: a
      taints: [a:NoSchedule]
    infra:
      nodes: [b]
      labels:
        tier: infra
      compute: false`.split("\n");
    const indentOf = (line) => line.search(/\S/);
    const meaning = (text) => {
      check(text);
      const config = asPulumiReads(text, "nodes");
      return parseConfig(settingsFrom(config), { context: config["kubernetes:context"] });
    };
    const slips = lines.flatMap((line, first) => {
      const end = lines.findIndex((later, index) => index > first && indentOf(later) <= indentOf(line));
      return [first + 1, end < 0 ? lines.length : end, lines.length].flatMap((last) =>
        [2, 4, 6, 8]
          .filter((by) => lines.slice(first, last).every((each) => indentOf(each) >= by))
          .map((by) => lines.map((each, index) => (index >= first && index < last ? each.slice(by) : each)).join("\n")),
      );
    });
    const valid = slips.filter((text) => parseAllDocuments(text)[0].errors.length === 0);
    assert.ok(valid.length > 30);
    for (const text of valid) assert.throws(() => meaning(text), { code: "config" }, text);
  });
});
