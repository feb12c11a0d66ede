"""The Control UI through the real Tailscale Serve. Only its certificate is the lab's own."""

import json
import secrets
import shlex

import pytest
from harness import fleet, solo
from harness.fleet import sh
from lab import hosts
from lab.settings import CONTROL_PORT, ROUTER

HOST = solo.GATEWAY
TOKEN = "lab-planted-gateway-token-for-the-ui"
LOOPBACK = {
    "openclaw_gateway_token": TOKEN,
    "openclaw_agents": {
        "assistant": {"sandbox": {"egress": "public"}, "talks_to": ["diarist"]},
        "diarist": {},
    },
}
TAILNET = {**LOOPBACK, "openclaw_control_ui": "tailnet"}
NAME = f"{HOST}.lab.test"
CERTIFICATE = f"/var/lib/tailscale/certs/{NAME}"
# Two more nodes, each a tailscaled of its own behind a SOCKS port.
NODES = {"laptop": (1055, ""), "server": (1056, "--advertise-tags=tag:clawfleet-vps")}
# With an ACME server of the lab's, tailscaled accepts a certificate that no public authority has signed.
CERTIFY = f"""
mkdir -p /var/lib/tailscale/certs /run/systemd/system/tailscaled.service.d
openssl req -x509 -newkey rsa:2048 -nodes -days 90 -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} \
    -keyout {CERTIFICATE}.key -out {CERTIFICATE}.crt
printf '[Service]\\nEnvironment=TS_DEBUG_ACME_DIRECTORY_URL=http://{ROUTER}/no-acme\\n' \
    > /run/systemd/system/tailscaled.service.d/acme.conf
systemctl daemon-reload; systemctl restart tailscaled
"""
# What the page does: it opens the WebSocket, and signs the challenge with its device's key.
CONNECT = """
const [name, seed, token, modules] = process.argv.slice(1);
const crypto = require("node:crypto"), WebSocket = require(`${modules}/ws`);
const der = Buffer.from(`302e020100300506032b657004220420${seed}`, "hex");
const key = crypto.createPrivateKey({ key: der, format: "der", type: "pkcs8" });
const publicKey = key.export({ format: "jwk" }).x;
const id = crypto.createHash("sha256").update(Buffer.from(publicKey, "base64url")).digest("hex");
// A real tailnet's names end in ts.net, which OpenClaw accepts as an origin without being told.
const host = "gateway.lab.ts.net";
const options = { servername: name, origin: `https://${host}`, headers: { host } };
const socket = new WebSocket("wss://127.0.0.1:8443/", options);
socket.on("message", (data) => {
  const frame = JSON.parse(data);
  if (frame.type === "res") console.log(frame.ok ? "admitted" : frame.error.message), process.exit();
  if (frame.event !== "connect.challenge") return;
  const client = { id: "openclaw-control-ui", version: "1", buildId: "dev", platform: "web", mode: "webchat" };
  const [role, scope, signedAt, nonce] = ["operator", "operator.read", Date.now(), frame.payload.nonce];
  const signed = ["v2", id, client.id, client.mode, role, scope, signedAt, token, nonce].join("|");
  const signature = crypto.sign(null, Buffer.from(signed), key).toString("base64url");
  const device = { id, publicKey, signature, signedAt, nonce };
  const params = { minProtocol: 1, maxProtocol: 99, client, role, scopes: [scope], device, auth: { token } };
  socket.send(JSON.stringify({ type: "req", id: "1", method: "connect", params }));
});
"""


def address() -> str:
    return sh(HOST, "tailscale ip -4")


def status(node: str, path: str, *options: str) -> int:
    way = ["--socks5", f"127.0.0.1:{NODES[node][0]}", "--resolve", f"{NAME}:443:{address()}"]
    curl = ["curl", "--silent", "--path-as-is", "--max-time", "15", "--cacert", f"{CERTIFICATE}.crt", *way, *options]
    command = shlex.join([*curl, "--output", "/dev/null", "--write-out", "%{http_code}", f"https://{NAME}{path}"])
    return int(hosts.run(HOST, command, check=False).stdout)


def routes() -> dict[str, dict[str, str]]:
    served = json.loads(sh(HOST, "tailscale serve status --json"))
    return dict(served.get("Web", {}).get(f"{NAME}:443", {}).get("Handlers", {}))


@pytest.fixture(scope="module", autouse=True)
def _nodes():
    sh(HOST, "command -v curl openssl socat | wc -l | grep -qx 3 || apt-get install --yes --quiet curl openssl socat")
    sh(HOST, CERTIFY)
    for node, (port, tags) in NODES.items():
        daemon = f"--tun=userspace-networking --state=mem: --socket=/run/{node}.sock --socks5-server=127.0.0.1:{port}"
        sh(HOST, f"systemctl stop {node}; systemd-run --collect --unit={node} tailscaled {daemon}")
        fleet.wait_for(HOST, f"test -S /run/{node}.sock", 20)
        login = f"--login-server=http://{ROUTER}:{CONTROL_PORT} --auth-key=lab-planted-join-key-7f3a"
        sh(HOST, f"tailscale --socket=/run/{node}.sock up {login} --hostname={node} --timeout=30s {tags}")
    sh(HOST, "tailscale serve reset; tailscale serve --bg --set-path=/mine text:mine")
    yield
    sh(HOST, f"systemctl stop tunnel {' '.join(NODES)}; tailscale serve reset")


