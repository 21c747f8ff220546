/** An add-on that berth does not know, for use in a pool's `keep`. */
export interface CustomAddOnSettings {
  /** Its DaemonSets, each as `namespace/name`. `*` matches any text. */
  daemonSets: string | string[];
  /** The object from which its operator reads tolerations. Omit `namespace` if it has none. */
  object: { apiVersion: string; kind: string; namespace?: string; name: string };
  /** The path of the list of tolerations in that object, as in `spec.agent.tolerations`. */
  path: string;
}

/** As parsed. Users have this in their state, because an undo needs it when the config no longer has it. */
export interface CustomAddOn extends CustomAddOnSettings {
  name: string;
  daemonSets: string[];
}
