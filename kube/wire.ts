import protobuf from "protobufjs/minimal.js";
import type { Complete } from "./objects.ts";

// Decodes Kubernetes' protobuf straight to the form that it has in JSON, and cuts JSON down to the same fields.
// Replicas follow each other in a list, so each item is decoded beside the one before it, and shares with it every part
// that is equal. That is why 150,000 pods fit in memory, and why no decoded object may be changed below its `metadata`.

type Values = Record<string, unknown>;

/** Where the result would equal `like`, it gives that very one. */
type Decode<Source> = (source: Source, like: unknown) => unknown;

/** How a value of type `T` is read from protobuf, and picked out of JSON. Of a list, each takes one item. */
export interface Codec<T> {
  read: Decode<protobuf.Reader>;
  pick: Decode<unknown>;
  /** `neighbours` is a list whose items are like each other, and not like those of another list. */
  form?: "list" | "neighbours" | "map" | "keepsZero";
  /** Only for the compiler. */
  type?: Complete<T>;
}

type Field<T> = readonly [number: number, codec: Codec<T>];

/** None of the fields of `T` may be left out. */
type Fields<T> = { [Name in keyof T]-?: Field<NonNullable<T[Name]>> };

const NOTHING: Values = {};
const asItIs = (json: unknown): unknown => json;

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

export const text: Codec<string> = { read: readString, pick: asItIs };
export const bool: Codec<boolean> = { read: (reader) => reader.bool(), pick: asItIs };
export const integer: Codec<number> = {
  read: (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber(),
  pick: asItIs,
};

export const listOf = <T>({ read, pick }: Codec<T>): Codec<T[]> => ({ read, pick, form: "list" });
export const neighbours = <T>({ read, pick }: Codec<T>): Codec<T[]> => ({ read, pick, form: "neighbours" });
export const mapOf = ({ read }: Codec<string>): Codec<Record<string, string>> => ({ read, pick: asItIs, form: "map" });
/** For a field whose zero or empty text means something else than its absence. */
export const keepingZero = <T>(codec: Codec<T>): Codec<T> => ({ ...codec, form: "keepsZero" });

/** For a message that is plain text in JSON. */
export function asText<T>({ read }: Codec<T>, toText: (value: T) => string | undefined): Codec<string> {
  return { read: (reader) => toText(read(reader, undefined) as T), pick: asItIs };
}

function isShallowEqual(a: object, b: object | undefined): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, index) => item === b[index]);
  if (b === undefined) return false;
  const keys = Object.keys(a); // with for...in, V8 deoptimizes this again and again, and a list takes twice as long
  return keys.every((key) => (a as Values)[key] === (b as Values)[key]) && keys.length === Object.keys(b).length;
}

/** Puts one occurrence of a field into a message. */
type Store<Source> = (source: Source, into: Values, like: Values) => void;

function storeOf<Source>(name: string, form: Codec<unknown>["form"], decode: Decode<Source>): Store<Source> {
  const storeItem: Store<Source> = (source, into, like) => {
    const items = (into[name] ??= []) as unknown[];
    items.push(decode(source, form === "list" ? (like[name] as unknown[] | undefined)?.[items.length] : items.at(-1)));
  };
  const storeValue: Store<Source> = (source, into, like) => {
    const value = decode(source, like[name]);
    if (value || form === "keepsZero") into[name] = value;
  };
  return form === "list" || form === "neighbours" ? storeItem : storeValue;
}

function entryStoreOf(name: string, { read }: Codec<unknown>): Store<protobuf.Reader> {
  return (reader, into, like) => {
    // Kubernetes always writes the key and then the value.
    const end = reader.uint32() + reader.pos;
    const key = readString(reader.skip(1));
    const value = reader.pos < end ? read(reader.skip(1), (like[name] as Values | undefined)?.[key]) : "";
    ((into[name] ??= {}) as Values)[key] = value;
  };
}

export function message<T>(fields: NoInfer<Fields<T>>): Codec<T> {
  return messageOf(fields);
}

