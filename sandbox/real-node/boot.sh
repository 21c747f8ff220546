#!/bin/sh
# Runs as PID 1 of new namespaces: builds the node's root in memory, moves into it, and becomes systemd.
# Usage: boot.sh <folder> <name> <address> <kubelet> [device ...]
set -eu
[ $$ = 1 ] || { echo "boot.sh must be PID 1 of new namespaces" >&2; exit 1; }
folder=$1 name=$2 address=$3 kubelet=$4
shift 4

mount -t tmpfs -o size=4g,nr_inodes=1m,mode=755 root "$folder/root"
cd "$folder/root"
cp -R "$folder/files/." .
mkdir -p usr proc sys dev run tmp root opt/bin mnt/sockets mnt/images var/log
for link in bin sbin lib lib64; do ln -s usr/$link $link; done
ln -s ../run var/run
touch opt/bin/kubelet
mount --bind -o ro /usr usr
mount --bind -o ro "$kubelet" opt/bin/kubelet
mount --bind -o ro "$folder/../images" mnt/images
mount --bind "$folder/sockets" mnt/sockets

mount -t tmpfs -o mode=755 dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty "$@" dev/
ln -s null dev/kmsg
touch dev/console
mount --bind "$folder/console.log" dev/console

# Only the network settings belong to the node. The kubelet insists on six others, and is shown plain files.
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p var)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "proc/sys/${setting%=*}"
done

# In a cgroup namespace, each hierarchy starts at the node's own cgroup.
mount -t sysfs -o ro sysfs sys
grep -q ' /sys/fs/cgroup cgroup2 ' /proc/mounts || mount -t tmpfs -o mode=755 cgroup sys/fs/cgroup
grep -E '^\S+ /sys/fs/cgroup\S* cgroup2? ' /proc/mounts | while read -r _ path type options _; do
  mkdir -p ".$path"
  mount -t "$type" -o "$options" cgroup ".$path"
done

hostname "$name"
ip link set lo up
ip address add "$address/32" dev lo
ip address add 10.96.0.1/32 dev lo

pivot_root . tmp
umount -l tmp
mount --make-rshared /
exec setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-audit_control,-audit_read,-syslog \
  env -i container=berth SYSTEMD_UNIT_PATH=/run/systemd/transient:/etc/systemd/system SYSTEMD_GENERATOR_PATH=/etc/none \
  /lib/systemd/systemd
