#!/bin/sh
# Runs once in a new root file system. Usage: customize.sh SUITE MIRROR
set -eu

echo "deb $2 $1 main" >/etc/apt/sources.list
rm /etc/ssh/ssh_host_*
rm -f /var/lib/dbus/machine-id

# These act on the kernel, clock, disks or consoles that every host shares with the machine.
systemctl mask \
    apparmor.service console-getty.service dev-hugepages.mount fstrim.timer getty.target \
    proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount swap.target sys-fs-fuse-connections.mount \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount systemd-binfmt.service \
    systemd-journald-audit.socket systemd-modules-load.service systemd-pstore.service systemd-random-seed.service \
    systemd-remount-fs.service systemd-timesyncd.service systemd-udev-trigger.service systemd-udevd.service
# These would take apt's lock in the middle of a test.
systemctl mask apt-daily.timer apt-daily-upgrade.timer

mkdir -p /etc/systemd/journald.conf.d
printf '[Journal]\nReadKMsg=no\nAudit=\n' >/etc/systemd/journald.conf.d/lab.conf
