import { parseQuantity } from "../../kube/quantity.ts";
import { type Field, MEBIBYTE, sizeAtLeast } from "./contract/signals.ts";

const PERCENTAGE = /^\d+(\.\d+)?%$/;
const SIZE = /^\d+(\.\d+)?[KMG]i$/;
const COUNT = /^\d+$/;
/** Anything that reads as a number and a unit, with or without the `signal<` of the kubelet's flag. */
const NEAR_MISS = /^(?:[\w.]*<)?\s*[+-]?([\d.]+(?:e\d+)?)\s*(%+|[a-z]*)$/i;

export const LEAST_PERCENT = { memoryAvailable: 2, nodeFsAvailable: 10, nodeFsInodesFree: 5 } as const;
const LEAST_MEMORY = 100 * MEBIBYTE;

const FORMS: Readonly<Record<Field, string>> = {
  memoryAvailable: "a size in Ki, Mi or Gi, such as 500Mi, or a percentage, such as 5%",
  nodeFsAvailable: "a size in Ki, Mi or Gi, such as 50Gi, or a percentage, such as 15%",
  nodeFsInodesFree: "a whole number of inodes, such as 100000, or a percentage, such as 5%",
};

function isWellFormed(field: Field, value: string): boolean {
  return PERCENTAGE.test(value) || (field === "nodeFsInodesFree" ? COUNT : SIZE).test(value);
}

function outOfRange(field: Field, value: string): string | undefined {
  if (value.endsWith("%")) {
    const [percent, least] = [Number.parseFloat(value), `${LEAST_PERCENT[field]}%`];
    const hint = `The value is what must stay free; did you mean ${least}?`;
    if (value === "100%") return `disables the threshold. ${hint}`;
    if (percent >= 100) return `${percent > 100 ? "keeps the kubelet from starting" : "evicts every pod"}. ${hint}`;
    if (value === "0%") return `disables the threshold; the minimum is ${least}`;
    return percent < LEAST_PERCENT[field] ? `is below the minimum, ${least}` : undefined;
  }
  const amount = parseQuantity(value) ?? 0;
  if (field === "memoryAvailable" && amount < LEAST_MEMORY) return "is below the minimum, 100Mi";
  if (amount === 0) return "keeps the kubelet from starting: it must be above zero";
  return Number.isSafeInteger(Math.ceil(amount)) ? undefined : "is more than any node has";
}

function meantWithoutUnit(field: Field, amount: number): string {
  if (amount < 1) return `${Number((amount * 100).toPrecision(10))}%`;
  if (amount < 100) return `${amount}%`;
  if (field === "nodeFsInodesFree") return String(amount);
  return amount < MEBIBYTE ? `${amount}Mi` : sizeAtLeast(amount);
}

function probablyMeant(field: Field, value: string): string | undefined {
  const plain = value.replace(/[,_](?=\d{3}(?!\d))/g, "").replace(",", ".");
  const [, digits, unit = ""] = NEAR_MISS.exec(plain) ?? [];
  const amount = Number(digits);
  if (/^(%+|percent|pct)$/i.test(unit)) return `${amount}%`;
  if (unit === "") return meantWithoutUnit(field, amount);

  const prefix = /^([kmgt])i?b?$/i.exec(unit)?.[1]?.toUpperCase();
  if (prefix === undefined) return undefined;
  if (field !== "nodeFsInodesFree") return prefix === "T" ? `${amount * 1024}Gi` : `${amount}${prefix}i`;
  // A unit of bytes says nothing about how many inodes were meant.
  if (unit.length > 1) return `${LEAST_PERCENT[field]}%`;
  return String(Math.round(amount * 1000 ** ("KMGT".indexOf(prefix) + 1)));
}

/** What the kubelet makes of the spellings that it takes although nobody means them. */
function kubeletReading(field: Field, value: string): string {
  const amount = parseQuantity(value) ?? 0;
  const isMisread = field === "nodeFsInodesFree" ? /[im]$/.test(value) : /[\dm]$/.test(value);
  if (amount <= 0 || !isMisread) return "";
  return ` (the kubelet would read ${amount.toLocaleString("en")} ${field === "nodeFsInodesFree" ? "inodes" : "bytes"})`;
}

/** What is wrong with a threshold and how to fix it, as far as can be told without a node. */
export function mistakeIn(field: Field, value: string): string | undefined {
  if (isWellFormed(field, value)) {
    const fault = outOfRange(field, value);
    return fault && `${value} ${fault}`;
  }
  if (value === "") return `is empty; set ${FORMS[field]}`;
  const meant = probablyMeant(field, value) ?? "";
  const hint = isWellFormed(field, meant) && !outOfRange(field, meant) ? `; did you mean ${meant}?` : "";
  return `must be ${FORMS[field]}, not ${JSON.stringify(value)}${kubeletReading(field, value)}${hint}`;
}
