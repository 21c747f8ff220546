import { UserError } from "../base/errors.ts";
import type { Labels, LabelSelector, Requirement } from "./objects.ts";

const OPERATORS: Readonly<Record<string, string>> = {
  "=": "In",
  "==": "In",
  in: "In",
  "!=": "NotIn",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};

const WORD = String.raw`[^\s=!<>(),]`;
const PRESENCE = new RegExp(String.raw`^(!?)\s*(${WORD}+)$`);
const COMPARISON = new RegExp(String.raw`^(${WORD}+)\s*(==|!=|=|>|<)\s*(${WORD}*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${WORD}+)\s+(in|notin)\s*\(([^()]*)\)$`, "i");

function parseRequirement(text: string): Requirement {
  const [, not, presentKey] = PRESENCE.exec(text) ?? [];
  if (presentKey) return { key: presentKey, operator: not ? "DoesNotExist" : "Exists" };

  const [, key, sign = "", values = ""] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  const operator = OPERATORS[sign.toLowerCase()];
  if (!key || !operator || (/[<>]/.test(sign) && !/^\d+$/.test(values))) {
    throw new UserError(
      "config",
      `"${text}" is not a selector: write key, !key, key=value, key!=value, key in (a, b) or key notin (a, b)`,
    );
  }
  return { key, operator, values: values.split(",").map((value) => value.trim()) };
}

/** Parses what `kubectl --selector` takes. The keys and values are not validated. */
export function parseSelector(text: string): Requirement[] {
  return text.split(/,(?![^(]*\))/).map((part) => parseRequirement(part.trim()));
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...equalities, ...matchExpressions];
}

export function isMetByAbsence({ operator }: Requirement): boolean {
  return operator === "NotIn" || operator === "DoesNotExist";
}

function meets(labels: Labels, requirement: Requirement): boolean {
  const { key, operator, values = [] } = requirement;
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return isMetByAbsence(requirement);
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Gt":
      return /^\d+$/.test(value) && Number(value) > Number(values[0]);
    case "Lt":
      return /^\d+$/.test(value) && Number(value) < Number(values[0]);
    default:
      return operator === "Exists";
  }
}

export function matchesAll(labels: Labels = {}, requirements: readonly Requirement[]): boolean {
  return requirements.every((requirement) => meets(labels, requirement));
}

export function unmet(labels: Labels = {}, requirements: readonly Requirement[]): Requirement[] {
  return requirements.filter((requirement) => !meets(labels, requirement));
}

/** As `kubectl --selector` takes it. */
export function requirementText({ key, operator, values = [] }: Requirement): string {
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists" ? key : `!${key}`;
  if (values.length !== 1) return `${key} ${operator.toLowerCase()} (${values.join(", ")})`;
  return `${key}${Object.keys(OPERATORS).find((sign) => OPERATORS[sign] === operator) ?? operator}${values.join()}`;
}

/** A missing selector selects nothing; an empty one selects everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  return selector !== undefined && matchesAll(labels, requirementsOf(selector));
}
