"""The HAProxy that puts an agent's secrets in place of its placeholders, and git's way to those. Pure.

No rule here is a regular expression: under MemoryDenyWriteExecute, HAProxy cannot compile one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._core.credential_rules import HTTPS_PORT, Rule, Server, is_in_egress
from .._core.names import header

CONFIG, GREETER, SECRETS, LEAF = "haproxy.cfg", "greet.lua", "secrets.map", "leaf.pem"
HOST_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
# With room for this in base64, the proxy can always rewrite a request.
MAX_SECRET = 8192
_HANDED = "${RUNTIME_DIRECTORY}"
_SCHEMES = ("Bearer", "token")
# Servers take these in place of the method or the path that a rule has judged.
_OVERRIDES = ("X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override", "X-Original-URL", "X-Rewrite-URL")

GREETER_TEXT = """\
-- Squid opens with a CONNECT, which HAProxy cannot accept by itself. Its target is of no account.
core.register_action("greet", {"tcp-req"}, function(txn)
    while true do
        local line = txn.req:line()
        if not line or line == "" then return end
        txn.req:remove(0, #line)
        if line == "\\r\\n" then break end
    end
    txn.res:send("HTTP/1.1 200 Connection established\\r\\n\\r\\n")
end)
"""


@dataclass(frozen=True)
class Credential:
    name: str
    placeholder: str
    servers: tuple[Server, ...]
    rules: tuple[Rule, ...]
    header: str | None
    username: str


def servers_of(credentials: Sequence[Credential]) -> list[Server]:
    return sorted({server for credential in credentials for server in credential.servers})


def _says(text: str) -> str:
    return f'content-type text/plain string "{text}\\n"'


def _judging(credential: Credential) -> Iterator[str]:
    name, placeholder = credential.name, credential.placeholder
    for scheme in _SCHEMES:
        yield f"acl shows_{name} var(txn.authorization) -m str -i '{scheme} {placeholder}'"
    yield f"acl shows_{name} var(txn.basic) -m end :{placeholder}"
    if credential.header:
        yield f"acl shows_{name} req.fhdr({credential.header}) -m str {placeholder}"
    yield f"acl allows_{name} var(txn.allows_{name}) -m bool"
    for rule in credential.rules:
        request = (
            f"{{ method {' '.join(rule.methods)} }} {{ path -m {'beg' if rule.is_prefix else 'str'} {rule.path} }}"
        )
        yield f"http-request set-var(txn.allows_{name}) bool(1) if plain {request}"
    yield f"http-request set-var(txn.credential) str({name}) if shows_{name}"
    denial = _says(f"Denied: {name} is not for this method and path. Only this agent's owner can allow them.")
    yield f"http-request deny {denial} if shows_{name} !allows_{name}"


def _filling(credential: Credential) -> Iterator[str]:
    """The agent chooses no text beside the secret but a user's name, lest a server repeat both in an error."""
    name, placeholder, secret = credential.name, credential.placeholder, "%[var(txn.secret)]"
    yield f'http-request set-var(txn.secret) "str({name}),map({_HANDED}/{SECRETS})" if shows_{name} allows_{name}'
    for scheme in _SCHEMES:
        shown = f"{{ var(txn.authorization) -m str -i '{scheme} {placeholder}' }}"
        yield f"http-request set-header Authorization '{scheme} {secret}' if {shown}"
    shown = f"{{ var(txn.basic) -m end :{placeholder} }}"
    yield f"http-request set-var-fmt(txn.pair) %[var(txn.basic),field(1,:)]:{secret} if {shown}"
    yield f"http-request set-header Authorization 'Basic %[var(txn.pair),base64]' if {shown}"
    if credential.header:
        shown = f"{{ req.fhdr({credential.header}) -m str {placeholder} }}"
        yield f"http-request set-header {credential.header} {secret} if {shown}"


def _backend(server: Server, credentials: Sequence[Credential], *, is_open: bool) -> str:
    """It holds both the secrets and their one destination, so nothing in a request can part them."""
    allowed = " || ".join(f"allows_{credential.name}" for credential in credentials)
    closed = _says(f"Denied: this agent reaches only some methods and paths of {server}. Only its owner can add more.")
    lines = [
        "acl plain var(txn.plain) -m bool",
        "acl filled var(txn.secret) -m found",
        *(line for credential in credentials for line in _judging(credential)),
        *([] if is_open else [f"http-request deny {closed} unless {allowed}"]),
        *(line for credential in credentials for line in _filling(credential)),
        *(f"http-request del-header {name}{' if filled' * is_open}" for name in _OVERRIDES),
        f"http-request set-header Host {server}",
        "http-request set-var(txn.verdict) str(asked) if { req.hdr(clawfleet-dry-run) -m found }",
        'http-request return status 200 content-type text/plain lf-string "Would use %[var(txn.credential)].\\n" '
        "if { req.hdr(clawfleet-dry-run) -m found }",
        "http-request set-var(txn.verdict) str(passed)",
        "http-request set-var(txn.verdict) str(used) if filled",
        f"http-request do-resolve(txn.address,dns,ipv4) str({server.name})",
        "http-request deny deny_status 503 unless { var(txn.address) -m found }",
        "http-request set-dst var(txn.address)",
        "# A session's cookie would be a second credential, and one that the agent can read.",
        "http-response del-header Set-Cookie if filled",
        f"server origin 0.0.0.0:{server.port} ssl verify required ca-file {HOST_AUTHORITIES} "
        f"sni str({server.name}) verifyhost {server.name}",
    ]
    return f"\nbackend {server.name}:{server.port}\n" + "".join(f"    {line}\n" for line in lines)


def _route(server: Server) -> str:
    spellings = f"{server.name}:{server.port}" + f" {server.name}" * (server.port == HTTPS_PORT)
    names = f"{{ ssl_fc_sni -i {server.name} }} {{ req.fhdr(host) -i {spellings} }}"
    return f"    use_backend {server.name}:{server.port} if one_host {names}\n"


def config(fleet: str, credentials: Sequence[Credential], *, egress: list[str], caller: str) -> str:
    """`caller` is the address from which the agent's own Squid connects."""
    servers = servers_of(credentials)
    backends = (
        _backend(server, [one for one in credentials if server in one.servers], is_open=is_in_egress(server, egress))
        for server in servers
    )
    return f"""{header(fleet)}global
    maxconn 400
    nbthread 1
    tune.bufsize 32768
    tune.maxrewrite 12288
    lua-load "{_HANDED}/{GREETER}"
    log stderr format raw daemon

resolvers dns
    parse-resolv-conf
    accepted_payload_size 1232

defaults
    mode http
    retries 1
    # A server that misjudged where one request ends could take the next one's secret for that request's body.
    option http-server-close
    timeout connect 15s
    timeout http-request 30s
    timeout client 15m
    timeout server 15m
    http-error status 503 {_says("The server could not be reached, or its certificate is not valid.")}

listen squid
    mode tcp
    # Half of all, since each of these makes one more.
    maxconn 200
    bind fd@3
    tcp-request inspect-delay 5s
    # Not at once: Squid tests its peer from another address, and would take a reset to mean that it is dead.
    tcp-request content reject if !{{ src {caller} }} WAIT_END
    tcp-request content lua.greet
    server tls "unix@{_HANDED}/tls"

frontend sandbox
    bind "unix@{_HANDED}/tls" mode 600 ssl crt "{_HANDED}/{LEAF}" alpn http/1.1
    log global
    option dontlognull
    log-format "%[var(txn.verdict)] %[var(txn.credential)] %ST %HM %b %HPO %ts"
    acl one_host req.fhdr_cnt(host) eq 1
    # A server might read these as another path than the one that a rule has judged.
    acl twisted path,url_dec -m sub /.. '\\' %
    acl twisted path -m sub -i %0 %1 %c0 %c1 '#'
    http-request set-var(txn.plain) bool(1) if {{ url -m beg / }} {{ path,url_dec -m found }} !twisted
    http-request set-var(txn.verdict) str(denied)
    http-request set-var(txn.credential) str(none)
    http-request set-var(txn.authorization) req.fhdr(authorization)
    http-request set-var(txn.basic) var(txn.authorization),bytes(6),b64dec \
if {{ var(txn.authorization) -m beg -i 'Basic ' }}
{"".join(map(_route, servers))}\
    default_backend misdirected

backend misdirected
    http-request deny deny_status 421 {_says("Denied: the name in TLS and the one in Host must be the same.")}
{"".join(backends)}"""


def secrets_map(secrets: Mapping[str, str]) -> str:
    return "".join(f"{name} {value}\n" for name, value in secrets.items())


def _repositories(rule: Rule) -> str:
    """The start that the URLs of all repositories within a rule share, which git compares part by part."""
    if within := re.match(r"(.*)/(info/|git-(upload|receive)-pack)", rule.path):
        return within[1]
    return rule.path.rpartition("/")[0]


def git_config(fleet: str, credentials: Sequence[Credential]) -> str:
    """git takes the first helper that answers, so the narrowest URL comes first."""
    owners = {
        f"https://{server}{_repositories(rule)}": credential
        for credential in reversed(credentials)
        for server in credential.servers
        for rule in credential.rules
    }
    helpers = (
        f'[credential "{url}"]\n\thelper = "!echo username={one.username}; echo password={one.placeholder}; :"\n'
        for url, one in sorted(owners.items(), key=lambda item: (-len(item[0]), item[0]))
    )
    return f"{header(fleet)}{''.join(helpers)}[include]\n\tpath = /etc/gitconfig\n"
