import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseLsblk } from "../../../programs/agent/linux/lsblk.ts";
import { WHY } from "../../../programs/agent/machine.ts";
import { FakeNode, has, skipUnless, verdicts } from "../../support/fake-node.js";

const SAMPLES = join(import.meta.dirname, "../../../../shared/samples/disks");

const EXPECTED = {
  "01-multipath-partitioned": { "/dev/mapper/mpathayt": WHY.held },
  "03-lvm-thin-drbd": { "/dev/nvme0n1": WHY.held, "/dev/nvme1n1": WHY.partitioned },
  "04-nvme-lvm-swap-loop": { "/dev/nvme0n1": WHY.partitioned, "/dev/sda": WHY.partitioned },
  "05-virtio": { "/dev/vda": WHY.partitioned },
};

const flatten = (row) => [row, ...(row.children ?? []).flatMap(flatten)];

/** The devices of a capture and how they are stacked. All are left blank and unmounted, which is the harder case. */
function layOut(node, capture) {
  const rows = JSON.parse(capture).blockdevices.flatMap(flatten);
  const isMapped = ({ kname }) => basename(kname).startsWith("dm-");
  const isPartition = (row) => row.type === "part" && !isMapped(row);
  for (const row of rows.filter((each) => !isPartition(each))) {
    const [name, alias, { size }] = [basename(row.kname), basename(row.name), row];
    if (isMapped(row)) node.addMap(name, { alias, size, uuid: `${row.type}-${alias}`, over: [] });
    else node.addDisk(name, { size, ...(row.wwn && { "device/wwid": row.wwn }) });
  }
  for (const row of rows.filter(isPartition)) node.addPartition(basename(row.pkname), basename(row.kname), row.size);
  for (const row of rows.filter((each) => each.pkname && !isPartition(each))) {
    const lower =
      row.type === "mpath" ? rows.filter(({ fstype }) => fstype === "mpath_member") : [{ kname: row.pkname }];
    for (const { kname } of lower) node.stack(basename(row.kname), basename(kname));
  }
  return rows;
}

describe("the disks of real machines", () => {
  before(function () {
    skipUnless(this, existsSync(SAMPLES) && has("lsblk", "blkid"), "util-linux and the captures in ../shared/samples");
  });

  for (const [sample, expected] of Object.entries(EXPECTED)) {
    it(`calls none in use free in ${sample}, whatever is allowed, and still finds one that is added`, async () => {
      const capture = readFileSync(join(SAMPLES, `${sample}.lsblk.json`), "utf8");
      const node = new FakeNode();
      try {
        assert.equal(parseLsblk(capture).size, layOut(node, capture).length);
        node.addDisk("sdzz");
        const scan = await node.scan({ allowShared: true, allowUnknownData: true, minSize: 0 });
        assert.deepEqual(verdicts(scan), { ...expected, "/dev/sdzz": "free" });
      } finally {
        node.remove();
      }
    });
  }
});
