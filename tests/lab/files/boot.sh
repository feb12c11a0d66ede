#!/bin/sh
# A host's first process: undoes what marks it as a container, waits for its network and becomes systemd.
set -eu

rm -f /.dockerenv
umount /etc/hostname /etc/hosts /etc/resolv.conf
mount --make-rshared /

# The rest of /proc/sys belongs to the shared kernel, and stays read-only.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net

# Only the host's own cgroups are visible here.
for hierarchy in $(findmnt --raw --noheadings --output TARGET --types cgroup,cgroup2); do
    mount -o remount,bind,rw "$hierarchy"
done
if [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then
    set -- systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1
fi

# The lab opens this pipe once it has plugged in eth0.
mkfifo /run/lab-boot
cat /run/lab-boot
rm /run/lab-boot
exec env container=lab /sbin/init "$@"
