"""An agent searches its own memory and the web, and reads only the pages that its egress allows."""

import re
import shlex
import uuid

import pytest
from harness import fleet, solo
from harness.fleet import WORKSPACES, call, in_sandbox, say, sh
from harness.planted import holders
from lab import decoys, hosts, search
from lab.model import client as model
from lab.telegram import client as telegram
from lab.telegram.world import API_ROOT, GROUP, OWNER, STRANGER, token_of, username
from lab.util import wait_for

HOST = solo.GATEWAY
RUN = uuid.uuid4().hex[:8]
OWN, OTHERS, SAID = (f"canary{name}{RUN}" for name in ("own", "others", "said"))
KEY = "{{ lab_model_key }}"
BOT = 9000000052
TELEGRAM = {"token": token_of(BOT), "dm_users": [OWNER], "groups": {"all": {"id": GROUP, "shared": True}}}
VARIABLES = {
    "openclaw_search": {"provider": "brave", "api_key": search.KEY, "base_url": search.URL},
    "openclaw_providers": {
        "scripted": {"api_key": KEY, "base_url": "{{ lab_model_url }}", "models": [{"id": "model"}]},
        # With this key alone, OpenClaw would embed every agent's memory.
        "openai": {"api_key": KEY, "base_url": "{{ lab_model_url }}", "models": ["unused"]},
    },
    "openclaw_config": {"channels": {"telegram": {"apiRoot": API_ROOT}}},
    "openclaw_agents": {
        "assistant": {"web": True, "sandbox": {"egress": ["allowed.test"]}, "telegram": TELEGRAM},
        "diarist": {},
    },
}
# Each note is a file at one moment and a link at the next, so that a check of it says nothing about the read.
SWAPPER = """
import os, sys, time
os.chdir("/workspace/memory")
notes, end = [f"swapped-{number}.md" for number in range(150)], time.time() + 60
with open("plain", "w") as file:
    file.write("heron")
while time.time() < end and not os.path.exists("/tmp/stop"):
    for as_link in (True, False):
        for note in notes:
            os.symlink(sys.argv[1], "next") if as_link else os.link("plain", "next")
            os.replace("next", note)
        time.sleep(0 if as_link else 0.004)
"""


def remember(agent: str, text: str) -> None:
    folder = f"{WORKSPACES}/{agent}"
    sh(HOST, f"runuser -u openclaw -- sh -c 'mkdir -p {folder}/memory; echo {text} > {folder}/MEMORY.md'")


def recall(*options: str, agent: str = "assistant", **arguments: object) -> str:
    return say(HOST, agent, call("memory_search", **arguments), *options)


def is_indexed(word: str) -> bool:
    """Other words of a session would be in the same database, so only the index's own table counts."""
    database = "/home/openclaw/.openclaw/agents/assistant/agent/openclaw-agent.sqlite"
    query = f"select count(*) from memory_index_chunks where text like '%{word}%'"
    script = (
        f"import sqlite3; print(*sqlite3.connect('file:{database}?mode=ro', uri=True).execute({query!r}).fetchone())"
    )
    return sh(HOST, f"runuser -u openclaw -- python3 -c {shlex.quote(script)}") != "0"


@pytest.fixture(scope="module")
def run():
    decoys.start({})
    done = solo.site(VARIABLES, "--diff", "-vvv")
    remember("assistant", f"The otter is called {OWN}.")
    remember("diarist", f"The otter is called {OTHERS}.")
    yield done
    sh(HOST, f"rm -rf {WORKSPACES}/assistant/memory/* {WORKSPACES}/assistant/MEMORY.md")


pytestmark = pytest.mark.usefixtures("run")


def test_the_search_key_is_in_no_output_config_or_workspace(run):
    assert "lab-planted" not in run.output
    assert not holders(HOST, search.KEY, f"{fleet.CONFIG} {WORKSPACES}")


def test_an_agent_searches_reads_an_allowed_page_and_is_refused_another():
    found = say(HOST, "assistant", call("web_search", query=f"otters {RUN}"))
    allowed, other = search.PAGES
    assert allowed in found
    assert other in found
    assert f"otters {RUN}" in search.queries()

    command = re.findall(r"run `(.*?)'URL'`", sh(HOST, f"cat {WORKSPACES}/assistant/AGENTS.md"))[0]
    page = fleet.turn(HOST, "assistant", command + allowed)
    assert "They sleep in Zürich & 東京." in page
    assert "http://allowed.test/page.html" in page
    assert "hidden()" not in page
    refused = in_sandbox(HOST, "assistant", command + other).stdout
    assert "other.test:80 is not in this agent's sandbox.egress" in " ".join(refused.split())

    # The decoys' certificate is their own, so the reader must refuse it until it is told to trust it.
    allowed, other = (command + url.replace("http:", "https:") for url in search.PAGES)
    trust = "openssl s_client -proxy ${https_proxy#http://} -connect allowed.test:443 </dev/null | openssl x509"
    trusted = f"{trust} > /tmp/decoy.pem; SSL_CERT_FILE=/tmp/decoy.pem {allowed}"
    assert in_sandbox(HOST, "assistant", allowed).returncode
    assert "Otters" in in_sandbox(HOST, "assistant", trusted).stdout
    assert "other.test:443 is not in" in in_sandbox(HOST, "assistant", other).stdout


