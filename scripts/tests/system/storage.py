# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Offers a RAM disk over RDMA, attaches it from a guest, and writes to it."""

from contextlib import contextmanager

from traffic import address

TARGET = "/sys/kernel/config/target"
IQN = "iqn.2003-01.org.linux-iscsi.cx3lab:disk"
PAGES_PER_MIB = 256


class Writer:
    """One fio process, which writes a disk or a file and verifies each block.

    Its first failed request or comparison ends it.
    """

    BLOCK = 16384
    DEPTH = 8

    def __init__(self, node, path, mib, options=""):
        self.node = node
        self._pid = f"/tmp/fio{path.replace('/', '-')}"
        # With --time_based, fio would mistake an older write for the last.
        self._job = node.start(
            f"echo $$ >{self._pid}; exec fio --name=writer --thread "
            f"--filename={path} --size={mib}M --rw=randwrite "
            f"--bs={self.BLOCK} --direct=1 --ioengine=libaio "
            f"--iodepth={self.DEPTH} --rate_iops=100 --loops=1000000 "
            "--verify=crc32c --verify_backlog=16 --verify_fatal=1 "
            f"--verify_state_save=0 {options}")
        node.run(f"wait-until 60 'test -s {self._pid}'")
        self.carries_on()

    def _read_bytes(self):
        return ("while read -r name bytes; do [ $name != write_bytes: ] || "
                "return 0; done <$process/io")

    def carries_on(self, limit=300):
        """Waits for more new writes than can be in flight at once."""
        try:
            self.node.run(f"""
                process=/proc/$(cat {self._pid})
                written() {{ {self._read_bytes()}; }}
                written
                wanted=$((bytes + {3 * self.DEPTH * self.BLOCK}))
                until written && [ $bytes -ge $wanted ]; do
                    test -e $process
                    sleep 0.1
                done""", limit)
        except Exception as error:
            error.add_note(f"fio said:\n{self._job.output}")
            raise

    def stop(self):
        self.node.run(f"kill -INT $(cat {self._pid})\nrm {self._pid}")
        self._job.wait(120)
        assert "err= 0" in self._job.output, self._job.output


class SoleWriter(Writer):
    """Goes by the disk's count, since the debug kernel has none by process."""

    def __init__(self, node, disk, mib):
        self._counts = f"/sys/block/{disk.removeprefix('/dev/')}/stat"
        super().__init__(node, disk, mib)

    def _read_bytes(self):
        return (f"read -r _ _ _ _ _ _ sectors _ <{self._counts}; "
                "bytes=$((512 * sectors))")


@contextmanager
def scsi_store(target, name, mib):
    """The disk gives the name as its model."""
    store = f"{TARGET}/core/rd_mcp_0/{name}"
    target.run(f"""
        modprobe target_core_mod
        mkdir -p {store}
        echo rd_pages={mib * PAGES_PER_MIB} >{store}/control
        echo {name} >{store}/wwn/product_id
        echo 1 >{store}/enable""")
    yield store
    target.run(f"rmdir {store}")


def scsi_disk(host, name):
    find = f"grep -l ^{name} /sys/block/sd*/device/model"
    return host.run(f"""
        modprobe sd_mod
        wait-until 60 '{find}' >/dev/null
        disk=/dev/$({find} | cut -d/ -f4)
        wait-until 60 "test -b $disk"
        echo $disk""").strip()


def port_guid(node):
    return node.run("cut -d: -f5- "
                    "/sys/class/infiniband/mlx4_0/ports/1/gids/0").strip()


