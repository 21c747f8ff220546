import { type Document, isAlias, isMap, isScalar, parseDocument, Scalar } from "yaml";
import { isMap as isJsonMap, valueAt } from "../../base/json.ts";
import type { Signals } from "../../features/thresholds/contract/signals.ts";
import { UnsupportedHost } from "../../features/thresholds/contract/protocol.ts";

const KEY = "evictionHard";
const HEADER = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";

export interface ConfigFile {
  path: string;
  text: string;
}

/** Reads every scalar as text, so that `0644` and `yes` are written back as they stand. */
function parse({ path, text }: ConfigFile): Document {
  const document = parseDocument(text, { schema: "failsafe" });
  const [error] = document.errors;
  if (error) throw new UnsupportedHost(`${path} has a syntax error at line ${error.linePos?.[0].line ?? 1}`);
  if (document.get("kind") !== "KubeletConfiguration")
    throw new UnsupportedHost(`${path} is not a KubeletConfiguration`);
  const map = document.get(KEY, true);
  if (document.has("<<") || isAlias(map) || (isMap(map) && map.anchor)) {
    throw new UnsupportedHost(`${path} shares settings through YAML anchors`);
  }
  return document;
}

export function evictionHardIn(file: ConfigFile): Signals | undefined {
  const map = parse(file).get(KEY, true);
  if (isMap(map)) return map.toJSON() as Signals;
  if (map === undefined || (isScalar(map) && ["", "~", "null"].includes(String(map.value)))) return undefined;
  throw new UnsupportedHost(`${KEY} in ${file.path} is not a map`);
}

/** For a file that berth only reads, and that may use any of YAML's features. */
export function signalsSetBy(text = ""): Signals | undefined {
  const signals = valueAt(parseDocument(text, { schema: "failsafe", merge: true }).toJS(), [KEY]);
  return isJsonMap(signals) ? (signals as Signals) : undefined;
}

function editYaml(file: ConfigFile, signals: Signals | undefined): string {
  const [document, current] = [parse(file), evictionHardIn(file)];
  if (signals === undefined) document.delete(KEY);
  else {
    if (current === undefined) document.set(KEY, document.createNode({}));
    for (const signal of Object.keys({ ...current, ...signals })) {
      const value = signals[signal];
      // The kubelet does not start on an unquoted number.
      const quoted = Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE });
      if (value === undefined) document.deleteIn([KEY, signal]);
      else if (value !== current?.[signal]) document.setIn([KEY, signal], quoted);
    }
  }
  return document.toString({ lineWidth: 0, indentSeq: /^ +- /m.test(file.text) && !/^- /m.test(file.text) });
}

/** The file's text with this `evictionHard`, or with none. JSON stays JSON, and YAML keeps its comments. */
export function withEvictionHard(file: ConfigFile, signals: Signals | undefined): string {
  if (!file.text.trimStart().startsWith("{")) return editYaml(file, signals);
  const indent = /^[ \t]+/m.exec(file.text)?.[0];
  return `${JSON.stringify({ ...(JSON.parse(file.text) as object), [KEY]: signals }, undefined, indent)}\n`;
}

export function dropInText(signals: Signals): string {
  return editYaml({ path: "", text: `# Written by berth, which also removes it.\n${HEADER}` }, signals);
}
