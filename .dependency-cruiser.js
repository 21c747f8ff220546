const LAYERS = ["programs/|index\\.ts", "stacks/", "components/", "planner/|features/|core/", "kube/", "base/"];
const anyOf = (layers) => `^(${layers.join("|")})`;

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: "imports-point-down",
      severity: "error",
      from: { path: anyOf([layer]) },
      to: { path: anyOf(LAYERS.slice(0, index + 1)) },
    })),
    {
      name: "sandbox-is-for-tests",
      severity: "error",
      from: { path: anyOf(LAYERS) },
      to: { path: "^(sandbox|test|bench)/" },
    },
    {
      name: "stand-ins-are-a-second-opinion",
      severity: "error",
      from: { path: "^sandbox/stand-ins/(odf/|machine-config)" },
      to: { path: anyOf(LAYERS) },
    },
    {
      name: "agent-imports-no-pulumi",
      severity: "error",
      from: { path: "^programs/agent/" },
      to: { path: "@pulumi/", reachable: true },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, exclude: { path: "^(dist|\\.sandbox)/" } },
};
