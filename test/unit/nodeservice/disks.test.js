import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { constants, mkdirSync, rmSync, truncateSync } from "node:fs";
import fsPromises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";
import { parseLsblk } from "../../../programs/agent/linux/lsblk.ts";
import { WHY } from "../../../programs/agent/machine.ts";
import { FakeNode, GI, has, MI, skipUnless, verdicts, writeAt } from "../../support/fake-node.js";

const NONE = { claims: [], attached: [] };

// Where a test names a project's issue, it is a fault that another discovery agent had.
describe("which disks are free, with the real lsblk and blkid on a folder laid out like a node", () => {
  let node;
  const verdictsOf = async (...args) => verdicts(await node.scan(...args));
  const fieldOf = async (field, settings) => (await node.scan(settings)).disks.map((disk) => disk[field]);

  before(function () {
    skipUnless(this, has("lsblk", "blkid", "mkswap"), "util-linux");
  });
  beforeEach(() => (node = new FakeNode()));
  afterEach(() => node.remove());

  it("calls a blank disk free, with its size, class and stable ID", async () => {
    node.addDisk("sdb", { "device/wwid": "naa.5000c500a1b2c3d4" });
    node.addDisk("nvme0n1", { size: 20 * GI, "queue/rotational": 0, wwid: "eui.0025385b71b07e2f" });
    node.addDisk("vda", { "queue/rotational": 0, serial: "data 1" });
    assert.deepEqual((await node.scan()).disks, [
      { path: "/dev/nvme0n1", id: "eui.0025385b71b07e2f", fingerprint: "kddTV_12s4", class: "nvme", size: 20 * GI },
      { path: "/dev/sdb", id: "naa.5000c500a1b2c3d4", fingerprint: "FRtzcEKLJ1", class: "hdd", size: 10 * GI },
      { path: "/dev/vda", id: "serial.data_1", class: "ssd", size: 10 * GI },
    ]);
  });

  it("finds no disk, and no fault, on a node that has none", async () => {
    assert.deepEqual(await node.scan(), { disks: [] });
  });

  const RULED_OUT = {
    "read-only": [{ ro: 1 }, WHY.readOnly],
    "removable and on USB": [{ removable: 1, bus: "pci0000:00/usb2/2-1/host6" }, WHY.removable],
    "on USB, though not removable": [{ bus: "pci0000:00/usb2/2-1/host6" }, WHY.removable],
    "too small": [{ size: GI - 512 }, WHY.small],
    offline: [{ "device/state": "offline" }, WHY.offline],
    "on Fibre Channel": [{ bus: "pci0000:00/host3/rport-3:0-0/target3:0:0" }, WHY.shared],
    "a cloud's network volume": [{ "device/model": "Amazon Elastic Block Store" }, WHY.shared],
    "a volume of Alibaba": [{ "device/model": "Alibaba Cloud Elastic Block Storage" }, WHY.shared],
    "a volume of DigitalOcean": [{ "device/vendor": "DO      ", "device/model": "Volume  " }, WHY.shared],
    "a volume of Hetzner": [{ "device/vendor": "HC      ", "device/model": "Volume  " }, WHY.shared],
    "a volume of Scaleway": [{ "device/vendor": "SCW     ", "device/model": "sbs     " }, WHY.shared],
  };
  for (const [what, [attributes, reason]] of Object.entries(RULED_OUT)) {
    it(`rules out a blank disk that is ${what}`, async () => {
      node.addDisk("sdb", attributes);
      assert.deepEqual(await verdictsOf(), { "/dev/sdb": reason });
    });
  }

  it("offers a blank disk in a hot-swap bay, but neither one in use there nor a memory card (ceph 49954)", async () => {
    for (const name of ["mmcblk1", "sdb", "sdc"]) node.addDisk(name, { removable: 1 });
    writeAt(node.path("dev/sdc"), 0, "data");
    assert.deepEqual(Object.values(await verdictsOf()), [WHY.removable, "free", WHY.unknownData]);
  });

  it("fails the scan, and names the disk, if sysfs does not list its holders or lsblk leaves it out", async () => {
    for (const name of ["sdb", "sdc"]) node.addDisk(name);
    rmSync(node.path("sys/block/sdc/holders"), { recursive: true });
    assert.deepEqual(await node.scan(), { disks: [], failure: "sysfs does not list the holders of sdc" });
    mkdirSync(node.path("sys/block/sdc/holders"));
    node.set("sdc", { dev: "1:0" }); // lsblk takes that for a RAM disk
    assert.deepEqual(await node.scan(), { disks: [], failure: "lsblk and sysfs do not agree on sdc" });
  });

  it("does not take a disk with a serial number of zeros for a volume whose handle has zeros too", async () => {
    node.addDisk("sdb", { "device/serial": "000000000001" });
    const attached = ["kubernetes.io/csi/rbd.csi.ceph.com^0001-0011-openshift-storage-0000000000000001-5f3a"];
    assert.deepEqual(await verdictsOf({}, { attached }), { "/dev/sdb": "free" });
  });

  describe("two disks with one WWID (harvester 6604, 4494; scrutiny 435)", () => {
    const [ZEROS, REAL] = ["naa.0000000000000000", "naa.5000c500a1b2c3d4"];
    const serials = (...both) => both.map((serial) => ({ "device/serial": serial }));
    const sata = (disks) => disks.map((disk) => ({ ...disk, "device/vendor": "ATA     " }));
    const onPorts = (disks) => disks.map((disk, port) => ({ ...disk, bus: `pci0000:00/ata${port}/host${port}` }));
    const CASES = {
      "it is all zeros and their serial numbers differ": [ZEROS, serials("A1", "B2"), "free"],
      "it is a placeholder and they have no serial numbers": ["naa.5000000000000001", [{}, {}], "free"],
      "they are SATA drives with different serial numbers": [REAL, sata(serials("A1", "B2")), "free"],
      "each is on a SATA port of its own": [ZEROS, onPorts(serials("0", "0")), "free"],
      "it is all zeros and they have one serial number too": [ZEROS, serials("A1", "A1"), WHY.twin],
      "they are SATA drives with one serial number": [REAL, sata(serials("A1", "A1")), WHY.twin],
      "only one has a serial number": [REAL, sata([...serials("A1"), {}]), WHY.twin],
      "their serial numbers may be those of an array's controllers": [REAL, serials("A1", "B2"), WHY.twin],
    };
    for (const [when, [wwid, disks, verdict]] of Object.entries(CASES)) {
      it(`are ${verdict === "free" ? "free" : "taken for two paths to one"} if ${when}`, async () => {
        ["sdb", "sdc"].forEach((name, index) => node.addDisk(name, { "device/wwid": wwid, ...disks[index] }));
        assert.deepEqual(await verdictsOf(), { "/dev/sdb": verdict, "/dev/sdc": verdict });
      });
    }

    it("are free if they are two namespaces of one NVMe drive", async () => {
      for (const nsid of [1, 2]) node.addDisk(`nvme0n${nsid}`, { nsid, wwid: "eui.0025385b", "device/serial": "A1" });
      assert.deepEqual(Object.values(await verdictsOf()), ["free", "free"]);
    });

    it("stay excluded by that WWID, which was the ID of the first", async () => {
      for (const name of ["sdb", "sdc"]) node.addDisk(name, { "device/wwid": ZEROS, "device/serial": name });
      assert.deepEqual(Object.values(await verdictsOf({ exclude: ZEROS })), [WHY.excluded, WHY.excluded]);
    });
  });

  it("never lists virtual devices, CD drives or empty ones (LSO 599, ghw 422, openebs 3020)", async () => {
    const names = "loop0 ram0 zram0 sr0 rbd0 nbd0 drbd1000 zd0 md0 bcache0 pxd0 scinia ublkb0 mmcblk0boot0";
    for (const name of names.split(" ")) node.addDisk(name, { "queue/rotational": 0 });
    node.addDisk("sdz", { size: 0 });
    assert.deepEqual(await verdictsOf({ allowShared: true }), {});
  });

  it("never lists iSCSI, NVMe over fabrics or a volume that CSI has attached (kURL 3141)", async () => {
    node.addDisk("sdb", { bus: "platform/host7/session1/target7:0:0" });
    node.addDisk("nvme1n1", { "device/transport": "tcp" });
    node.addDisk("nvme2n1", { bus: "virtual/nvme-subsys2", "device/nvme2/transport": "rdma" });
    node.addDisk("nvme3n1", { "device/serial": "vol0a1b2c3d4e5f60718" });
    const attached = ["kubernetes.io/csi/ebs.csi.aws.com^vol-0a1b2c3d4e5f60718"];
    assert.deepEqual(await verdictsOf({ allowShared: true }, { attached }), {});
  });

  it("lists an NVMe namespace once, and is not stopped by its hidden path (lxd 7313)", async () => {
    node.addDisk("nvme0n1", { bus: "virtual/nvme-subsys0", "device/nvme0/transport": "pcie" });
    node.addDisk("nvme0c0n1", { hidden: 1 });
    rmSync(node.path("sys/block/nvme0c0n1/dev"));
    assert.deepEqual(await verdictsOf(), { "/dev/nvme0n1": "free" });
  });

  it("offers no partition, nor a disk that has one, be it a phantom (rook 7940, 8046, 11408)", async () => {
    node.addDisk("sdb");
    node.addPartition("sdb", "sdb2", 5 * GI);
    assert.deepEqual(await verdictsOf({ allowUnknownData: true }), { "/dev/sdb": WHY.partitioned });
  });

  it("needs no guess at the system disk when the root is on LVM (openebs 2727, node-disk-manager 186)", async () => {
    for (const name of ["nvme0n1", "nvme1n1"]) node.addDisk(name);
    node.addMap("dm-0", { alias: "vg-root", uuid: "LVM-abc", over: ["nvme0n1"] });
    assert.deepEqual(await verdictsOf(), { "/dev/nvme0n1": WHY.held, "/dev/nvme1n1": "free" });
  });

  it("goes by the node's mounts and swap, raw block volumes too (local-storage-operator 7de7036d)", async () => {
    const [number] = ["sdb", "sdc", "sdd", "sde", "sdf", "sdg"].map((name) => node.addDisk(name));
    node.append("proc/1/mountinfo", `30 1 ${number} / /data\\040dir rw shared:1 - xfs /dev/root rw`);
    node.append("proc/1/mountinfo", "31 1 0:45 / /pool rw - btrfs /dev/sdc rw");
    node.append("proc/1/mountinfo", "32 1 0:5 /sdd /var/lib/kubelet/volumeDevices/pv rw shared:2 - devtmpfs udev rw");
    node.append("proc/swaps", "/host/dev/sde   partition\t1048572\t0\t-2");
    node.addDisk("loop0", { "loop/backing_file": "/dev/sdf" });
    const reasons = [WHY.mounted, WHY.mounted, WHY.mounted, WHY.swap, WHY.held, "free"];
    assert.deepEqual(Object.values(await verdictsOf()), reasons);
  });

  it("tells the disks that the node runs from", async () => {
    const [, whole] = ["sda", "sdb", "sdc"].map((name) => node.addDisk(name));
    const [boot, data] = ["sda", "sdc"].map((name) => node.addPartition(name, `${name}1`));
    node.append("proc/1/mountinfo", `30 1 ${boot} / /boot rw - xfs /dev/sda1 rw`);
    node.append("proc/1/mountinfo", `31 1 ${whole} / /sysroot rw - xfs /dev/root rw`);
    node.append("proc/1/mountinfo", `32 1 ${data} / /boot/data rw - xfs /dev/sdc1 rw`);
    assert.deepEqual(Object.values(await verdictsOf()), [WHY.system, WHY.system, WHY.partitioned]);
  });

  it("fails the scan, and calls nothing free, if it cannot read the node's mounts", async () => {
    node.addDisk("sdb");
    const scanner = node.scanner();
    assert.deepEqual(verdicts(await scanner.scan(NONE)), { "/dev/sdb": "free" });
    rmSync(node.path("proc/1/mountinfo"));
    const { disks, failure } = await scanner.scan(NONE);
    assert.deepEqual(disks, []);
    assert.match(failure, /mountinfo/);
  });

  it("takes a signature from the disk, not from udev (rook 1738, 9470; local-storage-operator 92a463cb)", async () => {
    const [, stale] = ["sdb", "sdc"].map((name) => node.addDisk(name));
    execFileSync("mkswap", [node.path("dev/sdb")], { stdio: "ignore" });
    node.write(`run/udev/data/b${stale}`, "E:ID_FS_TYPE=ext4\n");
    assert.deepEqual(await verdictsOf({ allowUnknownData: true }), {
      "/dev/sdb": "has a signature: swap",
      "/dev/sdc": "free",
    });
  });

  it("knows BlueStore by a copy of its label when the first was wiped", async () => {
    node.addDisk("sdb");
    writeAt(node.path("dev/sdb"), GI, "bluestore block device\n");
    assert.deepEqual(await verdictsOf({ allowUnknownData: true }), { "/dev/sdb": WHY.blueStore });
  });

  for (const position of [0, MI + 1080, 2 * MI - 1, 10 * GI - MI, 10 * GI - 1]) {
    it(`rules out a disk for one byte at ${position}, unless unknown data is allowed`, async () => {
      node.addDisk("sdb");
      writeAt(node.path("dev/sdb"), position, [1]);
      assert.deepEqual(await verdictsOf(), { "/dev/sdb": WHY.unknownData });
      assert.deepEqual(await verdictsOf({ allowUnknownData: true }), { "/dev/sdb": "free" });
    });
  }

  it("rules out a disk that cannot be read, and goes on with the others", async () => {
    for (const name of ["sdb", "sdc", "sdd", "sde"]) node.addDisk(name);
    rmSync(node.path("dev/sdb"));
    truncateSync(node.path("dev/sdc"), 3 * MI);
    rmSync(node.path("dev/sdd"));
    mkdirSync(node.path("dev/sdd"));
    const { unreadable } = WHY;
    assert.deepEqual(await fieldOf("reason", { allowUnknownData: true }), [
      unreadable,
      unreadable,
      unreadable,
      undefined,
    ]);
  });

  it("rules out a disk that hangs on its serial number, until it answers", async () => {
    for (const name of ["vda", "vdb"]) node.addDisk(name);
    const serial = node.path("sys/block/vda/serial");
    execFileSync("mkfifo", [serial]);
    const scanner = node.scanner({ exclude: "spare-me" });
    const whileSilent = await scanner.scan(NONE);
    await fsPromises.writeFile(serial, "spare-me");
    rmSync(serial);
    node.set("vda", { serial: "spare-me" });
    assert.deepEqual(verdicts(whileSilent), { "/dev/vda": WHY.silent, "/dev/vdb": "free" });
    assert.deepEqual(verdicts(await scanner.scan(NONE)), { "/dev/vda": WHY.excluded, "/dev/vdb": "free" });
  });

  it("opens a disk read-only, so that udev is not set off, and closes it again (ceph 38535)", async () => {
    node.addDisk("sdb");
    const opening = mock.method(fsPromises, "open");
    syncBuiltinESMExports();
    await node.scan().finally(() => {
      opening.mock.restore();
      syncBuiltinESMExports();
    });
    const { calls } = opening.mock;
    assert.deepEqual(
      calls.map((call) => call.arguments[1]),
      [constants.O_RDONLY | constants.O_DIRECT, constants.O_RDONLY | constants.O_EXCL],
    );
    for (const { result } of calls) assert.equal((await result).fd, -1);
  });

  describe("multipath", () => {
    const lun = { "device/wwid": "naa.60002ac0001" };
    beforeEach(() => ["sdb", "sdc"].forEach((name) => node.addDisk(name, lun)));
    const addMap = () => node.addMap("dm-0", { alias: "mpatha", uuid: "mpath-360002ac0001", over: ["sdb", "sdc"] });

    it("lists the map once, as free only where sharing is allowed", async () => {
      addMap();
      assert.deepEqual(await verdictsOf(), { "/dev/mapper/mpatha": WHY.shared });
      assert.deepEqual((await node.scan({ allowShared: true })).disks, [
        { path: "/dev/mapper/mpatha", id: "naa.60002ac0001", class: "hdd", size: 10 * GI },
      ]);
    });

    it("spares the map when one of its paths is excluded or claimed", async () => {
      addMap();
      assert.deepEqual(await verdictsOf({ allowShared: true, exclude: "sdc" }), { "/dev/mapper/mpatha": WHY.excluded });
      assert.deepEqual(await verdictsOf({ allowShared: true }, { claims: ["/dev/sdb"] }), {
        "/dev/mapper/mpatha": WHY.claimed,
      });
    });

    it("calls neither of two paths free when no map joins them", async () => {
      assert.deepEqual(await verdictsOf({ allowShared: true }), { "/dev/sdb": WHY.twin, "/dev/sdc": WHY.twin });
    });
  });

  it("tells apart disks with no serial number or the same one (directpv 536, 577, 580)", async () => {
    for (const name of ["sdb", "sdc"]) node.addDisk(name);
    for (const name of ["sdd", "sde"]) node.addDisk(name, { "device/serial": "PDNLH0BRH8" });
    const { disks } = await node.scan();
    assert.equal(new Set(disks.filter(({ reason }) => !reason).map(({ id }) => id)).size, 4);
  });

  it("keeps a disk's ID when its name changes (openebs 2823)", async () => {
    const identity = { "device/vpd_pg80": "\0\x01\0\x08ZA1B2C3D" };
    node.addDisk("sdb", identity);
    const before = await fieldOf("id");
    node.removeDisk("sdb");
    node.addDisk("sdc", identity);
    assert.deepEqual([before, await fieldOf("id")], [["serial.ZA1B2C3D"], ["serial.ZA1B2C3D"]]);
  });

  it("lets disks.class overrule a lying controller (rook 12092, DeepSea 819, hwameistor 1137)", async () => {
    for (const name of ["nvme0n1", "sdb", "vda"]) node.addDisk(name);
    assert.deepEqual(await fieldOf("class"), ["nvme", "hdd", "hdd"]);
    assert.deepEqual(await fieldOf("class", { class: "ssd" }), ["nvme", "ssd", "ssd"]);
    assert.deepEqual(await fieldOf("class", { class: { "/dev/vd*": "ssd" } }), ["nvme", "hdd", "ssd"]);
  });

  describe("links", () => {
    beforeEach(() => {
      node.addDisk("sdb", { "device/wwid": "naa.5000c5", "device/serial": "ZA1B2C3D" });
      node.addDisk("sdc");
      node.link("dev/disk/by-id/ata-Seagate_ZA1B2C3D", "../../sdb");
      node.link("dev/oracle/data1", "../sdb");
    });

    const spellings = "/dev/sdb sdb /dev/sd[ab] sd[!c] naa.5000c5 ZA1B2C3D /dev/disk/by-id/ata-Seagate_ZA1B2C3D";
    for (const exclude of `${spellings} ata-Seagate* /dev/disk/*Seagate* /dev/oracle/data?`.split(" ")) {
      it(`excludes a disk as ${exclude}`, async () => {
        assert.deepEqual(await verdictsOf({ exclude }), { "/dev/sdb": WHY.excluded, "/dev/sdc": "free" });
      });
    }

    it("follows a volume's path through absolute links, within the node", async () => {
      node.link("srv", "/var/srv");
      node.link("var/srv/db", "/dev/disk/by-id/ata-Seagate_ZA1B2C3D");
      node.link("var/loop", "/var/loop");
      const claims = ["/srv/db", "/var/loop", "/nowhere/at/all", "/dev/sdc/below"];
      assert.deepEqual(await verdictsOf({}, { claims }), { "/dev/sdb": WHY.claimed, "/dev/sdc": "free" });
    });

    it("takes a partition that is not there to name its disk", async () => {
      node.addDisk("nvme0n1");
      node.link("srv/db", "/dev/sdb2");
      const claimed = async (path) =>
        Object.entries(await verdictsOf({}, { claims: [path] })).flatMap(([disk, why]) =>
          why === WHY.claimed ? disk : [],
        );
      for (const path of ["/dev/sdb1", "/dev/disk/by-id/ata-Seagate_ZA1B2C3D-part1", "/srv/db"]) {
        assert.deepEqual(await claimed(path), ["/dev/sdb"], path);
      }
      assert.deepEqual([await claimed("/dev/nvme0n1p3"), await claimed("/dev/nvme0n12")], [["/dev/nvme0n1"], []]);
    });

    it("sees at the next scan that the Local Storage Operator has linked a disk", async () => {
      const scanner = node.scanner();
      await scanner.scan(NONE);
      node.link("mnt", "var/mnt");
      node.link("var/mnt/local-storage/localblock/ata-Seagate", "/dev/disk/by-id/ata-Seagate_ZA1B2C3D");
      assert.deepEqual(verdicts(await scanner.scan(NONE)), { "/dev/sdb": WHY.claimed, "/dev/sdc": "free" });
    });
  });

  it("notices a disk that comes, is resized, is written to and goes", async () => {
    const scanner = node.scanner();
    const next = async () => (await scanner.scan(NONE)).disks.map(({ size, reason = "free" }) => [size / GI, reason]);
    await next();
    node.addDisk("sdb", { size: 5 * GI });
    assert.deepEqual([await next(), await next()], [[[5, WHY.changing]], [[5, "free"]]]);
    truncateSync(node.path("dev/sdb"), 6 * GI);
    node.set("sdb", { size: (6 * GI) / 512 });
    assert.deepEqual([await next(), await next()], [[[6, WHY.changing]], [[6, "free"]]]);
    writeAt(node.path("dev/sdb"), 0, "data");
    node.set("sdb", { stat: "9 0 72 1 1 0 8 1 0 1 1 0 0 0 0 0 0" });
    assert.deepEqual([await next(), await next()], [[[6, WHY.changing]], [[6, WHY.unknownData]]]);
    node.removeDisk("sdb");
    assert.deepEqual(await next(), []);
  });
});

describe("reading lsblk", () => {
  const read = (row) =>
    parseLsblk(JSON.stringify({ blockdevices: [{ name: "sda", kname: "sda", ...row }] })).get("sda");

  it("takes the strings of old versions as it does numbers and booleans (csi-baremetal 282)", () => {
    const disk = read({ size: "1024", ro: "0", rm: "1", rota: "0" });
    assert.deepEqual(disk, read({ size: 1024, ro: false, rm: true, rota: false }));
    assert.deepEqual([disk.size, disk.isReadOnly, disk.isRemovable, disk.isRotational], [1024, false, true, false]);
  });

  it("takes a flag that is missing for set", () => {
    assert.equal(read({ ro: null }).isReadOnly, true);
  });
});
