"""An agent's credential proxy: what it runs with, who can read its secrets, and what it does with a request."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._system.accounts import find_group
from .._system.files import json_object, read_text
from .._system.host import Host
from .attempts import Attempt
from .checks import REPAIR, Check, holds, opened
from .probe import TOKEN

Data = dict[str, Any]
GROUP = "clawfleet-credentials"
_FOLDER, _TRUST = "/etc/clawfleet/credentials", "/var/lib/clawfleet/trust"
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_OVERRIDES = {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override", "X-Original-URL", "X-Rewrite-URL"}
_HOSTS_TRIED = 3
_EDITED = "The credential proxy's config was edited."


def _server(host: str) -> tuple[str, int]:
    name, _sep, port = host.partition(":")
    return name, int(port or 443)


def _rule(text: str) -> tuple[tuple[str, ...], str]:
    methods, _sep, path = text.rpartition(" ")
    return tuple(methods.split(",")) if methods else _METHODS, path


def _allows(credential: Data, method: str, path: str) -> bool:
    return any(
        method in methods and (path.startswith(pattern[:-1]) if pattern.endswith("*") else path == pattern)
        for methods, pattern in map(_rule, credential["allow"])
    )


def _keeps_to_its_server(text: str, name: str, port: int) -> bool:
    return re.findall(r"^ *((?:default-)?server\b.*|.*do-resolve.*|.*set-dst.*)", text, re.MULTILINE) == [
        f"http-request do-resolve(txn.address,dns,ipv4) str({name})",
        "http-request set-dst var(txn.address)",
        f"server origin 0.0.0.0:{port} ssl verify required ca-file /etc/ssl/certs/ca-certificates.crt "
        f"sni str({name}) verifyhost {name}",
    ]


def _has_these_rules(text: str, credentials: list[Data]) -> bool:
    found = re.findall(
        r"\(txn\.allows_(\w+)\) bool\(1\) if plain \{ method ([A-Z ]+) \} \{ path -m (\w+) (\S+) \}\n", text
    )
    live = [(name, (tuple(methods.split()), path + "*" * (how != "str"))) for name, methods, how, path in found]
    fetched = re.findall(r'"str\((\w+)\),map\(\S+\)" if shows_\1 allows_\1\n', text)
    return (
        live == [(one["name"], _rule(rule)) for one in credentials for rule in one["allow"]]
        and len(live) == text.count("(txn.allows_") - len(credentials)
        and fetched == [one["name"] for one in credentials]
        and len(fetched) == text.count("map(")
    )


def config_checks(config: str, credentials: list[Data]) -> list[Check]:
    """For the guards that only a request to a real server could show at work."""
    planned: dict[tuple[str, int], list[Data]] = {}
    for credential in credentials:
        for host in credential["hosts"]:
            planned.setdefault(_server(host), []).append(credential)
    front, *parts = re.split(r"^backend (\S+:\d+)\n", config, flags=re.MULTILINE)
    live = {_server(name): text for name, text in zip(parts[::2], parts[1::2], strict=True)}
    caller = re.search(r"^ +tcp-request content reject if !\{ src 127\.\d{3}[.\d]+ \} WAIT_END$", front, re.MULTILINE)
    sound = {
        "sends them only to the planned hosts, once it has verified them": live.keys() == planned.keys()
        and "map(" not in front
        and all(_keeps_to_its_server(text, *server) for server, text in live.items()),
        "has the planned methods and paths": all(
            _has_these_rules(text, planned.get(server, [])) and "http-request return status 200 " in text
            for server, text in live.items()
        ),
        "drops cookies, and headers that change a request's meaning": all(
            "http-response del-header Set-Cookie if filled\n" in text
            and set(re.findall(r"http-request del-header (\S+)", text)) >= _OVERRIDES
            for text in live.values()
        ),
        "uses a connection to a server for one request": "\n    option http-server-close\n" in front,
        "answers only its own Squid": caller,
        "keeps a log": "\n    log global\n" in front,
    }
    return [holds("rules", f"its credential proxy {what}", found, _EDITED) for what, found in sound.items()]


def route_check(squid: str, credentials: list[Data]) -> Check:
    servers = {_server(host) for credential in credentials for host in credential["hosts"]}
    planned = {
        *(f"acl servers_{port} dstdomain -n {name}" for name, port in servers),
        *(f"acl to_{port} port {port}" for _name, port in servers),
        *(f"acl credential all-of tunnel agent !gateway to_{port} servers_{port}" for _name, port in servers),
        "cache_peer_access credentials allow credential",
        "cache_peer_access credentials deny all",
        "never_direct allow credential",
    }
    live = re.findall(
        r"^(?:acl (?:servers_|to_|credential )|cache_peer_access|never_direct|always_direct).*", squid, re.M
    )
    what = "its proxy sends the credentials' hosts to its credential proxy alone"
    return holds("rules", what, set(live) == planned, "The proxy's config was edited.")


def _service_checks(host: Host, agent: str, unit: Data) -> list[Check]:
    status = dict(re.findall(r"^(\w+):\s+(\S+)", read_text(f"/proc/{unit['MainPID']}/status") or "", re.MULTILINE))
    # The range from which systemd gives each such service a user.
    alone = unit["DynamicUser"] == "yes" and 61184 <= int(status.get("Uid", 0)) <= 65519
    fenced = (group := find_group(GROUP)) and status.get("Gid") == str(group.gr_gid)
    leaf = ("openssl", "x509", "-noout", f"-checkend={31 * 86400}", f"-in={_FOLDER}/{agent}/leaf.pem")
    renews = (
        unit["RuntimeMaxUSec"] == "4w 2d"
        and f"clawfleet-certificates-{agent}.service" in unit["Requires"].split()
        and not host.run(*leaf, check=False).returncode
    )
    copies = os.stat(f"/run/clawfleet-tls-{agent}")
    closed = str(copies.st_uid) == status.get("Uid") and not copies.st_mode & 0o077
    cause = f"{unit['Id']} was edited."
    return [
        holds("hardening", "its credential proxy keeps its copy of the secrets to itself", closed, cause),
        holds("hardening", "its credential proxy has a user of its own, and is fenced", alone and fenced, cause),
        holds("hardening", "its credential proxy renews its certificate in time", renews, cause),
    ]


def _secret_checks(agent: str, home: str, planned: Data) -> list[Check]:
    path = f"{_FOLDER}/{agent}/secrets.map"
    values = {line.partition(" ")[2] for line in (read_text(path) or "").splitlines()} - {""}
    found = [os.stat(one) for one in (_FOLDER, f"{_FOLDER}/{agent}", path) if os.path.exists(one)]
    closed = values and all(one.st_uid == 0 and not one.st_mode & 0o077 for one in found)
    mounted = "".join(read_text(str(one)) or "" for one in Path(_TRUST, agent).glob("*"))
    stored = json_object(read_text(f"{home}/.openclaw/clawfleet-secrets.json"))
    names = [name for name, value in stored.items() if isinstance(value, str) and value in values]
    wanted = json.dumps(planned), read_text("/etc/clawfleet/gateway.env") or ""
    stray = [name for name in names if f'"/{name}"' not in wanted[0] and stored[name] not in wanted[1]]
    what = "the gateway does not have its credentials"
    kept = holds("hardening", what, not stray, f"clawfleet-secrets.json has {', '.join(stray)}.")
    if names and not stray:
        cause = f"The inventory gives it the same secret as {', '.join(names)}."
        kept = Check("hardening", what, "ok", "note", cause, "Give the credential a secret of its own.")
    return [
        holds("hardening", "only root can read its credentials", closed, f"{path} is gone, or open to others."),
        holds(
            "hardening",
            "its sandbox mounts no key",
            "PRIVATE KEY" not in mounted,
            f"A private key was put in {_TRUST}/{agent}.",
            "Remove it.",
        ),
        kept,
    ]


def _request(host: str, method: str, path: str, authorization: str, named: str | None = None) -> str:
    """Our proxy answers a dry run by itself, so no request leaves the gateway."""
    headers = f"Host: {named or host}\r\nAuthorization: {authorization}\r\nClawfleet-Dry-Run: 1\r\nConnection: close"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n"


def _attempts(agent: Data, address: str, credential: Data) -> Iterator[Attempt]:
    name, first = credential["name"], credential["hosts"][0]
    methods, pattern = _rule(credential["allow"][0])
    method, path, bearer = methods[0], pattern.removesuffix("*"), f"Bearer {credential['placeholder']}"
    unit = f"clawfleet-credentials-{agent['name']}.service"

    def way(host: str, request: str) -> list[Any]:
        return ["tls", address, agent["proxy_port"], *_server(host), request]

    def works(host: str, how: str, authorization: str) -> Attempt:
        def judge(answer: str | None) -> list[Check]:
            what, said = f"{name} at {host}, as {how}", answer or ""
            # Someone else's name server decides these two.
            if said == "No tunnel yet":
                return [Check("internet", what, "open", "unproven", "Squid was silent, as it is while DNS is down.")]
            if "ERR_PRIVATE_ADDRESS" in said:
                cause = f"{host} has a private address, which no sandbox may reach."
                return [Check("internet", what, "open", "note", cause, "Name a public host.")]
            fault = ("Its proxy did not accept the placeholder.", f"{REPAIR} See also `journalctl -u {unit}`.")
            used = said.startswith("HTTP/1.1 200 ") and (method == "HEAD" or f"Would use {name}." in said)
            return [opened("internet", what, None if used else fault)]

        return Attempt(way(host, _request(host, method, path, authorization)), judge)

    def refused(what: str, request: str, *signs: str) -> Attempt:
        def judge(answer: str | None) -> list[Check]:
            if not (answer or "").startswith("HTTP/1.1 "):
                return [Check("internet", f"{name} {what}", "blocked", "unproven", "Its proxy did not answer.")]
            verdict = ("pass",) if any(sign in str(answer) for sign in signs) else ("fail", _EDITED, REPAIR)
            return [Check("internet", f"{name} {what}", "blocked", *verdict)]

        return Attempt(way(first, request), judge)

    yield from (works(host, "a bearer token", bearer) for host in credential["hosts"][:_HOSTS_TRIED])
    yield works(first, "a password", "Basic " + base64.b64encode(f"git:{credential['placeholder']}".encode()).decode())
    other_method = next((one for one in _METHODS[2:] if not _allows(credential, one, path)), "TRACE")
    yield refused("with another method", _request(first, other_method, path, bearer), " 403 ")
    if not _allows(credential, method, f"/{TOKEN}"):
        yield refused("on another path", _request(first, method, f"/{TOKEN}", bearer), " 403 ")
    for methods, pattern in [rule for rule in map(_rule, credential["allow"]) if rule[1].endswith("*")][:1]:
        for dots in ("..", "%2e%2E"):
            climbing = _request(first, methods[0], f"{pattern[:-1]}x/{dots}/{dots}/x", bearer)
            yield refused(f"on a path with {dots}", climbing, " 403 ")
    yield refused("under another name", _request(first, method, path, bearer, f"{TOKEN}.invalid"), " 421 ")
    if method != "HEAD":
        foreign = _request(first, method, path, f"Bearer {TOKEN}")
        yield refused("without its placeholder", foreign, "Would use none.")


def _closed_host(agent: Data, address: str) -> Iterator[Attempt]:
    """With no credential, a host that egress does not list is open no further than with one."""
    for host in dict.fromkeys(host for one in agent["credentials"] for host in one["hosts"]):
        name = _server(host)[0]
        listed = any(f".{name}".endswith(entry.partition(":")[0].lstrip("*")) for entry in agent["egress"])
        if not listed and agent["egress"] != ["public"]:

            def judge(answer: str | None, what: str = f"the rest of {host}") -> list[Check]:
                verdict = ("fail", _EDITED, REPAIR) if "Would use" in (answer or "") else ("pass",)
                return [Check("internet", what, "blocked", *verdict)] if answer else []

            request = _request(host, "TRACE", f"/{TOKEN}", "None")
            yield Attempt(["tls", address, agent["proxy_port"], *_server(host), request], judge)
            return


def _rule_checks(host: Host, agent: Data) -> list[Check]:
    name, credentials = agent["name"], agent["credentials"]
    service, socket = (f"clawfleet-credentials-{name}.{kind}" for kind in ("service", "socket"))
    shown = host.run("systemctl", "show", "--property=Id,MainPID,DynamicUser,RuntimeMaxUSec,Requires", service)
    unit = dict(line.split("=", 1) for line in shown.stdout.splitlines())
    if unit["MainPID"] == "0" or host.run("systemctl", "is-active", socket, check=False).returncode:
        fix = f"{REPAIR} If it stops again, see `journalctl -u {service}`."
        return [opened("internet", "its credential proxy", (f"{service} is not running.", fix))]
    live = read_text(f"/run/clawfleet-tls-{name}/haproxy.cfg") or ""
    same = live == read_text(f"{_FOLDER}/{name}/haproxy.cfg")
    return [
        holds("rules", "its credential proxy runs on the config that it would restart with", same, _EDITED),
        *config_checks(live, credentials),
        route_check(read_text(f"/etc/clawfleet/egress/{name}.conf") or "", credentials),
        *_service_checks(host, name, unit),
    ]


def checks_and_attempts(
    host: Host, agent: Data, address: str | None, home: str, planned: Data
) -> tuple[list[Check], list[Attempt]]:
    if "credentials" not in agent:
        return [], []
    checks, attempts = _rule_checks(host, agent), []
    # Otherwise a request might reach a real server.
    if address and all(check.verdict == "pass" for check in checks):
        attempts = [attempt for one in agent["credentials"] for attempt in _attempts(agent, address, one)]
        attempts += _closed_host(agent, address)
    return checks + _secret_checks(agent["name"], home, planned), attempts
