#!/bin/bash
# Gives a bare host Docker, two base images, and an internet of its own. Usage: prepare.sh MIRROR NODE_ARCHIVE
set -euo pipefail
mirror=$1 node=$2 here=$(dirname "$0")

if ! docker image inspect lab-node >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes docker.io docker-cli docker-compose mmdebstrap curl iproute2
    systemctl start docker
    bootstrap() { setsid --wait mmdebstrap --quiet --mode=root "${@:2}" trixie "$1" "deb $mirror/debian trixie main"; }
    bootstrap /var/tmp/debian.tar --variant=minbase
    docker import /var/tmp/debian.tar lab-debian

    # Like node:alpine: BusyBox for every command, a user with uid 1000, and an entry point that needs a shell.
    root=$(mktemp -d -p /var/tmp)
    bootstrap "$root" --variant=extract --include=base-files,busybox,libstdc++6,libatomic1
    chmod 755 "$root"
    mkdir -p "$root/usr/local" "$root/tmp"
    chroot "$root" /usr/bin/busybox --install -s /usr/bin
    curl -fsS "$mirror/$node" | tar -xz --strip-components=1 -C "$root/usr/local"
    printf 'root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n' >"$root/etc/passwd"
    printf 'root:x:0:\nnode:x:1000:\n' >"$root/etc/group"
    tar -c -C "$root" . | docker import --change 'ENTRYPOINT ["sh", "-c", "exit 9"]' - lab-node
fi

if ! ip netns pids world >/dev/null 2>&1; then
    ip netns add world
    ip link add to-world type veth peer name eth0 netns world
    ip address add 203.0.113.2/24 dev to-world
    ip address add 10.98.0.2/24 dev to-world
    ip link set to-world up
    ip -n world address add 203.0.113.1/24 dev eth0
    ip -n world address add 10.98.0.1/24 dev eth0
    ip -n world link set eth0 up
    ip -n world route add default via 203.0.113.2
    systemd-run --unit=world --property=NetworkNamespacePath=/run/netns/world python3 -u "$here/world.py"
    systemd-run --unit=own-service python3 -m http.server --directory "$here" 8099
fi
