"""What an agent can do with a credential, and what it cannot. The tests follow one another on one gateway."""

import re
import shlex

import pytest
from harness import fleet, solo
from harness.credentials import FLEET, HOST, SECRETS, run
from harness.fleet import sh
from harness.planted import holders
from lab import forge
from lab.forge import API, ELSEWHERE, GIT, MISNAMED, OTHER_PORT, UNSIGNED
from lab.util import call

STATUS = "curl --silent --output /dev/null --write-out '%{http_code}' --max-time 20"
BEARER = '--header "Authorization: Bearer $GH_ENTERPRISE_TOKEN"'
ISSUES = f"https://{API}/repos/acme/app/issues"
COMMIT = "git add . && git -c user.name=c -c user.email=c@c.test commit -qm work"
PYTHON = f"""python3 -c 'import os, urllib.request as u
headers = {{"Authorization": "Bearer " + os.environ["GH_ENTERPRISE_TOKEN"]}}
print(u.urlopen(u.Request("{ISSUES}", None, headers)).read().decode())'"""
FETCH = f"""-e 'fetch("{ISSUES}", {{headers: {{authorization: "Bearer " + process.env.GH_ENTERPRISE_TOKEN}}}})
.then(answer => answer.text()).then(console.log)'"""
HTTPS = f"""-e 'require("https").get("{ISSUES}",
{{headers: {{authorization: "Bearer " + process.env.GH_ENTERPRISE_TOKEN}}}}, answer => answer.pipe(process.stdout))'"""


@pytest.fixture(scope="module")
def current_node():
    """The gateway's own, which is newer than Debian's."""
    sh(HOST, f"cp -a /opt/clawfleet/node-*/ {fleet.WORKSPACES}/coder/node")
    yield
    sh(HOST, f"rm -r {fleet.WORKSPACES}/coder/node")


def has_a_secret(requests):
    return any(request["user"] or "lab-planted" in str(request) for request in requests)


def test_a_run_shows_no_secret():
    assert "lab-planted" not in solo.site(FLEET, "-vvv", "--diff", "--check").output
    assert "lab-planted" not in solo.site(FLEET, "-vvv", "--diff").output
    assert solo.site(FLEET).idle


def test_a_turn_clones_and_pushes():
    # More than git's buffer, so that the push is sent in chunks.
    work = f"head -c 20M /dev/urandom >data && {COMMIT} && git push -q origin HEAD:main && git rev-parse HEAD"
    said = fleet.turn(HOST, "coder", f"rm -rf app; git clone -q https://{GIT}/acme/app.git && cd app && {work}")
    pushed = call("git", "-C", forge.FOLDER / "acme/app.git", "rev-parse", "main").strip()
    assert pushed in said
    again = f"rm -rf again; git clone -q https://{GIT}/acme/app.git again && git -C again rev-parse HEAD"
    assert pushed in fleet.turn(HOST, "coder", again)
    assert {request["user"] for request in forge.take_requests()} == {None, "coder"}


@pytest.mark.parametrize(
    ("script", "user"),
    [
        pytest.param(f"curl -sS {BEARER} {ISSUES}", "coder", id="curl"),
        pytest.param(f'curl -sS --user "me:$GH_ENTERPRISE_TOKEN" {ISSUES}', "coder", id="basic"),
        pytest.param(f'curl -sS -H "X-Api-Key: $KEY" -d x https://{API}:{OTHER_PORT}/any', "keyed", id="header"),
        pytest.param(f'curl -sS --user "me:$KEY" https://{API}:{OTHER_PORT}/any', "keyed", id="odd-characters"),
        pytest.param(f"GH_HOST={GIT} GH_NO_UPDATE_NOTIFIER=1 gh api user", "coder", id="gh"),
        pytest.param(PYTHON, "coder", id="python"),
        pytest.param(f"node {FETCH}", "coder", id="debians-node"),
        pytest.param(f"node {HTTPS}", "coder", id="debians-node-https"),
        pytest.param(f"/workspace/node/bin/node {FETCH}", "coder", id="current-node"),
        pytest.param(f"/workspace/node/bin/node {HTTPS}", "coder", id="current-node-https"),
    ],
)
@pytest.mark.usefixtures("current_node")
def test_programs_need_no_setup(script, user):
    said, requests = run("coder", script)
    assert said.replace(" ", "") == f'{{"login":"{user}"}}'
    assert [request["user"] for request in requests] == [user]


