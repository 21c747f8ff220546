import type { StackContext } from "../steps/stack-context.ts";

// A claimant is who wants an entry, written `owner#component/part`: for example `berth/prod#berth/pools`.

export type Whose = (claimant: string) => boolean;

export function claimantOf({ owner, scope }: Pick<StackContext, "owner" | "scope">, part: string): string {
  return `${owner}#${scope}/${part}`;
}

export function ownerOf(claimant: string): string {
  return claimant.replace(/#.*/s, "");
}

/** Any part of any component of one stack. */
export function ofStack(owner: string): Whose {
  return (claimant) => claimant.startsWith(`${owner}#`);
}

/** Any part of one component. */
export function ofComponent(site: Pick<StackContext, "owner" | "scope">): Whose {
  const prefix = claimantOf(site, "");
  return (claimant) => claimant.startsWith(prefix);
}
