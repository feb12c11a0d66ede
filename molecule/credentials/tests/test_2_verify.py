"""Each guard is removed in turn, and verify.yml must say so."""

import json

import pytest
from harness import solo
from harness.credentials import FLEET, HOST, SECRETS
from harness.fleet import sh
from lab import forge, hosts

FOLDER, UNIT = "/etc/clawfleet/credentials/other", "clawfleet-credentials-other.service"
STORE = "/home/openclaw/.openclaw/clawfleet-secrets.json"
# Each is the file, the edit to it, and the words of the check that must fail.
CONFIG, SQUID, SERVICE = f"{FOLDER}/haproxy.cfg", "/etc/clawfleet/egress/other.conf", f"/etc/systemd/system/{UNIT}"
FENCE = "/etc/clawfleet/fence.nft"
# Those of one round do not hide each other. The first two leave the rules sound, so that requests are tried.
ROUNDS = {
    "requests": [
        (CONFIG, "/acl twisted path,url_dec/d", "TOKEN on a path with %2e%2E"),
        (CONFIG, "s/ { req.fhdr(host) -i [^}]*}//", "TOKEN under another name"),
        (CONFIG, "/deny .* unless allows_/d", "the rest of api.forge.test"),
        (FENCE, "/meta skgid/d", "lets only Squid call the credential proxies"),
    ],
    "denials": [
        (CONFIG, "/deny .*allows_/d", "TOKEN with another method"),
        (CONFIG, "", "TOKEN on another path"),
        (CONFIG, "s/^    acl shows_TOKEN var(txn.basic).*/    acl shows_TOKEN always_true/", "without its placeholder"),
        (FENCE, "/ct state new drop/d", "lets only Squid call the credential proxies"),
    ],
    "rules": [
        (CONFIG, "s/verify required/verify none/", "once it has verified them"),
        (CONFIG, "s/method GET HEAD/& DELETE/", "has the planned methods and paths"),
        (CONFIG, "/Set-Cookie/d", "drops cookies"),
        (CONFIG, "/content reject/d", "answers only its own Squid"),
        (SQUID, "/^never_direct/d", "to its credential proxy alone"),
        (SERVICE, "/^Group=/d", "has a user of its own, and is fenced"),
        (SERVICE, "/^RuntimeMaxSec=/d", "renews its certificate in time"),
    ],
    "more rules": [
        (CONFIG, "s/ sni str.*//", "once it has verified them"),
        (CONFIG, "s|beg /repos/acme/app/|beg /repos/|", "has the planned methods and paths"),
        (CONFIG, "/X-HTTP-Method-Override/d", "headers that change a request's meaning"),
        (CONFIG, "/http-server-close/d", "for one request"),
        (CONFIG, "/log global/d", "keeps a log"),
        (SQUID, "s/ !gateway//", "to its credential proxy alone"),
        (SERVICE, "s/Mode=0700/Mode=0755/", "keeps its copy of the secrets to itself"),
        (SERVICE, "s/^DynamicUser=yes/User=clawfleet-egress/", "has a user of its own, and is fenced"),
    ],
}


def verify(folder, *options, fails):
    """Its output, and the checks that did not pass. It must send nothing to a server, and show no secret."""
    forge.take_requests()
    variables = json.dumps({"report_dir": str(folder), "verify_audit": not fails})
    run = solo.playbook("playbooks/verify.yml", FLEET, "--extra-vars", variables, *options, fails=fails)
    report = (folder / "report.json").read_text()
    assert forge.take_requests() == []
    assert "lab-planted" not in run.output + report
    checks = json.loads(report)["checks"]
    return run.text, [f"{one['attempt']}: {one['cause']}" for one in checks if one["verdict"] == "fail"], checks


def restart():
    """The proxy's unit loads the fence as it starts."""
    sh(HOST, f"systemctl daemon-reload; systemctl restart {UNIT} clawfleet-egress-other; sleep 1")


def test_a_sound_fleet_passes_and_no_server_hears_of_it(tmp_path):
    said, _failed, checks = verify(tmp_path, "-vvv", fails=False)
    assert "credentials it can use: TOKEN at api.forge.test: GET,HEAD /repos/acme/app/*" in said
    for words in (words for edits in ROUNDS.values() for *_how, words in edits):
        assert {one["verdict"] for one in checks if words in one["attempt"]} == {"pass"}, words


@pytest.mark.parametrize("edits", ROUNDS.values(), ids=ROUNDS)
def test_a_removed_guard_is_caught(tmp_path, edits):
    sound = {path: sh(HOST, f"cat {path}") + "\n" for path, _edit, _words in edits}
    for path, edit, _words in edits:
        sh(HOST, f"sed -i '{edit}' {path}")
    restart()
    try:
        _said, failed, _checks = verify(tmp_path, fails=True)
    finally:
        for path, text in sound.items():
            hosts.run(HOST, f"cat >{path}", stdin=text)
        restart()
    assert [words for _path, _edit, words in edits if words not in " ".join(failed)] == []


def test_a_secret_that_others_can_read_is_caught_and_all_drift_is_mended(tmp_path):
    for path, edit, _words in ROUNDS["rules"]:
        sh(HOST, f"sed -i '{edit}' {path}")
    sh(HOST, f"chmod 644 {FOLDER}/secrets.map; rm /var/lib/clawfleet/trust/coder/bundle.pem")
    sh(HOST, f"""sed -i '1a "secret.docs": "{SECRETS["docs"]}",' {STORE}""")
    sh(HOST, "systemctl stop clawfleet-credentials-coder.socket clawfleet-credentials-coder.service")
    failed = " ".join(verify(tmp_path, fails=True)[1])
    assert "only root can read its credentials" in failed
    assert "runs on the config that it would restart with" in failed
    assert "clawfleet-secrets.json has secret.docs" in failed
    assert "clawfleet-credentials-coder.service is not running" in failed
    assert "lab-planted" not in solo.site(FLEET, "--diff").output
    solo.assert_nothing_is_left(FLEET)
