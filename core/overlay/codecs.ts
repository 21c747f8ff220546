import { parse, stringify } from "yaml";
import { messageOf, UserError } from "../../base/errors.ts";
import { isMap, type Json, type Path } from "../../base/json.ts";

/** How a list is stored in a field. */
interface ListCodec {
  /** Then one list can be typed in many ways, and the ledger keeps the way that berth found. */
  isText: boolean;
  /** `where` names the field for an error. */
  decode: (stored: Json, where: () => string) => readonly Json[];
  encode: (items: readonly Json[]) => Json;
}

const PLAIN_LIST: ListCodec = { isText: false, decode: (stored) => stored as Json[], encode: (items) => items };

/** YAML 1.1, as Kubernetes' Go libraries read and write it. */
const YAML_LIST: ListCodec = {
  isText: true,
  decode(stored, where) {
    try {
      const items: unknown = parse(stored as string, { version: "1.1" }) ?? [];
      if (!Array.isArray(items) || !items.every(isMap)) throw new Error("it holds something else");
      return items;
    } catch (error) {
      const reason = messageOf(error).split("\n")[0] ?? "";
      throw new UserError("damagedRecord", `${where()} is not a YAML list of tolerations: ${reason}`);
    }
  },
  encode: (items) => stringify(items, { version: "1.1" }),
};

/** A ConfigMap holds only text, so a list in one is YAML. */
export function codecFor(list: Path): ListCodec {
  return list[0] === "data" ? YAML_LIST : PLAIN_LIST;
}
