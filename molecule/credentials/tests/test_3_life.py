"""Renewal, a new secret, backups, revoking and teardown."""

import gzip

from harness import fleet, solo
from harness.credentials import FLEET, HOST, SECRETS, run, with_coders_secret
from harness.fleet import sh
from harness.planted import holders
from lab import hosts
from lab.forge import API

FOLDER, UNIT = "/etc/clawfleet/credentials/coder", "clawfleet-credentials-coder.service"
WHO = f'curl -sS --user "me:$GH_ENTERPRISE_TOKEN" https://{API}/repos/acme/app/issues'
RENEWED = with_coders_secret(SECRETS["renewed"])
TRACES = "/etc/clawfleet/credentials /var/lib/clawfleet/trust /etc/systemd/system /run/clawfleet-tls-*"


def serial(name):
    return sh(HOST, f"openssl x509 -noout -serial -in {FOLDER}/{name}.pem")


def let_a_month_pass():
    """The unit's own limit, made short."""
    drop_in, before = f"/run/systemd/system/{UNIT}.d", serial("leaf")
    sh(
        HOST,
        f"mkdir -p {drop_in}; printf '[Service]\\nRuntimeMaxSec=1\\n' >{drop_in}/soon.conf; systemctl daemon-reload",
    )
    fleet.wait_for(HOST, f"! openssl x509 -noout -serial -in {FOLDER}/leaf.pem | grep -q {before}", 30)
    sh(HOST, f"rm -r {drop_in}; systemctl daemon-reload; sleep 4")


def test_certificates_renew_themselves():
    authority = serial("signer")
    let_a_month_pass()
    assert serial("signer") == authority
    assert '"coder"' in run("coder", WHO)[0]

    sh(
        HOST,
        f"cd {FOLDER}; openssl x509 -in signer.pem -key signer.pem -days 5 >old; openssl pkey -in signer.pem >>old",
    )
    sh(HOST, f"cd {FOLDER}; mv old signer.pem")
    let_a_month_pass()
    assert fleet.succeeds(HOST, f"openssl x509 -noout -checkend {3000 * 86400} -in {FOLDER}/signer.pem")
    assert '"coder"' in run("coder", WHO)[0]
    assert solo.site(FLEET).idle


def test_a_new_secret_restarts_that_proxy_alone():
    def untouched():
        others = "clawfleet-gateway clawfleet-egress-coder clawfleet-credentials-other"
        return fleet.container_of(HOST, "coder"), sh(HOST, f"systemctl show --property=MainPID {others}")

    before = untouched()
    assert not solo.site(RENEWED, "--check").quiet
    assert '"coder"' in run("coder", WHO)[0]
    assert "lab-planted" not in solo.site(RENEWED, "-vvv", "--diff").output
    assert '"renewed"' in run("coder", WHO)[0]
    assert untouched() == before


def test_the_proxies_come_back_after_a_reboot():
    hosts.restart(HOST)
    fleet.wait_for_gateway(HOST)
    assert '"other"' in run("other", WHO.replace("GH_ENTERPRISE_", ""))[0]
    assert '"renewed"' in run("coder", WHO)[0]


def test_a_backup_holds_no_credential(tmp_path):
    solo.playbook("playbooks/backup.yml", RENEWED, "--extra-vars", f"backup_dir={tmp_path}")
    (archive,) = tmp_path.rglob("*.tar.gz")
    content = gzip.decompress(archive.read_bytes())
    assert b"lab-planted-model-key" in content
    assert [user for user, secret in SECRETS.items() if secret.encode() in content] == []


def test_revoking_takes_an_agents_secrets_off_the_host():
    solo.playbook("playbooks/revoke.yml", RENEWED, "--extra-vars", "agent=coder")
    assert (
        sh(HOST, f"find {TRACES} -name '*credentials-coder*' -o -name '*certificates-coder*' -o -name '*coder'") == ""
    )
    solo.site(RENEWED)
    assert not holders(HOST, SECRETS["docs"], "/etc /home/openclaw/.openclaw")
    assert solo.site(RENEWED).idle
    assert '"other"' in run("other", WHO.replace("GH_ENTERPRISE_", ""))[0]


def test_teardown_leaves_nothing():
    solo.playbook("playbooks/teardown.yml", RENEWED)
    assert sh(HOST, f"find {TRACES} -path '*clawfleet*' 2>/dev/null; getent group clawfleet-credentials; true") == ""
    assert not fleet.succeeds(HOST, "pgrep haproxy")