@contextmanager
def srp(host, target, mib):
    group = f"{TARGET}/srpt/{port_guid(target)}/tpgt_1"
    access = f"{group}/acls/{port_guid(host)}"
    with scsi_store(target, "srp", mib) as store:
        target.run(f"""
            modprobe ib_srpt
            mkdir -p {group}/lun/lun_0 {access}/lun_0
            ln -s {store} {group}/lun/lun_0/disk
            ln -s {group}/lun/lun_0 {access}/lun_0/disk
            echo 1 >{group}/enable""")
        # With no second path, requests are to wait for this one.
        host.run("""
            modprobe ib_srp fast_io_fail_tmo=off reconnect_delay=2
            wait-until 60 'ibsrpdm -c >/tmp/target && grep -q dgid /tmp/target'
            cat /tmp/target >/sys/class/infiniband_srp/srp-mlx4_0-1/add_target
            """)
        yield scsi_disk(host, "srp")
        host.run("rmmod ib_srp")
        target.run(f"""
            rm {access}/lun_0/disk {group}/lun/lun_0/disk
            rmdir {access}/lun_0 {access} {group}/lun/lun_0 {group}
            rmdir $(dirname {group})""")


def settle_srp(writer):
    """Returns once SRP has no reconnect pending or under way.

    When SCSI's error handler has reconnected, SRP's own attempt still follows.
    A fault during that attempt would fail all requests at once.
    """
    writer.node.run("""
        cd /sys/class/srp_remote_ports/port-*
        delay=$(cat reconnect_delay)
        echo off >reconnect_delay
        echo $delay >reconnect_delay""")
    writer.carries_on()


@contextmanager
def iser(host, target, mib):
    group = f"{TARGET}/iscsi/{IQN}/tpgt_1"
    portal = f"{group}/np/{address(target)}:3260"
    session = f"iscsiadm -m node -T {IQN} -p {address(target)} -I iser"
    with scsi_store(target, "iser", mib) as store:
        target.run(f"""
            modprobe ib_isert
            mkdir -p {group}/lun/lun_0 {portal}
            ln -s {store} {group}/lun/lun_0/disk
            echo 1 >{portal}/iser
            echo 0 >{group}/attrib/authentication
            echo 0 >{group}/attrib/demo_mode_write_protect
            echo 1 >{group}/attrib/generate_node_acls
            echo 1 >{group}/enable""")
        host.run(f"""
            modprobe ib_iser
            mkdir -p /run/lock/iscsi
            echo InitiatorName={IQN}-host >/etc/iscsi/initiatorname.iscsi
            iscsid </dev/null >/dev/null 2>&1
            {session} --op new
            {session} --login
            iscsiadm -m session | grep ^iser:""")
        yield scsi_disk(host, "iser")
        host.run(f"{session} --logout\niscsiadm --killiscsid 0")
        target.run(f"""
            rm {group}/lun/lun_0/disk
            rmdir {portal} {group}/lun/lun_0 {group} $(dirname {group})""")


@contextmanager
def nvme(host, target, mib):
    target.run(f"lab-nvme export {address(target)} {mib}")
    yield host.run(f"lab-nvme connect {address(target)} --reconnect-delay 1 "
                   "--ctrl-loss-tmo 3600").strip()
    host.run("lab-nvme disconnect")
    target.run("lab-nvme unexport")


@contextmanager
def nfs(host, target, mib):
    target.run(f"""
        modprobe -a nfsd rpcrdma
        mount -t nfsd nfsd /proc/fs/nfsd
        mount -t tmpfs -o size={mib + 1}M tmpfs /srv
        exportfs -o rw,fsid=0,no_root_squash,insecure {address(host)}:/srv
        rpc.mountd --no-nfs-version 2 --no-nfs-version 3 \\
            </dev/null >/dev/null 2>&1
        rpc.nfsd --rdma=20049 --no-nfs-version 3 --grace-time 10 4""")
    host.run(f"mount -t nfs4 -o proto=rdma,port=20049 {address(target)}:/ /mnt"
             "\ngrep proto=rdma /proc/mounts")
    yield "/mnt/file"
    host.run("umount /mnt")
    target.run("rpc.nfsd 0\nexportfs -ua\npkill rpc.mountd\numount /srv")
