"""Chromium as OpenClaw expects it: its debugging protocol on one port, behind a password. Pure."""

from __future__ import annotations

from .dockerfile import write

PACKAGES = ("chromium-headless-shell", "fonts-liberation", "haproxy")
PORT = 9222
PROXY_VARIABLE = "CLAWFLEET_BROWSER_PROXY"
_CONTRACT = "org.openclaw.sandbox-browser.contract=2026-05-12-cdp-relay-auth"

_RELAY = f"""global
    maxconn 64
    nbthread 1
userlist gateway
    user openclaw insecure-password "$OPENCLAW_BROWSER_CDP_AUTH_TOKEN"
listen relay
    mode http
    bind :{PORT}
    timeout connect 5s
    timeout client 2m
    timeout server 2m
    timeout tunnel 24d
    http-request auth unless {{ http_auth(gateway) }}
    server chromium 127.0.0.1:{PORT + 1}
"""

_START = rf"""#!/bin/sh
set -eu
: "${{OPENCLAW_BROWSER_CDP_AUTH_TOKEN:?}}"
# If the browser's network is missing, OpenClaw makes an open one of the same name.
router=$(printf %02X $(echo "${{{PROXY_VARIABLE}%:*}}" | tr . '\n' | tac))
grep -q "^eth0.00000000.$router" /proc/net/route ||
    {{ echo "This is not the fenced network. Run site.yml." >&2; exit 1; }}
export HOME=/tmp/browser
rm -rf "$HOME"; mkdir "$HOME"
haproxy -db -f /etc/haproxy/relay.cfg &
# Chromium's own sandbox needs privileges that the container lacks. Loopback goes to the proxy too, which refuses
# it, so that no page reaches the debugging port.
exec chromium-headless-shell --no-sandbox --no-zygote --disable-gpu --disable-dev-shm-usage \
    --user-data-dir="$HOME" --disk-cache-size=33554432 --renderer-process-limit=4 --window-size=1280,900 \
    --proxy-server="http://${PROXY_VARIABLE}" --proxy-bypass-list='<-loopback>' \
    --force-webrtc-ip-handling-policy=disable_non_proxied_udp --remote-debugging-port={PORT + 1} about:blank
"""
START_PATH = "/usr/local/bin/start-browser"


def steps() -> list[str]:
    return [write("/etc/haproxy/relay.cfg", _RELAY), write(START_PATH, _START, "755"), f"LABEL {_CONTRACT}"]
