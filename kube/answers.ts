import { UserError } from "../base/errors.ts";
import type { KubeObject } from "./objects.ts";
import { MANAGED_NODE, METADATA, NODE, POD, WRITTEN_NODE } from "./protobuf.ts";
import { type Codec, firstFieldIn, isProtobuf, message, neighbours, text, unwrap } from "./wire.ts";

// Reads the bodies of answers. A gateway may serve only JSON, or label a body wrongly, so the bytes say what they are.

export const PROTOBUF_OR_JSON = "application/vnd.kubernetes.protobuf, application/json";

interface List {
  metadata?: { continue?: string };
  items?: KubeObject[] | null;
}

/** `next` is the token that asks for the following page. */
interface Page {
  next?: string;
  items: () => KubeObject[];
}

const LIST_METADATA = message<{ continue?: string }>({ continue: [3, text] });
const LIST_HEAD = message<Pick<List, "metadata">>({ metadata: [1, LIST_METADATA] });
const itemsOf = (item: Codec<KubeObject>): Codec<Pick<List, "items">> => message({ items: [2, neighbours(item)] });
const LIST_ITEMS = new Map([
  ["Node", itemsOf(NODE)],
  ["ManagedNode", itemsOf(MANAGED_NODE)],
  ["Metadata", itemsOf(METADATA)],
  ["Pod", itemsOf(POD)],
]);

export function readsProtobuf(kind: string): boolean {
  return LIST_ITEMS.has(kind);
}

export function jsonIn(body: Buffer | string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    const problem = body.length > 0 ? "is not JSON" : "is empty";
    throw new UserError("api", `An answer of the API server ${problem}. Look for a proxy or gateway in front of it.`);
  }
}

/** Nodes and Pods come with the same fields from either encoding. */
export function pageIn(kind: string, body: Buffer): Page {
  const codec = LIST_ITEMS.get(kind);
  if (codec && isProtobuf(body))
    return { next: unwrap(LIST_HEAD, body).metadata?.continue, items: () => unwrap(codec, body).items ?? [] };
  const list = jsonIn(body) as List;
  return { next: list.metadata?.continue, items: () => ((codec?.pick(list, undefined) ?? list) as List).items ?? [] };
}

/** The token of the next page, from the first bytes of a page. Undefined if they do not have it. */
export function nextTokenIn(start: Buffer): string | undefined {
  return isProtobuf(start) ? firstFieldIn(LIST_METADATA, start)?.continue : undefined;
}

/** The object that a write has stored. Only for a Node is protobuf asked for. */
export function writtenIn(body: Buffer): unknown {
  return isProtobuf(body) ? unwrap(WRITTEN_NODE, body) : jsonIn(body);
}
