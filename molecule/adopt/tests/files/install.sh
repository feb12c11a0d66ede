#!/bin/bash
# What the owner of a hand-built gateway did as root. The lock file and the config are already in /srv/by-hand.
set -euo pipefail
mirror=http://192.0.2.1
export DEBIAN_FRONTEND=noninteractive

apt-get update -qq
apt-get install -qq ca-certificates curl docker.io docker-cli iproute2 libatomic1 mmdebstrap socat ufw
curl -fsS "$mirror/tailscale/stable/debian/trixie.noarmor.gpg" >/usr/share/keyrings/tailscale-archive-keyring.gpg
echo "deb [signed-by=/usr/share/keyrings/tailscale-archive-keyring.gpg] $mirror/tailscale/stable/debian trixie main" \
    >/etc/apt/sources.list.d/tailscale.list
apt-get update -qq
apt-get install -qq tailscale
tailscale up --login-server="$mirror:9911" --auth-key=lab-planted-join-key-7f3a --advertise-tags=tag:clawfleet-gateway

mkdir /opt/node
curl -fsS "$mirror/node/v24.16.0/node-v24.16.0-linux-$CPU.tar.gz" | tar -xz --strip-components=1 -C /opt/node
ln -s /opt/node/bin/{node,npm} /usr/local/bin
cd /srv/by-hand
npm ci --ignore-scripts --no-audit --no-fund --registry="$mirror/npm/"
(cd node_modules/openclaw && node scripts/postinstall-bundled-plugins.mjs)
ln -s /srv/by-hand/node_modules/openclaw/openclaw.mjs /usr/local/bin/openclaw

mmdebstrap --quiet --variant=essential --skip=chroot/mount trixie - "$mirror/debian" |
    docker import - openclaw-sandbox:bookworm-slim

ufw allow 22/tcp
ufw --force enable
bridge() {
    printf '[Service]\nExecStart=/usr/bin/socat TCP-LISTEN:%s,bind=172.17.0.1,reuseaddr,fork TCP:%s\nRestart=always\n' \
        "$2" "$3" >"/etc/systemd/system/socat-bridge-docker0-$1.service"
    printf '[Install]\nWantedBy=multi-user.target\n' >>"/etc/systemd/system/socat-bridge-docker0-$1.service"
    systemctl enable --now "socat-bridge-docker0-$1"
    ufw allow in on docker0 to 172.17.0.1 port "$2" proto tcp comment "socat-$1"
}
bridge gateway 18789 127.0.0.1:18789
bridge vps-ssh 2222 192.0.2.13:22

useradd --create-home --shell=/bin/bash --groups=docker claw
loginctl enable-linger claw