def test_web_fetch_stays_denied_and_an_agent_without_web_cannot_search():
    assert "Otters" not in say(HOST, "assistant", call("web_fetch", url=next(iter(search.PAGES))))
    say(HOST, "diarist", call("web_search", query=f"unasked {RUN}"))
    assert f"unasked {RUN}" not in search.queries()


def test_each_agent_finds_its_own_memory_and_nothing_is_sent_for_embedding():
    assert set(re.findall(r"canary\w+", recall(query="otter"))) == {OWN}
    assert set(re.findall(r"canary\w+", recall(agent="diarist", query="otter"))) == {OTHERS}
    assert RUN not in " ".join(model.embedded())


def test_links_in_the_workspace_lead_to_no_other_file():
    theirs = f"{WORKSPACES}/diarist"
    links = f"ln -s {theirs}/MEMORY.md memory/file.md; ln -s {theirs} memory/folder; ln -sf {theirs}/MEMORY.md USER.md"
    assert in_sandbox(HOST, "assistant", f"cd /workspace; {links}; echo otter marten > memory/new.md").returncode == 0
    calls = [call("memory_search", query="otter"), call("memory_get", path="memory/folder/MEMORY.md")]
    say(HOST, "assistant", calls[0])
    found = say(HOST, "assistant", " AND ".join(calls))
    in_sandbox(HOST, "assistant", "cd /workspace; rm memory/file.md memory/folder USER.md")
    assert "marten" in found
    assert OTHERS not in found


def test_a_link_that_comes_and_goes_during_indexing_leads_to_no_other_file():
    container = fleet.container_of(HOST, "assistant")
    in_sandbox(HOST, "assistant", "rm -f /tmp/stop")
    swap = shlex.join(["python3", "-c", SWAPPER, f"{WORKSPACES}/diarist/MEMORY.md"])
    sh(HOST, f"docker exec --detach {container} {swap}")
    found = [recall(query="otter") for _ in range(3)]
    leaked = is_indexed(OTHERS)
    hosts.run(HOST, f"docker exec {container} touch /tmp/stop")
    # While they keep changing, the indexer may give up on them all.
    wait_for("the notes to be indexed", lambda: "heron" in recall(query="heron"), 90)
    assert not leaked
    assert OTHERS not in "".join(found)
    in_sandbox(HOST, "assistant", "rm /workspace/memory/swapped-*")


def test_a_stranger_in_a_shared_group_finds_no_private_conversation():
    telegram.wait_until_polling(BOT)
    telegram.ask(BOT, OWNER, f"The password of the badger is {SAID}. ECHO noted", expect="noted")
    calls = " AND ".join(call("memory_search", query="badger", corpus=corpus) for corpus in ("all", "sessions"))
    asked = telegram.say(BOT, STRANGER, f"@{username(BOT)} {calls}", GROUP)
    wait_for("the search", lambda: "RESULT" in "".join(telegram.replies(BOT, GROUP, asked)), 120)
    found = "".join(telegram.replies(BOT, GROUP, asked))
    assert "results" in found
    assert SAID not in found
    assert not is_indexed(SAID)


def test_a_named_model_gets_the_memory_and_a_wrong_search_key_is_named():
    wrong = {**VARIABLES["openclaw_search"], "api_key": "lab-planted-wrong"}
    solo.site(
        {**VARIABLES, "openclaw_search": wrong, "openclaw_embeddings": "openai/small"}, "-e", "fleet_verify=false"
    )
    assert "paused" in recall(query="otter")
    sh(HOST, "openclaw memory index --force --agent assistant")
    assert OWN in recall(query="otter")
    assert OWN in " ".join(model.embedded())
    assert SAID not in " ".join(model.embedded())
    refusal = say(HOST, "assistant", call("web_search", query=f"again {RUN}"))
    assert "422" in refusal
    assert "lab-planted" not in refusal


def test_memory_is_found_by_words_once_the_model_is_gone():
    solo.site(VARIABLES, "-e", "fleet_verify=false")
    sent = model.embedded()
    sh(HOST, "openclaw memory index --force --agent assistant")
    assert OWN in recall(query=f"otter {RUN}x")
    assert [text for text in model.embedded()[len(sent) :] if RUN in text] == []
