import {
  allows,
  type Consent,
  CONSENTS,
  type Grant,
  grantOf,
  patternsInUse,
  patternsOf,
  type Target,
} from "./consent.ts";
import { narrowestFor } from "./consent-line.ts";
import { type Finding, isRefusal } from "./finding.ts";
import { HIDDEN, redactor, type Secrets } from "./redact.ts";
import { targetOf } from "./subject.ts";

function targetsOf(findings: readonly Finding[], consent: Consent): Target[] {
  const own = findings.filter((finding) => finding.consent === consent);
  return own.flatMap(({ subjects }) => (subjects.length > 0 ? subjects.map(targetOf) : {}));
}

/**
 * The narrowest consent that would let all the refusals through. A name may be a secret, or have any characters.
 * Such parts become `*` before names are cut short or go to a shell.
 */
function neededFor(refusals: readonly Finding[], secrets: Secrets): Grant[] {
  const redact = redactor(secrets);
  const safe = (text: string): string =>
    redact(text)
      .replaceAll(HIDDEN, "*")
      .replace(/[^\w./-]+/g, "*");
  const safeName = (name: string): string => (safe(name).includes("/") ? safe(name) : "*/*");
  return CONSENTS.flatMap((consent) => {
    const targets = targetsOf(refusals, consent).map(({ name, nodes, losesData }) => ({
      name: name && safeName(name),
      nodes: nodes?.map(safe),
      losesData,
    }));
    return narrowestFor(targets).map((pattern) => grantOf(consent, pattern));
  });
}

/** Turns refusals into warnings for the subjects that have consent. What stays refused says which consent would do. */
export function applyConsent<F extends Finding>(
  findings: readonly F[],
  given: readonly Grant[],
  secrets: Secrets = { certain: [] },
): F[] {
  const covers = new Map(CONSENTS.map((consent) => [consent, allows(given, consent)]));
  const parts = findings.flatMap((finding): F[] => {
    const isCovered = finding.consent && covers.get(finding.consent);
    if (!isCovered || !isRefusal(finding)) return [finding];
    if (finding.subjects.length === 0) return [isCovered({}) ? { ...finding, level: "warning" } : finding];
    const levels = Map.groupBy(finding.subjects, (subject) => (isCovered(targetOf(subject)) ? "warning" : "refusal"));
    return [...levels].map(([level, subjects]) => ({ ...finding, level, subjects }));
  });
  const isWaiting = (finding: F): boolean => finding.consent !== undefined && isRefusal(finding);
  if (!parts.some(isWaiting)) return parts;
  const needs = neededFor(parts.filter(isWaiting), secrets);
  return parts.map((finding) => (isWaiting(finding) ? { ...finding, needs } : finding));
}

/** The patterns of one kind of consent that none of the findings has a use for. */
export function unneededPatterns(findings: readonly Finding[], given: readonly Grant[], consent: Consent): string[] {
  const patterns = patternsOf(given, consent);
  const inUse = new Set(patternsInUse(patterns, patterns.length > 0 ? targetsOf(findings, consent) : []));
  return patterns.filter((pattern) => !inUse.has(pattern));
}
