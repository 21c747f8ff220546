import { isMap, valueAt } from "../../../base/json.ts";
import { hintFor } from "../../../core/settings/values.ts";
import type { Pool } from "../../pools/index.ts";
import type { Row } from "./service.ts";
import { ROWS } from "./table.ts";

// What the words of `runs` stand for.

const DEFAULT = "default";
const WORKLOAD = /^[a-z0-9-]+\/[a-z0-9.-]+$/;

export interface RunsConfig {
  pools: Pool[];
}

/** Missing for a word that is a workload's `namespace/name`. */
export function rowOf(word: string): Row | undefined {
  return ROWS.find((row) => word === row.word || (!row.source.only && word.startsWith(`${row.word}/`)));
}

export function wordOf({ word, source }: Row, object: string): string {
  return source.only || object === DEFAULT ? word : `${word}/${object}`;
}

/** Of the two spellings of a service, the one that `wordOf` gives. */
export function spelled(word: string): string {
  const row = rowOf(word);
  return row && word === `${row.word}/${DEFAULT}` ? row.word : word;
}

/** The word that moves a workload, if it belongs to a service that berth knows. */
export function runsWordFor({ namespace, name }: { namespace?: string; name: string }): string | undefined {
  const row = ROWS.find((each) => each.namespace === namespace);
  const object = row?.objectFor(name);
  return row && object && wordOf(row, object);
}

function mistakeIn(word: string, otherPool: string | undefined): string | undefined {
  if (otherPool !== undefined) return `${word} runs in pool ${otherPool} too; a service can run in only one pool`;
  const known = ROWS.map((row) => row.word);
  if (known.includes(word)) return undefined;
  if (!word.includes("/"))
    return `"${word}" is neither a service nor a workload's namespace/name; ${hintFor(word, known, "services")}`;
  if (!WORKLOAD.test(word)) return `"${word}" is not the namespace/name of one Deployment or StatefulSet`;
  const [namespace, name = ""] = word.split("/");
  const whole = runsWordFor({ namespace, name });
  return whole && `the operator of ${word} would revert a change to it; write ${whole} instead`;
}

/** Takes the settings as they are written, so that these are reported together with all other mistakes. */
export function findServiceMistakes(settings: unknown): { path: string[]; message: string }[] {
  const pools = valueAt(settings, ["pools"]);
  const listed = Object.keys(isMap(pools) ? pools : {}).flatMap((pool) =>
    [valueAt(pools, [pool, "runs"])]
      .flat()
      .flatMap((word) => (typeof word === "string" && word.trim() ? { pool, word: spelled(word.trim()) } : [])),
  );
  const byWord = Map.groupBy(listed, ({ word }) => word);
  return listed.flatMap(({ pool, word }) => {
    const first = byWord.get(word)?.[0]?.pool;
    const message = mistakeIn(word, first === pool ? undefined : first);
    return message ? { path: ["pools", pool, "runs"], message } : [];
  });
}
