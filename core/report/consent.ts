import { UserError } from "../../base/errors.ts";

export const CONSENTS = ["evictions", "reboots", "stranding", "leftovers"] as const;
export type Consent = (typeof CONSENTS)[number];

/** The standing consent of `berth:allow`, and what `BERTH_ALLOW` adds for this run alone. */
export function consentForRun(allow: readonly Consent[]): Consent[] {
  const words = (process.env["BERTH_ALLOW"] ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const forThisRun = words.map((word) => {
    const consent = CONSENTS.find((known) => known === word);
    if (!consent) throw new UserError("config", `BERTH_ALLOW: "${word}" is not one of ${CONSENTS.join(", ")}.`);
    return consent;
  });
  return [...new Set([...allow, ...forThisRun])];
}

export function howToConsent(consent: Consent): string {
  return `To go ahead anyway, add ${consent} to berth:allow, or set BERTH_ALLOW=${consent} for one run.`;
}
