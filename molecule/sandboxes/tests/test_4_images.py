"""Images by agent: built once, checked, refreshed and pruned."""

from fleet import container_of, in_sandbox, lab_agents, sh, turn
from workshop import B, agents, site

OWN = "example/tools:1"
BAKED = {
    "packages": {"apt": "tree", "pip": "baked", "npm": "baked"},
    "steps": ["pip-baked > /etc/made\necho '$HOME \\' >> /etc/made"],
}


def ours():
    return set(sh(B, "docker images --filter label=clawfleet.fleet --format '{{.Repository}}:{{.Tag}}'").split()) - {
        OWN
    }


def with_agents(**sandboxes):
    return agents() | {name: {"sandbox": sandbox} for name, sandbox in sandboxes.items()}


def test_equal_images_are_built_once():
    before = ours()
    site(openclaw_agents=with_agents(reader=BAKED, runner=BAKED))
    assert len(ours() - before) == 1
    assert "baked from npm" in turn(B, "reader", "tree --version && npm-baked")
    assert in_sandbox(B, "runner", "cat /etc/made").stdout == "baked from pip\n$HOME \\\n"


def test_the_users_own_image_is_checked_and_followed():
    base = "$(docker images --quiet clawfleet-base)"
    sh(B, f"""printf 'FROM %s\\nENTRYPOINT ["false"]\\nENV BUILD=one' {base} | docker build --tag {OWN} -""")
    kept = container_of(B, "reader")
    assert "The image lacks: python3" in site(openclaw_agents=with_agents(reader={"image": OWN}), fails=True).text
    assert container_of(B, "reader") == kept

    entries = with_agents(reader={"image": OWN})
    for build in ("two", "three"):
        steps = f"RUN apt-get update && apt-get install --yes python3-minimal python3\\nENV BUILD={build}"
        sh(B, f"""printf 'FROM %s\\nENTRYPOINT ["false"]\\n{steps}' {base} | docker build --network host -t {OWN} -""")
        site(openclaw_agents=entries)
        assert f"{build} sandbox" in turn(B, "reader", "echo $BUILD $(whoami)")
    assert site(openclaw_agents=entries).quiet


def test_a_refresh_replaces_images_and_says_what_is_lost():
    """With a plain builder, so that one image is enough."""
    in_sandbox(B, "builder", "pip install decoy")
    before, entries = ours(), lab_agents(B) | {"builder": {}}
    run = site(openclaw_agents=entries, sandbox_image_refresh="2026-12-25")
    assert "What builder installed goes with its old sandbox" in run.text
    assert 'pip: ["decoy"]' in run.text
    [base], [new] = ours() & before, ours() - before
    assert base.startswith("clawfleet-base:")
    assert "dist-upgrade" in sh(B, f"docker history --no-trunc {new}")
    assert sh(B, f"docker images --quiet {OWN}")
    assert sh(B, "docker ps --all --quiet; docker network ls --quiet --filter name=browser") == ""
    assert "canary-sudo" in turn(B, "builder", "cat MEMORY.md")
    assert site(openclaw_agents=entries, sandbox_image_refresh="2026-12-25").quiet
    sh(B, f"docker rmi {OWN}")
