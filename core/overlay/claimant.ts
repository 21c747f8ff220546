import type { StackContext } from "../steps/stack-context.ts";

// A claimant is who wants an entry, written `owner#component/part`: for example `berth/prod#berth/pools`.

export type Whose = (claimant: string) => boolean;

export function claimantOf({ owner, component }: Pick<StackContext, "owner" | "component">, part: string): string {
  return `${owner}#${component}/${part}`;
}

export function ownerOf(claimant: string): string {
  return claimant.replace(/#.*/s, "");
}

export function componentOf(claimant: string): string {
  return claimant.slice(claimant.indexOf("#") + 1, claimant.lastIndexOf("/"));
}

/** That one claimant. */
export function only(claimant: string): Whose {
  return (other) => other === claimant;
}

/** Any part of any component of one stack. */
export function ofStack(owner: string): Whose {
  return (claimant) => claimant.startsWith(`${owner}#`);
}
