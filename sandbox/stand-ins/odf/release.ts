export const RELEASES = ["4.14", "4.15", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22", "5.0"];
export const DEFAULT_RELEASE = "4.20";

export interface Release {
  /** Such as `4.20.3`. */
  version: string;
  channel: string;
  /** For comparing: 4.20 is 420, 5.0 is 500. */
  number: number;
  /** A `.0` of 4.20 or 4.21 plays the builds in which a placement key's tolerations still replaced the defaults. */
  early: boolean;
}

/** Takes `4.20` or `4.20.0`. A release after the last known one behaves like that one. */
export function parseRelease(text: string): Release {
  const [, major, minor, patch = "3"] = /^(\d+)\.(\d\d?)(?:\.(\d+))?$/.exec(text) ?? [];
  const number = Number(major) * 100 + Number(minor);
  if (!(number >= 414)) {
    throw new Error(`The stand-ins know no ODF release ${JSON.stringify(text)}. Take one of ${RELEASES.join(", ")}.`);
  }
  const line = `${Number(major)}.${Number(minor)}`;
  return { version: `${line}.${patch}`, channel: `stable-${line}`, number, early: patch === "0" && number <= 421 };
}