/** `inline` is a message within this one whose fields, in JSON, are this one's own. */
export function messageWith<Own, Inline>(fields: Fields<Own>, inline: Field<Inline>): Codec<Own & Inline> {
  return messageOf(fields, inline);
}

function messageOf(fields: object, inline?: Field<unknown>): Codec<never> {
  const entries = Object.entries(fields as Record<string, Field<unknown>>);
  const collections = entries.filter(([, [, { form }]]) => form && form !== "keepsZero").map(([name]) => name);
  const picks = entries.map(([name, [, { form, pick }]]) => [name, storeOf(name, form, pick)] as const);
  const reads: (Store<protobuf.Reader> | undefined)[] = [];
  for (const [name, [number, codec]] of entries)
    reads[number] = codec.form === "map" ? entryStoreOf(name, codec) : storeOf(name, codec.form, codec.read);
  if (inline) reads[inline[0]] = (reader, into, like) => void Object.assign(into, inline[1].read(reader, like));

  function shared(values: Values, like: Values): Values {
    for (const name of collections) {
      const items = values[name] as object | undefined;
      if (items && isShallowEqual(items, like[name] as object | undefined)) values[name] = like[name];
      // An array that has grown keeps spare room, and its copy has none.
      else if (Array.isArray(items)) values[name] = items.slice();
    }
    return like !== NOTHING && isShallowEqual(values, like) ? like : values;
  }
  return {
    read(reader, like = NOTHING) {
      const [end, values] = [reader.uint32() + reader.pos, {}];
      while (reader.pos < end) {
        const tag = reader.uint32();
        const store = reads[tag >>> 3];
        if (store) store(reader, values, like as Values);
        else reader.skipType(tag & 7);
      }
      return shared(values, like as Values);
    },
    pick(json, like = NOTHING) {
      const values = { ...(inline?.[1].pick(json, like) as Values | undefined) };
      for (const [name, store] of picks) {
        const value = (json as Values)[name] ?? [];
        for (const item of Array.isArray(value) ? value : [value]) store(item, values, like as Values);
      }
      return shared(values, like as Values);
    },
  };
}

const MAGIC = "k8s\0";
const RAW_FIELD = 2;

export function isProtobuf(body: Buffer): boolean {
  return body.toString("latin1", 0, MAGIC.length) === MAGIC;
}

function readerAtObject(body: Buffer): protobuf.Reader {
  const reader = protobuf.Reader.create(body).skip(MAGIC.length);
  for (let tag = reader.uint32(); tag >>> 3 !== RAW_FIELD; tag = reader.uint32()) reader.skipType(tag & 7);
  return reader;
}

/** Decodes the object in the envelope of an answer. */
export function unwrap<T>(codec: Codec<T>, body: Buffer, like?: T): T {
  return codec.read(readerAtObject(body), like) as T;
}

// Kubernetes always writes these fields in the order of their numbers, each after a tag of one byte.

const TYPE = message<{ kind?: string }>({ kind: [2, text] });

/** The kind of the object in an envelope. */
export function kindIn(body: Buffer): string | undefined {
  return (TYPE.read(protobuf.Reader.create(body).skip(MAGIC.length + 1), undefined) as { kind?: string }).kind;
}

/** The first field of the object in an envelope, of which only the start has come. Undefined if that is too short. */
export function firstFieldIn<T>(codec: Codec<T>, start: Buffer): T | undefined {
  try {
    const reader = readerAtObject(start);
    reader.uint32();
    return codec.read(reader.skip(1), undefined) as T;
  } catch {
    return undefined;
  }
}

/** The type of an event of a watch, and the envelope of its object. */
export function eventIn(frame: Buffer): { type: string; body: Buffer } {
  const reader = protobuf.Reader.create(frame);
  const type = readString(reader.skip(1));
  reader.skip(1).uint32();
  return { type, body: reader.skip(1).bytes() as Buffer };
}
