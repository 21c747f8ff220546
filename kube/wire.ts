import protobuf from "protobufjs";
import { cached } from "../base/cache.ts";

// Decodes Kubernetes' protobuf straight to the shape that it has in JSON. Replicas follow each other in a list, so each
// item is decoded beside the one before it, and shares with it every part that is equal. That is why 150,000 pods fit
// in memory, and why no decoded object may be changed below its `metadata`.

type Fields = Record<string, unknown>;

/** Reads one value. If it equals `like`, it gives that very one. */
type Read = (reader: protobuf.Reader, like: unknown) => unknown;

const NOTHING: Fields = {};

function readString(reader: protobuf.Reader, like?: unknown): string {
  const [length, start] = [reader.uint32(), reader.pos];
  reader.skip(length);
  let isSame = typeof like === "string" && like.length === length;
  for (let index = 0; isSame && index < length; index++) {
    const code = (like as string).charCodeAt(index);
    isSame = code < 128 && code === reader.buf[start + index];
  }
  return isSame ? (like as string) : (reader.buf as Buffer).toString("utf8", start, start + length);
}

const SCALARS: Readonly<Record<string, Read>> = {
  bool: (reader) => reader.bool(),
  int32: (reader) => reader.int32(),
  int64: (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber(),
  string: readString,
};

/** The messages that are plain text in JSON. */
const TEXTS: Readonly<Record<string, (fields: Fields) => unknown>> = {
  Time: ({ seconds = 0 }) => new Date(Number(seconds) * 1000).toISOString().replace(".000", ""),
  Quantity: ({ text }) => text,
};

function isShallowEqual(a: object, b: object | undefined): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, index) => item === b[index]);
  for (const key in a) if ((a as Fields)[key] !== (b as Fields | undefined)?.[key]) return false;
  for (const key in b) if (!Object.hasOwn(a, key)) return false;
  return b !== undefined;
}

/** Reads one occurrence of a field into a message. */
type Store = (reader: protobuf.Reader, into: Fields, like: Fields) => void;

function storeOf(field: protobuf.Field): Store {
  const { name, resolvedType } = field.resolve();
  const read = SCALARS[field.type] ?? readerOf(resolvedType as protobuf.Type);
  if (field.map) {
    return (reader, into, like) => {
      // Kubernetes always writes the key and then the value.
      const end = reader.uint32() + reader.pos;
      const key = readString(reader.skip(1));
      const value = reader.pos < end ? read(reader.skip(1), (like[name] as Fields | undefined)?.[key]) : "";
      ((into[name] ??= {}) as Fields)[key] = value;
    };
  }
  if (field.repeated) {
    return (reader, into, like) => {
      const items = (into[name] ??= []) as unknown[];
      items.push(read(reader, name === "items" ? items.at(-1) : (like[name] as unknown[] | undefined)?.[items.length]));
    };
  }
  if (name === "inline") return (reader, into) => void Object.assign(into, read(reader, undefined));
  const keepsZero = field.getOption("proto3_optional") === true;
  return (reader, into, like) => {
    const value = read(reader, like[name]);
    if (value || keepsZero) into[name] = value;
  };
}

function readerOf(type: protobuf.Type): Read {
  const stores: (Store | undefined)[] = [];
  for (const field of type.fieldsArray) stores[field.id] = storeOf(field);
  const collections = type.fieldsArray.filter(({ map, repeated }) => map || repeated).map(({ name }) => name);
  const asText = TEXTS[type.name];

  return (reader, previous) => {
    const end = reader.uint32() + reader.pos;
    const [message, like] = [{} as Fields, asText ? NOTHING : ((previous as Fields | undefined) ?? NOTHING)];
    while (reader.pos < end) {
      const tag = reader.uint32();
      const store = stores[tag >>> 3];
      if (store) store(reader, message, like);
      else reader.skipType(tag & 7);
    }
    if (asText) return asText(message);
    for (const name of collections) {
      const items = message[name] as object | undefined;
      if (items && isShallowEqual(items, like[name] as object | undefined)) message[name] = like[name];
      // An array that has grown keeps spare room, and its copy has none.
      else if (Array.isArray(items)) message[name] = items.slice();
    }
    return isShallowEqual(message, previous as object | undefined) ? previous : message;
  };
}

const MAGIC_LENGTH = "k8s\0".length;
const RAW_FIELD = 2;
const readers = new Map<protobuf.Type, Read>();

/** Decodes the object of this type in the envelope of an answer. A field named `inline` gives its fields to its parent. */
export function decodeAs(type: protobuf.Type, body: Buffer): unknown {
  const reader = protobuf.Reader.create(body).skip(MAGIC_LENGTH);
  for (let tag = reader.uint32(); tag >>> 3 !== RAW_FIELD; tag = reader.uint32()) reader.skipType(tag & 7);
  return cached(readers, type, () => readerOf(type))(reader, undefined);
}
