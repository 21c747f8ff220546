import assert from "node:assert/strict";
import { refusePendingChanges } from "../../../programs/kubelet-editor/pending.ts";

const STARTED = Date.parse("2026-03-01T10:00:00Z");
const KUBELET = {
  argv: ["/usr/bin/kubelet", "--config=/config.yaml", "--config-dir=/conf.d"],
  executable: "/usr/bin/kubelet",
  unit: `MainPID=7
ExecMainStartTimestamp=Sun 2026-03-01 10:00:00 UTC
EnvironmentFiles=/kubeadm-flags.env (ignore_errors=yes)
EnvironmentFiles=/etc/default/kubelet (ignore_errors=yes)
FragmentPath=/kubelet.service
DropInPaths=/kubelet.service.d/10-kubeadm.conf /kubelet.service.d/20-site.conf
`,
};
const FILES = { list: () => ["10-site.conf", "notes.txt"], resolve: (path) => path };

/** Why a host is refused on which these files were written so long after the kubelet's start, and no others exist. */
function refusalOf(paths, { afterMs = 1000, ...kubelet } = {}) {
  const modifiedAt = (path) => (paths.includes(path) ? STARTED + afterMs : undefined);
  try {
    return refusePendingChanges({ ...KUBELET, ...kubelet }, FILES, modifiedAt);
  } catch ({ message }) {
    return message;
  }
}

describe("a change on a host that waits for the kubelet's next restart", () => {
  it("is refused with the file that has it, and the way on", () => {
    const ofUnit = [
      "/kubeadm-flags.env",
      "/etc/default/kubelet",
      "/kubelet.service",
      "/kubelet.service.d/20-site.conf",
    ];
    for (const path of ["/config.yaml", "/conf.d/10-site.conf", ...ofUnit]) {
      assert.match(refusalOf([path, "/conf.d"]), new RegExp(`^${path} changed after .* restart the kubelet yourself`));
    }
  });

  it("may be a deleted drop-in, or a new version of the kubelet", () => {
    assert.match(refusalOf(["/conf.d"]), /^\/conf\.d changed after/);
    assert.match(refusalOf([], { executable: "/usr/bin/kubelet (deleted)" }), /^\/usr\/bin\/kubelet changed after/);
  });

  it("is not a file that was written just before the start, nor one that the kubelet does not read", () => {
    assert.equal(refusalOf(["/config.yaml", "/conf.d"], { afterMs: 999 }), undefined);
    assert.equal(refusalOf(["/conf.d/notes.txt"]), undefined);
  });

  it("is not ruled out if the time of the start is unknown", () => {
    assert.match(refusalOf([], { unit: "ExecMainStartTimestamp=\n" }), /does not say when the kubelet started/);
  });
});
