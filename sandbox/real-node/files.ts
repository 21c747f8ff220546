import { randomBytes } from "node:crypto";
import { PAUSE_IMAGE } from "./images.ts";

export const KUBELET_CONFIG = "/var/lib/kubelet/config.yaml";
/** Holds `KUBELET_EXTRA_ARGS=…`, as on a kubeadm host. */
export const KUBELET_ENVIRONMENT = "/etc/default/kubelet";
/** Inside the node, the address of the `kubernetes` Service leads to the API server, with no kube-proxy. */
export const API_ADDRESS = "10.96.0.1:443";

const CONFIG = `# The kubelet of a sandbox node.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization:
    mode:   AlwaysAllow   # only the tunnel leads here
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable:
- none
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
`;

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE.name}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
`;

const NETWORK = {
  cniVersion: "0.4.0",
  name: "pods",
  plugins: [{ type: "ptp", ipam: { type: "host-local", subnet: "203.0.113.0/24", routes: [{ dst: "0.0.0.0/0" }] } }],
};

const PROXY = "ExecStart=/lib/systemd/systemd-socket-proxyd";

function unitsFor(address: string): Record<string, string[]> {
  const wants = "Wants=systemd-journald.socket api.socket kubelet-door.socket containerd.service kubelet.service";
  return {
    "default.target": ["[Unit]", wants],
    "sysinit.target": ["[Unit]"],
    "basic.target": ["[Unit]"],
    "systemd-journald.socket": [
      ...["[Socket]", "ListenStream=/run/systemd/journal/stdout", "ListenDatagram=/run/systemd/journal/socket"],
      "PassCredentials=yes",
    ],
    "systemd-journald.service": ["[Service]", "ExecStart=/lib/systemd/systemd-journald", "StandardOutput=null"],
    "api.socket": ["[Socket]", `ListenStream=${API_ADDRESS}`],
    "api.service": ["[Service]", `${PROXY} /mnt/sockets/api`],
    "kubelet-door.socket": ["[Socket]", "ListenStream=/mnt/sockets/kubelet"],
    "kubelet-door.service": ["[Service]", `${PROXY} 127.0.0.1:10250`],
    "containerd.service": [
      ...["[Service]", "Type=notify", "ExecStart=/usr/bin/containerd", "KillMode=process", "Delegate=yes"],
    ],
    "kubelet.service": [
      ...["[Unit]", "After=containerd.service api.socket", "[Service]", `EnvironmentFile=${KUBELET_ENVIRONMENT}`],
      `ExecStart=/opt/bin/kubelet --kubeconfig=/etc/kubernetes/kubelet.conf --config=${KUBELET_CONFIG} --node-ip=${address} $KUBELET_EXTRA_ARGS`,
      ...["Restart=always", "RestartSec=1"],
    ],
  };
}

/** All that a node has outside /usr, by path. */
export function filesOf(name: string, address: string, kubeconfig: string): Record<string, string> {
  const units = Object.entries(unitsFor(address));
  return {
    ...Object.fromEntries(units.map(([unit, lines]) => [`/etc/systemd/system/${unit}`, `${lines.join("\n")}\n`])),
    "/etc/systemd/journald.conf": "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n",
    "/etc/machine-id": `${randomBytes(16).toString("hex")}\n`,
    "/etc/os-release": 'ID=sandbox\nPRETTY_NAME="Sandbox Linux"\n',
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "/etc/group": "root:x:0:\n",
    "/etc/hosts": `127.0.0.1 localhost\n${address} ${name}\n`,
    "/etc/resolv.conf": "",
    "/etc/containerd/config.toml": CONTAINERD,
    "/etc/cni/net.d/10-pods.conflist": JSON.stringify(NETWORK),
    "/etc/kubernetes/kubelet.conf": kubeconfig,
    [KUBELET_CONFIG]: CONFIG,
    [KUBELET_ENVIRONMENT]: "KUBELET_EXTRA_ARGS=\n",
  };
}