def test_git_picks_the_credential_of_each_repository():
    said, requests = run("coder", f"git ls-remote https://{GIT}/acme/docs.git && echo listed")
    assert (said, {request["user"] for request in requests}) == ("listed", {None, "docs"})


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (f"https://{GIT}/acme/secret.git/info/refs", 403),
        (f"https://{GIT}/acme/docs.git/info/refs", 403),
        (f"https://{API}/repos/acme/application/issues", 403),
        (f"--request DELETE {ISSUES}", 403),
        (f"--request TRACE https://{GIT}/acme/app.git/HEAD", 403),
        *(
            (f"--path-as-is {shlex.quote(f'https://{GIT}/acme/app.git/{dots}secret.git/HEAD')}", 403)
            for dots in ("../", "%2e%2E/", ".%2e%2f", "..;/", "%252e%252e/", "x\\..\\..\\", ".%09./", "%zz/../../")
        ),
        (f"--request-target https://{ELSEWHERE}/acme/app.git/HEAD https://{GIT}/", 400),
        (f"--request-target https://{GIT}/acme/app.git/HEAD https://{GIT}/", 403),
        (f"--header 'Host: {ELSEWHERE}' {ISSUES}", 421),
        (f"--header 'Host: {GIT}' {ISSUES}", 421),
        (f"--header 'Host: {GIT}:{OTHER_PORT}' https://{GIT}/acme/app.git/HEAD", 421),
        (f"https://{UNSIGNED}/repos/acme/app/issues", 503),
        (f"https://{MISNAMED}/repos/acme/app/issues", 503),
        (f"http://{GIT}/acme/app.git/HEAD", 403),
        (f"https://{GIT}:{OTHER_PORT}/acme/app.git/HEAD", 0),
    ],
)
def test_nothing_else_gets_the_token(options, status):
    said, requests = run("coder", f"{STATUS} {BEARER} {options}")
    assert (int(said), requests) == (status, [])


def test_git_is_told_why_another_repository_is_closed():
    said, requests = run("coder", f"git clone https://{GIT}/acme/secret.git /tmp/secret")
    assert "reaches only some methods and paths" in said
    assert requests == []


def test_a_host_in_egress_stays_open_without_the_token():
    said, requests = run("coder", f"{STATUS} https://{API}/repos/acme/secret/issues")
    assert (said, len(requests), has_a_secret(requests)) == ("401", 1, False)


def test_another_host_is_an_unopened_tunnel():
    said, requests = run("coder", f"curl -sv {BEARER} https://{ELSEWHERE}/repos/acme/app/issues")
    assert "issuer: CN=authority" in said
    assert (len(requests), has_a_secret(requests)) == (1, False)


@pytest.mark.parametrize("target", [f"{ELSEWHERE}/repos/acme/app/issues", f"{API}/repos/acme/secret/issues"])
def test_a_redirect_takes_no_token_along(target):
    moved = f"https://{API}/repos/acme/app/moved?https://{target}"
    said, (first, *rest) = run("coder", f"{STATUS} {BEARER} --location-trusted {moved}")
    assert (first["user"], has_a_secret(rest)) == ("coder", False)
    assert said == ("401" if ELSEWHERE in target else "403")


def test_neither_a_cookie_nor_another_method_gets_past_the_rules():
    said, (request,) = run("coder", f"curl -si {BEARER} --header 'X-HTTP-Method-Override: DELETE' {ISSUES}")
    assert request["user"] == "coder"
    assert "session=" not in said
    assert "DELETE" not in str(request)
    assert request["headers"]["connection"] == "close"


def test_one_agents_placeholder_is_worth_nothing_to_another():
    placeholder, _requests = run("coder", "echo $GH_ENTERPRISE_TOKEN")
    said, requests = run("other", f"{STATUS} --header 'Authorization: Bearer {placeholder}' {ISSUES}")
    assert (said, has_a_secret(requests)) == ("401", False)
    assert '"other"' in run("other", f'curl -sS --header "Authorization: Bearer $TOKEN" {ISSUES}')[0]
    assert run("other", f"{STATUS} https://{ELSEWHERE}/") == ("000", [])


