import { createHash } from "node:crypto";

// Random little clusters, each with a change. Nodes, namespaces and label keys bear the scenario's name, so that many
// can share one scheduler.

const ZONE = "topology.kubernetes.io/zone";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const VALUES = { zone: ["a", "b", "c"], disk: ["ssd", "hdd"], rank: ["1", "2", "3"] };

function diceOf(seed) {
  let throws = 0;
  const roll = () => createHash("sha256").update(`${seed} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
  const pick = (items) => items[Math.floor(roll() * items.length)];
  return {
    pick,
    /** What `make` gives, so often out of 1, and otherwise undefined. */
    maybe: (chance, make = () => true) => (roll() < chance ? make() : undefined),
    some: (least, most, make) =>
      Array.from({ length: least + Math.floor(roll() * (most - least + 1)) }, (_, index) => make(index)),
  };
}

export function scenarioOf(seed) {
  const { pick, maybe, some } = diceOf(seed);
  const name = `s${seed}`;
  const key = (short) => `${name}.test/${short}`;
  const taint = () => ({
    key: pick(["x", "y"]),
    value: pick(["1", "2"]),
    effect: pick(["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"]),
  });

  const first = some(3, 6, (index) => ({
    name: `${name}-${index}`,
    labels: {
      scenario: name,
      [key("host")]: `${index}`,
      [ZONE]: maybe(0.9, () => pick(VALUES.zone)),
      ...Object.fromEntries(
        Object.entries(VALUES).map(([short, values]) => [key(short), maybe(0.93, () => pick(values))]),
      ),
    },
    taints: maybe(0.15, () => [taint()]) ?? [],
    allocatable: {
      cpu: pick(["2", "4"]),
      memory: pick(["4Gi", "8Gi"]),
      pods: pick(["3", "20", "20"]),
      "example.com/gpu": maybe(0.6, () => "2"),
    },
    unschedulable: maybe(0.1),
  }));

  /** Gives some nodes a taint, takes their taints away, or sets or removes a label. */
  function edited(nodes) {
    const [added, short, share] = [
      taint(),
      pick(["zone", "zone", "zone", "disk", "disk", "rank", ZONE]),
      pick([0.1, 0.4, 0.7]),
    ];
    const label = { [short === ZONE ? ZONE : key(short)]: maybe(0.7, () => pick(VALUES[short] ?? VALUES.zone)) };
    const tainted = (node) => ({ taints: [...node.taints.filter((other) => other.key !== added.key), added] });
    const relabelled = (node) => ({ labels: { ...node.labels, ...label } });
    const [edit, one] = [
      pick([
        tainted,
        tainted,
        tainted,
        relabelled,
        relabelled,
        relabelled,
        relabelled,
        relabelled,
        () => ({ taints: [] }),
      ]),
      pick(nodes),
    ];
    return nodes.map((node) => (node === one || maybe(share) ? { ...node, ...edit(node) } : node));
  }
  // An earlier edit leaves pods where they no longer belong.
  const before = maybe(0.25, () => edited(first)) ?? first;
  const after = maybe(0.4, () => edited(edited(before))) ?? edited(before);

  const namespaces = ["a", "b"].map((team) => ({
    name: `${name}-${team}`,
    labels: { team },
    annotations: maybe(0.12, () => ({ "scheduler.alpha.kubernetes.io/node-selector": `${key("disk")}=ssd` })),
  }));

  function requirement() {
    const [short, operator] = [
      pick(["zone", "disk"]),
      pick(["In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
    ];
    if (/^(Gt|Lt)/.test(operator)) return { key: key("rank"), operator, values: [operator === "Gt" ? "1" : "3"] };
    return {
      key: key(short),
      operator,
      values: operator.endsWith("In") ? some(1, 2, () => pick(VALUES[short])) : undefined,
    };
  }
  const nodeTerm = () =>
    maybe(0.1, () => ({
      matchFields: [{ key: "metadata.name", operator: pick(["In", "NotIn"]), values: [pick(first).name] }],
    })) ?? {
      matchExpressions: some(1, 2, requirement),
    };
  const toleration = () => {
    const { key, value, effect } = taint();
    return pick([
      { key, operator: "Exists" },
      { key, value },
      { key, value, effect },
      { operator: "Exists", effect },
    ]);
  };
  const peers = (app) => ({
    topologyKey: key(pick(["host", "zone"])),
    ...(maybe(0.06, () => ({ labelSelector: pick([{}, undefined]) })) ?? {
      labelSelector: maybe(0.2, () => ({
        matchExpressions: [{ key: "app", operator: pick(["Exists", "DoesNotExist"]) }],
      })) ?? { matchLabels: { app } },
      matchLabelKeys: maybe(0.2, () => ["track"]),
    }),
  });
  function podTerm(app) {
    const term = peers(app);
    return {
      ...term,
      mismatchLabelKeys: term.labelSelector && !term.matchLabelKeys ? maybe(0.12, () => ["track"]) : undefined,
      namespaces: maybe(0.2, () => some(1, 2, () => pick(namespaces).name)),
      namespaceSelector: maybe(0.2, () => pick([{}, { matchLabels: { team: pick(["a", "b"]) } }])),
    };
  }
  const spread = (app) => ({
    ...peers(app),
    maxSkew: pick([1, 1, 2]),
    whenUnsatisfiable: "DoNotSchedule",
    minDomains: maybe(0.25, () => pick([2, 3])),
    nodeAffinityPolicy: pick([undefined, "Honor", "Ignore"]),
    nodeTaintsPolicy: pick([undefined, "Honor", "Ignore"]),
  });
  const container = (containerName) => ({
    name: containerName,
    image: "none",
    resources: maybe(0.55, () =>
      pick([
        { requests: { cpu: pick(["300m", "1", "1500m"]) } },
        { requests: { memory: pick(["1Gi", "3Gi"]) } },
        { limits: { "example.com/gpu": "1" } },
      ]),
    ),
    ports: maybe(0.1, () => [
      {
        containerPort: 80,
        hostPort: containerName === "main" ? 80 : 81,
        protocol: pick(["TCP", "TCP", "UDP"]),
        hostIP: pick([undefined, "127.0.0.1", "127.0.0.2"]),
      },
    ]),
  });

  function tie() {
    const [short, labels] = [pick(["host", "zone", ZONE]), pick(first).labels];
    if (short === ZONE)
      return {
        labels: {
          [pick([ZONE, "failure-domain.beta.kubernetes.io/zone"])]: some(1, 2, () => pick(VALUES.zone)).join("__"),
        },
      };
    const matchExpressions = [{ key: key(short), operator: "In", values: [labels[key(short)] ?? "a"] }];
    return { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } } };
  }

  const apps = some(3, 4, (index) => `w${index}`);
  const pods = apps.flatMap((app) => {
    const { name: namespace, annotations } = pick([namespaces[0], ...namespaces]);
    const spec = {
      nodeSelector: {
        scenario: name,
        ...maybe(0.2, () => ({ [key("disk")]: annotations ? "ssd" : pick(VALUES.disk) })),
      },
      tolerations: some(0, 2, () => maybe(0.5, toleration)).filter(Boolean),
      affinity: {
        nodeAffinity: maybe(0.2, () => ({ [REQUIRED]: { nodeSelectorTerms: some(1, 2, nodeTerm) } })),
        podAffinity: maybe(0.17, () => ({ [REQUIRED]: some(1, pick([1, 2]), () => podTerm(pick(apps))) })),
        podAntiAffinity: maybe(0.25, () => ({ [REQUIRED]: [podTerm(pick([app, pick(apps)]))] })),
      },
      topologySpreadConstraints: maybe(0.25, () => [
        ...new Map(some(1, 2, () => spread(app)).map((made) => [made.topologyKey, made])).values(),
      ]),
      containers: [container("main")],
      initContainers: maybe(0.15, () =>
        some(1, 2, (index) => ({ ...container(`init-${index}`), restartPolicy: maybe(0.5, () => "Always") })),
      ),
      runtimeClassName: maybe(0.08, () => "heavy"),
    };
    const storage = maybe(0.15, () => "own") ?? maybe(0.08, () => "ephemeral");
    return some(1, storage === "ephemeral" ? 1 : 4, (index) => ({
      id: `${app}-${index}`,
      namespace,
      app,
      labels: { app, track: pick(["old", "new"]) },
      spec,
      volume: storage === "own" ? tie() : undefined,
      mayWait: maybe(0.12),
      isEphemeral: storage === "ephemeral",
    }));
  });

  const allowedTopologies = [
    { matchLabelExpressions: [{ key: key("zone"), values: [...new Set(some(1, 3, () => pick(VALUES.zone)))] }] },
  ];
  return { seed, name, nodes: { first, before, after }, namespaces, pods, allowedTopologies };
}
