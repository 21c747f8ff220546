import { type Catalog, type CodeOf, makersOf, type Words } from "../report/finding.ts";

export const INSTALL_FINDINGS = {
  namespaceInUse: {
    level: "warning",
    topic: "namespace",
    words: ({ namespace }: { namespace: string }) => ({
      message: `The namespace ${namespace} is not deleted, because it contains objects that berth did not create`,
    }),
  },
  namespaceUnchecked: {
    level: "warning",
    topic: "namespace",
    words: ({ namespace }: { namespace: string }) => ({
      message: `The namespace ${namespace} is not deleted, because berth cannot tell what it contains. It could not list`,
      cure: "Delete it yourself if nobody needs it.",
    }),
  },
  namespaceNotReviewed: {
    level: "warning",
    topic: "namespace",
    words: ({ namespace }: { namespace: string }) => ({
      message: `The namespace ${namespace} is not deleted, because the reviewed plan does not show its deletion.`,
      cure: "Delete it yourself if nobody needs it.",
    }),
  },
  namespaceTerminating: {
    level: "warning",
    topic: "namespace",
    words: ({ namespace }: { namespace: string }) => ({
      message: `The namespace ${namespace} was deleted, but is still terminating.`,
      cure: `Run kubectl describe namespace ${namespace} to see what blocks it.`,
    }),
  },
} as const satisfies Catalog;

export type InstallCode = CodeOf<typeof INSTALL_FINDINGS>;

export const { about, finding } = makersOf(INSTALL_FINDINGS);

/** For something of berth's own that runs, and that only the cluster knows of. `key` is its name under `berth:`. */
export function leftOverWords(key: string): (values: { owner: string }) => Words {
  return ({ owner }) => ({
    message: `The cluster runs a ${key} that belongs to ${owner}, but it is in neither the stack's state nor its config.`,
    cure: `To keep it, set berth:${key}. Otherwise berth would remove it.`,
  });
}

/** For the pull secrets that the pods of berth's `key` would lack. */
export function pullSecretWords(key: string, namespace: string): () => Words {
  return () => ({
    message: `The ${key}'s pods run in the namespace ${namespace}, which lacks these Secrets of berth:imagePullSecrets`,
    cure: "Create the namespace if it does not exist, copy the Secrets into it, and run the command again.",
  });
}
