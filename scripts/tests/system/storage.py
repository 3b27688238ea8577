# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Offers a RAM disk over SRP, iSER or NFS, and attaches it from a guest."""

from contextlib import contextmanager

from traffic import address

TARGET = "/sys/kernel/config/target"
STORE = f"{TARGET}/core/iblock_0/disk"
IQN = "iqn.2003-01.org.linux-iscsi.cx3lab:disk"


@contextmanager
def scsi_store(target, mib):
    target.run(f"""
        modprobe brd rd_nr=1 rd_size={mib * 1024}
        modprobe target_core_iblock
        mkdir -p {STORE}
        echo udev_path=/dev/ram0 >{STORE}/control
        echo 1 >{STORE}/enable""")
    yield
    target.run(f"rmdir {STORE}\nrmmod brd")


def scsi_disk(host):
    return host.run("modprobe sd_mod\nwait-until 60 'test -b /dev/sd?'\n"
                    "echo /dev/sd?").strip()


def port_guid(node):
    return node.run("cut -d: -f5- "
                    "/sys/class/infiniband/mlx4_0/ports/1/gids/0").strip()


@contextmanager
def srp(host, target, mib):
    group = f"{TARGET}/srpt/{port_guid(target)}/tpgt_1"
    access = f"{group}/acls/{port_guid(host)}"
    with scsi_store(target, mib):
        target.run(f"""
            modprobe ib_srpt
            mkdir -p {group}/lun/lun_0 {access}/lun_0
            ln -s {STORE} {group}/lun/lun_0/disk
            ln -s {group}/lun/lun_0 {access}/lun_0/disk
            echo 1 >{group}/enable""")
        host.run("""
            modprobe ib_srp
            wait-until 60 'ibsrpdm -c >/tmp/target && grep -q dgid /tmp/target'
            cat /tmp/target >/sys/class/infiniband_srp/srp-mlx4_0-1/add_target
            """)
        yield scsi_disk(host)
        host.run("rmmod ib_srp")
        target.run(f"""
            rm {access}/lun_0/disk {group}/lun/lun_0/disk
            rmdir {access}/lun_0 {access} {group}/lun/lun_0 {group}
            rmdir $(dirname {group})""")


@contextmanager
def iser(host, target, mib):
    group = f"{TARGET}/iscsi/{IQN}/tpgt_1"
    portal = f"{group}/np/{address(target)}:3260"
    session = f"iscsiadm -m node -T {IQN} -p {address(target)} -I iser"
    with scsi_store(target, mib):
        target.run(f"""
            modprobe ib_isert
            mkdir -p {group}/lun/lun_0 {portal}
            ln -s {STORE} {group}/lun/lun_0/disk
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
        yield scsi_disk(host)
        host.run(f"{session} --logout\niscsiadm --killiscsid 0")
        target.run(f"""
            rm {group}/lun/lun_0/disk
            rmdir {portal} {group}/lun/lun_0 {group} $(dirname {group})""")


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
