import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { secret } from "@pulumi/pulumi";
import Ajv from "ajv";
import { parse } from "yaml";
import { projectIn } from "../../../components/project.ts";
import { parseConfig } from "../../../planner/config.ts";
import { checkout } from "../../../sandbox/tools/install.js";
import { SHARED_SCHEMA_FILE, sharedSchema, stackSchema } from "../../../scripts/stack-schema.ts";
import { readSettings } from "../../../stacks/stack-settings.ts";
import { asPulumiReads } from "../../support/stack-file.js";

const BASE = "nodeservice: true\npools:\n  infra: { selector: a, taints: [b:NoSchedule], labels: { c: d } }\n";
const INFRA = { selector: "a", taints: ["b:NoSchedule"], labels: { c: "d" } };

describe("berth:extends", () => {
  let root;
  beforeEach(() => (root = mkdtempSync(join(tmpdir(), "berth-extends-"))));
  afterEach(() => rmSync(root, { recursive: true }));

  /** `own` are the stack's other keys. */
  function read(files, own = "", { named = "base.yaml", protect } = {}) {
    const stackFile = `config:\n  berth:extends: ${named}\n${own.replace(/^/gm, "  ")}`;
    for (const [name, text] of Object.entries({ "Pulumi.yaml": "name: nodes", "Pulumi.dev.yaml": stackFile, ...files }))
      writeFileSync(join(root, name), text);
    return readSettings(projectIn(root), "dev", asPulumiReads(stackFile, "nodes"), { isBerthsProgram: true, protect });
  }
  const over = (own) => read({ "base.yaml": BASE }, own).settings;

  it("merges maps by key, and lets lists and plain values replace", () => {
    const own = "berth:nodeservice: false\nberth:pools: { infra: { taints: [], labels: { e: f } }, gpu: { nodes: g } }";
    assert.deepEqual(over(own), {
      nodeservice: "false",
      pools: { infra: { selector: "a", taints: [], labels: { c: "d", e: "f" } }, gpu: { nodes: "g" } },
    });
  });

  it("takes an inherited key away for null, at any depth", () => {
    assert.deepEqual(over("berth:nodeservice: null\nberth:pools: { infra: ~ }"), { pools: {} });
    assert.deepEqual(over("berth:pools: { infra: { labels: { c: null } } }").pools.infra.labels, {});
    const files = { "base.yaml": BASE, "less.yaml": "extends: base.yaml\nnodeservice: null" };
    assert.deepEqual(read(files, "", { named: "less.yaml" }).settings, { pools: { infra: INFRA } });
  });

  it("takes no key that was left empty for an undo, also after Pulumi has saved the file", () => {
    assert.throws(() => over('berth:pools: ""'), /Pulumi.dev.yaml: berth:pools is empty; delete the line/);
    assert.deepEqual(over("berth:pools: null"), { nodeservice: "true" });
    for (const named of ["", '""']) assert.throws(() => read({}, "", { named }), /extends must be the path/);
    assert.deepEqual(read({}, "", { named: "[]" }).settings, {});
  });

  it("makes no empty label of a null that has nothing to take away", () => {
    assert.deepEqual(over("berth:pools: { gone: null }").pools, { infra: INFRA });
    assert.throws(
      () => over("berth:pools: { infra: { labels: { e: null } } }"),
      /labels.e is null, but is not inherited/,
    );
    const alone = read({}, "berth:pools: { a: { labels: { e: null } } }", { named: "[]" });
    assert.deepEqual(alone.settings.pools.a.labels, { e: null });
  });

  it("does not take a key that is left empty for null", () => {
    for (const [own, path] of [
      ["berth:pools:", "pools"],
      ["berth:pools:\n  infra:", "pools.infra"],
    ])
      assert.throws(() => over(own), new RegExp(`Pulumi.dev.yaml: berth:${path} has no value; delete the line`));
    const labels = "berth:pools:\n  infra:\n    labels:\n      c:\n      e:";
    assert.deepEqual(over(labels).pools.infra.labels, { c: null, e: null });
  });

  it("lets later files win, and lays a file that two extend under both", () => {
    const files = {
      "base.yaml": "image: base\nodf: { timeout: 1m }",
      "a.yaml": "extends: base.yaml\nimage: a\nimagePullSecrets: a",
      "b.yaml": "extends: ./base.yaml\nimagePullSecrets: b",
    };
    const { settings } = read(files, "", { named: "[a.yaml, b.yaml]" });
    assert.deepEqual(settings, { image: "a", odf: { timeout: "1m" }, imagePullSecrets: "b" });
  });

  it("keeps a secret of the stack's whole, also over an inherited map", () => {
    const hidden = secret("x");
    const protect = () => ({ infra: { labels: hidden } });
    const { settings } = read({ "base.yaml": BASE }, "berth:pools: { infra: { labels: x } }", { protect });
    assert.equal(settings.pools.infra.labels, hidden);
    assert.equal(settings.pools.infra.selector, "a");
  });

  it("reads CRLF, a byte-order mark and UTF-16 alike", () => {
    const windows = `\ufeff${BASE.replaceAll("\n", "\r\n")}`;
    for (const text of [windows, Buffer.from(windows, "utf16le")])
      assert.deepEqual(read({ "base.yaml": text }).settings, { nodeservice: "true", pools: { infra: INFRA } });
  });

  const REFUSED = {
    "an empty file": ["", /line 1: the file has no settings/],
    "a file of comments": ["# pools\n", /the file has no settings/],
    "a list": ["- pools", /the file has no settings/],
    "a file cut after a key": ["nodeservice: true\npools:\n", /line 2: "pools" has no value/],
    "a file cut inside a map": ["pools: { a: { selector: b", /line 1: .*end with a \}/],
    "the prefix": ["berth:pools: {}", /"berth:pools" has a prefix .*; write pools/],
    "a config wrapper": ["config:\n  berth:pools: {}", /"config" is for stack files/],
    "a pool that lost its indent": [`${BASE}gpu: { selector: b }`, /line 4: "gpu" is not a setting; indent it/],
    "a near miss": ["pool: {}", /did you mean "pools"/],
    "a setting under the smoke tests": [
      "smokeTests:\n  a: b\n  nodeservice: true",
      /line 3: .* wrongly indented under smokeTests/,
    ],
    "a setting under labels": ["pools:\n  a:\n    labels:\n      extends: b.yaml", /wrongly indented under labels/],
    "a setting inside a text": ["smokeTests:\n  a: |\n    true\n    nodeservice: true", /has nodeservice: in its text/],
    "a key twice": [`${BASE}pools: {}`, /line 4: this key is there twice/],
    "a second document": [`odf: false\n---\n${BASE}`, /line 2: a second YAML document/],
    "a secret": ["pools: { a: { labels: { b: { secure: v1:abc } } } }", /line 1: this value is encrypted/],
    "a secret in a list": ["pools:\n  a:\n    taints:\n      - secure: v1:abc", /line 4: this value is encrypted/],
    consent: ["allow: reboots", /"allow" belongs in the stack file/],
    "consent through a merge key": ["<<: { allow: reboots }", /"allow" belongs in the stack file/],
    "consent through an alias": ["smokeTests: &a { 'allow': reboots }\n<<: *a", /"allow" belongs in the stack file/],
    "an owner": ["owner: a", /"owner" belongs in the stack file/],
    "a cluster": ["kubernetes:context: a", /names the cluster/],
    "a date": ["pools: { a: { rack: 2026-01-15 } }", /as a date.*quote it/],
    "an alias of nothing": ["pools: *a", /Unresolved alias/],
    "an alias of itself": ["pools: &a { b: *a }", /circular/],
    "a key that JavaScript would drop": ["pools: { __proto__: { selector: a } }", /not a valid name/],
    "a missing file": ["extends: gone.yaml", /extends gone.yaml, but there is no such file/],
    "a folder": ["extends: .", /there is no such file/],
    "a map for a file": ["extends: { a: b }", /must be the path of a YAML file/],
    "a file that extends itself": ["extends: base.yaml", /circle: base.yaml → base.yaml/],
  };
  for (const [what, [text, reason]] of Object.entries(REFUSED)) {
    it(`refuses ${what}, naming the file`, () =>
      assert.throws(
        () => read({ "base.yaml": text }),
        ({ message }) => {
          assert.match(message, /\n {2}base\.yaml[:,]/);
          return assert.match(message, reason) ?? true;
        },
      ));
  }

  it("refuses a circle through a link, a missing file and a near miss in the stack file", () => {
    symlinkSync("base.yaml", join(root, "link.yaml"));
    const files = { "base.yaml": "extends: a.yaml", "a.yaml": "extends: link.yaml" };
    assert.throws(() => read(files), /a.yaml: extends goes in a circle: base.yaml → a.yaml → link.yaml/);
    assert.throws(() => read({}, "", { named: "gone.yaml" }), /Pulumi.dev.yaml: extends gone.yaml, but/);
    assert.throws(() => over("berth:extend: a.yaml"), /did you mean "berth:extends"/);
  });

  it("names the file of each mistake that the schema finds", () => {
    const base =
      "pools:\n  a: { selector: b, taints: [c], compute: maybe, colour: red }\n  d: { nodes: e, rack: 1.10 }";
    const { settings, files } = read({ "base.yaml": base }, "berth:pools: { a: { compute: perhaps } }");
    const lines = [
      /^ {2}base.yaml: berth:pools.a.taints\[0\]/m,
      /^ {2}Pulumi.dev.yaml: berth:pools.a.compute: .*"perhaps"/m,
      /^ {2}base.yaml: berth:pools.a: unknown key "colour"/m,
      /^ {2}base.yaml: berth:pools.d.rack: .*quote it/m,
    ];
    for (const line of lines) assert.throws(() => parseConfig(settings, { context: "a" }, files.origins), line);
  });

  it("is pointed to where the stack's pools hide the project's", () => {
    const project = "name: nodes\nconfig:\n  berth:pools:\n    value: { infra: { selector: a }, gpu: { selector: b } }";
    const hidden = (own) => read({ "Pulumi.yaml": project, "base.yaml": "odf: false" }, own).files.hiddenPools;
    assert.deepEqual([hidden("berth:pools: { infra: { selector: c } }"), hidden("")], [["gpu"], []]);
  });

  it("is not needed to decline a pool of the project's with null", () => {
    const project = "name: nodes\nconfig:\n  berth:pools:\n    value: { infra: { selector: a }, gpu: { selector: b } }";
    for (const named of ["[]", "base.yaml"]) {
      const given = (own) => read({ "Pulumi.yaml": project, "base.yaml": "odf: false" }, own, { named });
      const { settings, files } = given("berth:pools: { gpu: null }");
      assert.deepEqual([settings.pools, files.hiddenPools], [{}, ["infra"]]);
      assert.deepEqual(given("berth:pools:\n  gpu:").files.hiddenPools, ["infra", "gpu"]);
    }
  });
});

describe("the JSON Schema for shared files", () => {
  const committed = JSON.parse(readFileSync(SHARED_SCHEMA_FILE, "utf8"));
  let validate;
  before(() => {
    validate = new Ajv({ strict: false }).addSchema(stackSchema(), "stack.schema.json").compile(committed);
  });

  it("is current (npm run schema)", () => assert.deepEqual(committed, sharedSchema()));

  it("accepts settings without their prefix, and flags what only a stack file may have", () => {
    const base = readFileSync(join(checkout, "stacks", "base.yaml"), "utf8");
    for (const text of [base, BASE, "extends: [a.yaml]\npools: { gpu: null }"]) assert.ok(validate(parse(text)), text);
    const wrong = ["{}", "allow: reboots", "berth:pools: {}", "pools: { a: { taint: b } }", "image: { secure: a }"];
    for (const text of wrong) assert.ok(!validate(parse(text)), text);
  });
});
