#!/bin/sh
# Gives a new host its identity, before systemd starts. Usage: first-boot.sh NAME USER PORT PUBLIC_KEY ROUTER
set -eu
name=$1 user=$2 port=$3 public_key=$4 router=$5

echo "$name" >/etc/hostname
printf '127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n' "$name" >/etc/hosts
# Nothing listens there, so look-ups fail at once. Given a loopback address, Docker would pick public servers.
echo "nameserver $router" >/etc/resolv.conf
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
ssh-keygen -A
[ "$port" = 22 ] || echo "Port $port" >/etc/ssh/sshd_config.d/port.conf

# OpenClaw takes a Discord without TLS on loopback only.
printf '[Socket]\nListenStream=127.0.0.1:8090\n[Install]\nWantedBy=sockets.target\n' >/etc/systemd/system/lab-discord.socket
printf '[Service]\nExecStart=/lib/systemd/systemd-socket-proxyd %s:8090\n' "$router" >/etc/systemd/system/lab-discord.service
systemctl --root=/ --quiet enable lab-discord.socket

if [ "$user" != root ]; then
    useradd --create-home --shell /bin/bash "$user"
    echo "$user ALL=(ALL:ALL) NOPASSWD: ALL" | install -m 440 /dev/stdin "/etc/sudoers.d/$user"
fi
home=$(getent passwd "$user" | cut -d: -f6)
install -d -m 700 -o "$user" -g "$user" "$home/.ssh"
echo "$public_key" | install -m 600 -o "$user" -g "$user" /dev/stdin "$home/.ssh/authorized_keys"
