#!/bin/sh
# Gives a host what a server has and a container lacks. Runs in a chroot. Usage: own-kernel.sh ADDRESS/LENGTH MAC ROUTER
set -eu
export DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1

# Undoes customize.sh. The timers of apt stay masked.
systemctl unmask \
    apparmor.service dev-hugepages.mount proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount swap.target \
    sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    systemd-binfmt.service systemd-journald-audit.socket systemd-modules-load.service systemd-random-seed.service \
    systemd-remount-fs.service systemd-udev-trigger.service systemd-udevd.service
rm /etc/systemd/journald.conf.d/lab.conf

echo '/dev/vda / ext4 errors=remount-ro 0 0' >/etc/fstab
# By its MAC address, as a provider's cloud-init does, so that the card's name does not matter.
printf '[Match]\nMACAddress=%s\n[Network]\nAddress=%s\nGateway=%s\nDNS=%s\n' "$2" "$1" "$3" "$3" \
    >/etc/systemd/network/lab.network

mkdir -p /etc/initramfs-tools/conf.d
printf 'MODULES=list\nRESUME=none\n' >/etc/initramfs-tools/conf.d/lab
apt-get update --quiet </dev/null
apt-get install --yes --quiet apparmor initramfs-tools kmod udev </dev/null
printf 'virtio_pci\nvirtio_blk\next4\n' >>/etc/initramfs-tools/modules
apt-get install --yes --quiet linux-image-cloud-amd64 libnss-resolve systemd-resolved </dev/null
apt-get clean
ln --symbolic --force /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
systemctl enable apparmor.service systemd-networkd.service systemd-resolved.service
# On a server, dpkg waits for the disk.
sed -i /force-unsafe-io/d /etc/dpkg/dpkg.cfg.d/*