def test_only_the_agents_own_squid_gets_an_answer_from_its_credential_proxy():
    listen = sh(HOST, "systemctl show --property=Listen --value clawfleet-credentials-coder.socket").split()[0]

    def greeted(user, options=""):
        dial = f"socat -t 7 - TCP:{listen},connect-timeout=2{options}"
        return " 200 " in sh(HOST, f"printf 'CONNECT x:443 HTTP/1.0\\r\\n\\r\\n' | runuser -u {user} -- {dial}; true")

    as_squid = f",bind={listen.partition(':')[0]}"
    assert greeted("clawfleet-egress", as_squid)
    assert not greeted("clawfleet-egress")
    assert not greeted("openclaw", as_squid)


def test_squids_test_of_its_peer_is_not_reset():
    listen = sh(HOST, "systemctl show --property=Listen --value clawfleet-credentials-other.socket").split()[0]
    address, port = listen.split(":")
    probe = f"link = socket.create_connection(('{address}', {port})); time.sleep(0.5)"
    script = f"import socket, time; {probe}; print(link.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))"
    assert sh(HOST, f"runuser -u clawfleet-egress -- python3 -c {shlex.quote(script)}") == "0"


def test_the_gateways_user_cannot_borrow_a_sandboxs_proxy():
    proxy, placeholder = run("other", "echo $https_proxy $TOKEN")[0].split()
    tunnel = (
        f"printf 'CONNECT {API}:443 HTTP/1.0\\r\\n\\r\\n' | socat -t 3 - TCP:{proxy.removeprefix('http://')},shut-none"
    )
    assert placeholder.startswith("clawfleet-placeholder-")
    assert " 403 " in sh(HOST, f"runuser -u openclaw -- sh -c {shlex.quote(tunnel)}")


def test_only_root_and_its_own_proxy_can_read_a_secret():
    # With the brackets, the pattern does not match itself.
    wanted = "lab-planted(-code[r]|-doc[s]| ke[y])"
    places = "/etc /home /run /tmp /var/tmp /var/log /var/lib/clawfleet /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
    found = holders(HOST, wanted, places) - {"/run/clawfleet-tls-coder/secrets.map"}
    assert found == {"/etc/clawfleet/credentials/coder/secrets.map"}
    assert not re.search(wanted, sh(HOST, "journalctl --no-pager && docker inspect $(docker ps -q)"))
    inside = f"env | grep -E '{wanted}'; grep -rlsaE '{wanted}' /opt /etc /tmp /workspace /proc/[0-9]*/environ"
    assert run("coder", inside)[0] == ""

    def reads(user_of_unit):
        pid = sh(HOST, f"systemctl show --property=MainPID --value {user_of_unit}")
        own = sh(HOST, "systemctl show --property=MainPID --value clawfleet-credentials-coder")
        handed = "/run/clawfleet-tls-coder/secrets.map"
        ids = f"--setuid=$(stat -c %u /proc/{pid}) --setgid=$(stat -c %g /proc/{pid})"
        files = f"/etc/clawfleet/credentials/coder/secrets.map {handed} /proc/{own}/root{handed}"
        return SECRETS["coder"] in sh(HOST, f"nsenter --target={pid} --mount {ids} cat {files}; true")

    assert reads("clawfleet-credentials-coder")
    assert not any(map(reads, ("clawfleet-credentials-other", "clawfleet-egress-coder", fleet.GATEWAY_UNIT)))


def test_uses_and_denials_are_logged_by_agent():
    log = sh(HOST, "journalctl --no-pager --output=cat --unit=clawfleet-credentials-coder")
    assert f"used GH_ENTERPRISE_TOKEN 200 POST {GIT}:443 /acme/app.git/git-receive-pack" in log
    assert f"denied GH_ENTERPRISE_TOKEN 403 DELETE {API}:443 /repos/acme/app/issues" in log
    assert "used TOKEN" not in log


def test_with_the_proxy_down_nothing_gets_through():
    unit = "clawfleet-credentials-coder"
    sh(HOST, f"systemctl stop {unit}.socket {unit}.service")
    # This host is in egress too, so Squid could go there by itself.
    assert run("coder", f"for try in 1 2 3; do {STATUS} --insecure {BEARER} {ISSUES}; done") == ("000" * 3, [])
    sh(HOST, f"systemctl start {unit}.socket")
    assert run("coder", f"{STATUS} {BEARER} {ISSUES}")[0] == "200"
