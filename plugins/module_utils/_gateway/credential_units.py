"""The units of an agent's credential proxy, and the script that makes its certificates. Pure."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.names import header
from .._sandbox import credential_names as names
from .._sandbox.credential_config import CONFIG, GREETER, HOST_AUTHORITIES, LEAF, SECRETS
from .._sandbox.fence import GUARD_LINE
from .haproxy_unit import haproxy_unit

SCRIPT, SIGNER = "certify", "signer.pem"
RUNTIME_PREFIX = "clawfleet-tls-"
# Each start makes a new certificate, and systemd restarts the proxy long before that one ends.
RESTART_DAYS, LEAF_DAYS, AUTHORITY_DAYS = 30, 90, 3650


def certify_script(fleet: str, folder: str, trust: str, hosts: Iterable[str]) -> str:
    """The authority stays, because a program that is running has read it once and for all."""
    return f"""#!/bin/sh
{header(fleet)}set -eu
umask 077
cd {folder}

issue() {{
    file=$1
    shift
    openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout new.key \\
        -out new.crt -addext subjectKeyIdentifier=hash "$@"
    cat new.crt >>new.key
    rm new.crt
    mv new.key "$file"
}}

publish() {{
    cat >{trust}/.new
    chmod 644 {trust}/.new
    mv {trust}/.new "{trust}/$1"
}}

if ! {{ openssl pkey -in {SIGNER} -noout && openssl x509 -in {SIGNER} -noout -checkend {LEAF_DAYS * 86400}; }} \\
    >/dev/null 2>&1; then
    issue {SIGNER} -days {AUTHORITY_DAYS} -subj '/O=clawfleet/CN=Authority of one sandbox' \\
        -addext basicConstraints=critical,CA:TRUE,pathlen:0 -addext keyUsage=critical,keyCertSign
fi
issue {LEAF} -days {LEAF_DAYS} -subj '/O=clawfleet/CN=Credential proxy' -CA {SIGNER} -CAkey {SIGNER} \\
    -addext basicConstraints=critical,CA:FALSE -addext keyUsage=critical,digitalSignature \\
    -addext extendedKeyUsage=serverAuth -addext authorityKeyIdentifier=keyid \\
    -addext subjectAltName={",".join(f"DNS:{name}" for name in sorted(set(hosts)))}
authority=$(openssl x509 -in {SIGNER})
others=$(cat {HOST_AUTHORITIES})
printf '%s\\n' "$authority" | publish {names.AUTHORITY}
printf '%s\\n' "$authority" "$others" | publish {names.BUNDLE}
"""


def certifier_unit(fleet: str, agent: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=Make the certificate of {agent}'s credential proxy
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart=/bin/sh {names.FOLDER}/{agent}/{SCRIPT}
CapabilityBoundingSet=
NoNewPrivileges=yes
ProtectSystem=strict
ReadWritePaths={names.FOLDER}/{agent} {names.TRUST_DIR}/{agent}
RestrictAddressFamilies=AF_UNIX
"""


def socket_unit(fleet: str, agent: str) -> str:
    return f"""{header(fleet)}[Unit]
Description=The way from {agent}'s Squid to its credential proxy

[Socket]
ListenStream={names.address_of(agent)}:{names.PORT}

[Install]
WantedBy=sockets.target
"""


def service_unit(fleet: str, agent: str) -> str:
    """Not LoadCredential=, which hands over nothing where the host is a container with private mounts."""
    own = f"/run/{RUNTIME_PREFIX}{agent}"
    handed = " ".join(f"{names.FOLDER}/{agent}/{name}" for name in (CONFIG, GREETER, SECRETS, LEAF))
    # systemd makes that folder anew at each start, so root meets nothing there that the proxy wrote.
    settings = f"""{GUARD_LINE}\
ExecStartPre=+/usr/bin/install --mode=0400 --target-directory={own} {handed}
ExecStartPre=+/usr/bin/chown --recursive --reference={own} {own}
Group={names.GROUP}
RuntimeDirectory={RUNTIME_PREFIX}{agent}
RuntimeDirectoryMode=0700
RuntimeMaxSec={RESTART_DAYS}d
LimitCORE=0
LogRateLimitIntervalSec=60
LogRateLimitBurst=6000
"""
    needs = f"{names.socket_name(agent)} {names.certifier_name(agent)}"
    return haproxy_unit(fleet, f"Put {agent}'s credentials into its requests", needs, f"{own}/{CONFIG}", settings)
