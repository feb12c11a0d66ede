#!/bin/sh
# Makes the folder "disk" from a saved host. Usage: make-disk.sh ROOTFS_ARCHIVE SAVED_HOST ADDRESS/LENGTH MAC ROUTER
set -eu
archive=$1 saved=$2
shift 2

mkdir base upper work root disk
tar --extract --numeric-owner --xattrs --xattrs-include='*' --file "$archive" --directory base
# Only through overlayfs do the files that the host deleted go.
mount -t overlay -o "lowerdir=$saved/root:base,upperdir=upper,workdir=work" overlay root
cp --archive --preserve=xattr --reflink=auto "$saved/volume" volume
mount --bind volume root/var/lib

mount -t proc -o ro proc root/proc
env -i PATH=/usr/sbin:/usr/bin chroot root sh -s "$@" <"$(dirname "$0")/own-kernel.sh"
umount root/proc

cp root/boot/vmlinuz-* disk/kernel
cp root/boot/initrd.img-* disk/initrd
mkfs.ext4 -q -d root disk/image 8G