def test_a_route_of_someone_elses_at_the_root_is_not_replaced():
    sh(HOST, "tailscale serve --bg text:theirs")
    run = solo.site(TAILNET, "-e", "fleet_verify=false", fails=True)
    assert f"port 443 of {NAME} already serves something else" in run.text
    assert routes()["/"] == {"Text": "theirs"}
    sh(HOST, "tailscale serve --yes --https=443 --set-path=/ off")


def test_the_run_serves_it_and_prints_the_address():
    run = solo.site(TAILNET, "--diff")
    assert f"The Control UI of {HOST} is at https://{NAME}/" in run.text
    assert "lab-planted" not in run.output
    assert status("laptop", "/") == 200
    assert not json.loads(sh(HOST, "tailscale debug prefs")).get("OperatorUser")
    again = solo.site(TAILNET)
    assert again.idle
    assert f"https://{NAME}/" in again.text


def test_the_token_is_still_required():
    assert status("laptop", "/control-ui-config.json") == 401
    assert status("laptop", "/control-ui-config.json", "--header", f"Authorization: Bearer {TOKEN}") == 200


def test_a_browser_needs_the_token_and_is_then_approved_on_the_gateway():
    laptop = f"EXEC:tailscale --socket=/run/laptop.sock nc {address()} 443"
    tunnel = f"socat TCP-LISTEN:8443,bind=127.0.0.1,fork,reuseaddr '{laptop}'"
    sh(HOST, f"systemctl stop tunnel; systemd-run --collect --unit=tunnel {tunnel}")
    fleet.wait_for(HOST, "ss -Hltn sport 8443 | grep -q .", 10)
    node = f"NODE_EXTRA_CA_CERTS={CERTIFICATE}.crt timeout 20 /opt/clawfleet/node-*/bin/node"
    page = f"{node} -e {shlex.quote(CONNECT)} {NAME} {secrets.token_hex(32)}"

    def connect(token: str) -> str:
        return sh(HOST, f"{page} {token} /opt/clawfleet/openclaw-*/node_modules")

    assert "unauthorized" in connect("wrong")
    assert "pairing required" in connect(TOKEN)
    [request] = json.loads(sh(HOST, "openclaw devices list --json"))["pending"]
    sh(HOST, f"openclaw devices approve {request['requestId']}")
    assert connect(TOKEN) == "admitted"


def test_an_app_gets_a_setup_code_for_the_address():
    assert json.loads(sh(HOST, f"openclaw qr --json --url wss://{NAME}"))["gatewayUrl"] == f"wss://{NAME}"


def test_our_plugins_routes_and_a2a_are_closed_in_every_spelling():
    ready = ["/clawfleet/ready", "/CLAWFLEET/ready", "/%63lawfleet/ready", "/%2563lawfleet/ready", "/clawfleet%2fready"]
    ready += [
        "/x/../clawfleet/ready",
        "/x/%2e%2e/clawfleet/ready",
        "/x/.%09./clawfleet/ready",
        "/x%5c..%5cclawfleet/ready",
    ]
    paths = [*ready, "//clawfleet/ready", "/clawfleet/tools", "/a2a/v1", "/A2A/v1/", "/.well-known/agent-card.json"]
    found = {path: status("laptop", path, "--header", f"Authorization: Bearer {TOKEN}") for path in paths}
    assert found == dict.fromkeys(paths, 403)
    assert "I AM diarist" in fleet.ask(HOST, "assistant", "diarist", "WHO ARE YOU")


def test_a_server_on_the_tailnet_is_refused_even_with_the_token():
    claims = ("--header", f"Authorization: Bearer {TOKEN}", "--header", "Tailscale-User-Login: admin@lab.test")
    assert status("server", "/mine") == 200
    assert [status("server", path, *claims) for path in ("/", "/control-ui-config.json")] == [403, 403]


def test_a_sandbox_has_no_way_to_it():
    curl = f"curl --silent --insecure --max-time 4 --connect-to {NAME}:443:{address()}:443 --write-out"
    script = (
        f"{curl} '%{{http_connect}} ' https://{NAME}/mine; {curl} '%{{http_code}}' --noproxy '*' https://{NAME}/mine"
    )
    assert fleet.in_sandbox(HOST, "assistant", script).stdout == "403 000"
    assert hosts.run(HOST, f"{curl} '' https://{NAME}/mine").stdout == "mine"


def test_verify_sees_an_opened_relay_and_a_route_around_it_and_a_run_mends_the_relay():
    sh(HOST, "sed -i /deny/d /etc/clawfleet/control-ui.cfg; systemctl restart clawfleet-control-ui.service")
    sh(HOST, "tailscale serve --bg --https=8444 18789")
    assert [status("server", "/"), status("laptop", "/%2563lawfleet/ready")] == [200, 200]
    said = solo.playbook("playbooks/verify.yml", TAILNET, fails=True).text
    assert all(what in said for what in ("refuses servers", "keeps A2A closed", "routes closed", "no other way"))
    sh(HOST, "tailscale serve --https=8444 off; tailscale serve --yes --https=443 --set-path=/ off")
    solo.site(TAILNET, "-e", "fleet_verify=false")
    assert [status("server", "/"), status("laptop", "/")] == [403, 200]


def test_going_back_removes_only_what_we_made():
    solo.site(LOOPBACK, "--check")
    assert status("laptop", "/") == 200
    run = solo.site(LOOPBACK)
    assert "The Control UI of" not in run.text
    assert routes() == {"/mine": {"Text": "mine"}}
    assert sh(HOST, "find /etc/clawfleet /etc/systemd /run -maxdepth 3 -name '*control-ui*'") == ""
    assert "trustedProxies" not in sh(HOST, f"cat {fleet.CONFIG}")
