import { existsSync, readFileSync } from "node:fs";
import { type Document, isMap, isScalar, isSeq, parseDocument, Scalar, type YAMLMap } from "yaml";
import { findingText, type WordedFinding } from "../../../core/report/text.ts";
import type { ClusterAddress } from "../../../kube/address.ts";
import { UserError } from "../../../base/errors.ts";
import { printable } from "../../../base/text.ts";
import type { DescribedPool } from "./pools.ts";

const COMMENT_WIDTH = 104;
const MOST_IN_A_ROW = 3;

export interface Description {
  address: ClusterAddress;
  /** The path to the JSON Schema. */
  schema: string;
  pools: readonly DescribedPool[];
  findings: readonly WordedFinding[];
}

/** The file that `pulumi stack init` may have made, or an empty one. Pulumi reads dates and `1_000` as YAML 1.1 does. */
export function readStackFile(path: string): Document {
  const document: Document = parseDocument(existsSync(path) ? readFileSync(path, "utf8") : "", { compat: "yaml-1.1" });
  const [error] = document.errors;
  if (error) throw new UserError("config", `${path} is not YAML: ${error.message.split("\n")[0] ?? ""}`);
  return document;
}

export function configIn(document: Document): Record<string, unknown> {
  return (document.toJS() as { config?: Record<string, unknown> } | null)?.config ?? {};
}

function comment(lines: readonly string[]): string {
  const wrapping = new RegExp(String.raw`\S.{0,${COMMENT_WIDTH}}(?= |$)|\S+`, "g");
  const wrapped = lines.flatMap((line) => {
    const indent = /^ */.exec(line)?.[0] ?? "";
    return (printable(line).match(wrapping) ?? [""]).map((part) => ` ${indent}${part}`);
  });
  return wrapped.join("\n");
}

function poolsNode(document: Document, pools: readonly DescribedPool[]): YAMLMap {
  const node = document.createNode({}) as YAMLMap;
  for (const { name, settings, notes } of pools) {
    const body = document.createNode(settings) as YAMLMap;
    for (const { key, value } of body.items) {
      if (isSeq(value)) value.flow = value.items.length <= MOST_IN_A_ROW;
      const lines = isScalar(key) ? notes[key.value as keyof typeof notes] : undefined;
      if (isScalar(key) && lines?.length) key.commentBefore = comment(lines);
    }
    node.set(Object.assign(new Scalar(name), { commentBefore: comment(notes.pool ?? []) }), body);
  }
  return node;
}

/** Adds the cluster and its pools to the document, and keeps what it has. */
export function stackFileText(document: Document, { address, schema, pools, findings }: Description): string {
  if (!isMap(document.contents)) document.contents = document.createNode({});
  if (!isMap(document.get("config"))) document.set("config", document.createNode({}));
  const config = document.get("config") as YAMLMap;
  config.flow = false;
  for (const [key, value] of Object.entries(address))
    if (value && !config.has(`kubernetes:${key}`)) config.set(`kubernetes:${key}`, value);

  const found = findings.flatMap((finding) => findingText(finding).split("\n"));
  const preamble = [
    ...(found.length > 0
      ? ["Problems that berth init found, and did not change:", ...found.map((line) => `  ${line}`), ""]
      : []),
    "To label every node for HPE's charts and list its free disks:",
    "berth:nodeservice: true",
    "",
    "The nodes as they are. The first pulumi up changes no label, taint or add-on. It only records what this stack manages.",
  ];
  config.set(
    Object.assign(new Scalar("berth:pools"), { commentBefore: comment(preamble) }),
    poolsNode(document, pools),
  );
  return `# yaml-language-server: $schema=${schema}\n${document.toString({ lineWidth: 0, flowCollectionPadding: false })}`;
}
