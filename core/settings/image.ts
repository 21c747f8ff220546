/** The one image that berth's pods use. The digest is that of the multi-architecture index of Node 24.22.1. */
export const DEFAULT_IMAGE =
  "docker.io/library/node:24-slim@sha256:55fb5f5a527ea2c5c4a95f963e48ef90aa38c7b346054fdc8ee9957a2b55d205";

export interface PodImage {
  image: string;
  /** Names of Secrets in the pods' namespace. */
  imagePullSecrets: string[];
}
