"""Every ask_agent gets its own answer: in parallel, during the receiver's turn, late, and just after a start."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.fleet import GATEWAY_UNIT, call, say, sh, site, wait_for_gateway

A, B = "gateway-a", "gateway-b"
ARCHIVIST = f"archivist@{B}"
REPLY_SECONDS = 20
TICKET = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@pytest.fixture(scope="module", autouse=True)
def _short_patience():
    site(host_vars={host: {"fleet_reply_timeout": REPLY_SECONDS} for host in (A, B)})


def one_turn(sender, conversation, receiver, *inputs):
    """The result of a turn of an agent on gateway-a that calls ask_agent once for each input, all at once."""
    calls = " AND ".join(call("ask_agent", agent=receiver, **arguments) for arguments in inputs)
    return say(A, sender, calls, "--session-key", f"agent:{sender}:{conversation}")


def outcomes(result):
    """Each call's answer or ticket, in the order of the calls. Tool Search may repeat a result."""
    return list(dict.fromkeys(re.findall(rf"answer-\d+|{TICKET}", result)))


def answers(sender, conversation, receiver, messages):
    """In the order of the messages, with the late ones fetched."""
    result = one_turn(sender, conversation, receiver, *({"message": message} for message in messages))
    found = outcomes(result)
    assert len(found) == len(messages), result
    for _ in range(10):
        if not (late := [place for place, one in enumerate(found) if re.fullmatch(TICKET, one)]):
            break
        result = one_turn(sender, conversation, receiver, *({"ticket": found[place]} for place in late))
        assert len(outcomes(result)) == len(late), result
        for place, one in zip(late, outcomes(result), strict=True):
            found[place] = one
    return found


def test_four_calls_in_one_turn_get_four_answers_and_so_does_the_next():
    wanted = [f"answer-{number}" for number in range(5)]
    assert answers("scout", "four", "main", [f"ECHO {word} AFTER 1" for word in wanted[:4]]) == wanted[:4]
    assert answers("scout", "four", "main", [f"ECHO {wanted[4]}"]) == wanted[4:]


@pytest.mark.parametrize(("sender", "receiver"), [("main", "scout"), ("scout", ARCHIVIST)], ids=["one", "two"])
def test_twenty_overlapping_questions_each_get_their_own_answer(sender, receiver):
    def converse(seed):
        chance = random.Random(f"{receiver} {seed}")
        wanted = [f"answer-{seed}{number}" for number in range(10)]
        messages = [f"ECHO {word} AFTER {chance.uniform(0, 1.5):.2f}" for word in wanted]
        cut = chance.randint(3, 7)
        turns = (messages[:cut], messages[cut:])
        assert [one for turn in turns for one in answers(sender, f"twenty-{seed}", receiver, turn)] == wanted

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(converse, (1, 2)))


def test_a_late_answer_is_fetched_by_its_asker_alone_and_shifts_no_other():
    slow = f"ECHO answer-1 AFTER {REPLY_SECONDS + 15}"
    result = one_turn("scout", "late", ARCHIVIST, {"message": slow})
    assert "has not answered yet" in result
    [ticket] = outcomes(result)
    assert answers("scout", "late", ARCHIVIST, ["ECHO answer-2"]) == ["answer-2"]
    assert "no such ticket" in one_turn("scout", "other", ARCHIVIST, {"ticket": ticket})
    assert outcomes(one_turn("scout", "late", ARCHIVIST, {"ticket": ticket})) == ["answer-1"]


def test_a_conversation_keeps_one_history_of_its_own_at_the_receiver():
    def known(conversation, *messages):
        result = one_turn("scout", conversation, "main", *({"message": message} for message in messages))
        assert "KNOWN" in result
        return set(re.findall(r"canary-\w+", result))

    assert known("history", "canary-first", "canary-second", "REVEAL") == {"canary-first", "canary-second"}
    assert known("another", "REVEAL") == set()


def test_the_first_message_to_a_busy_gateway_that_has_just_started_is_answered():
    sh(B, f"systemctl restart {GATEWAY_UNIT}")
    wait_for_gateway(B)
    burn = "timeout 40 sha256sum /dev/zero </dev/null >/dev/null 2>&1 & echo $!"
    burners = sh(B, f"for _ in $(seq $((2 * $(nproc)))); do {burn}; done").split()
    try:
        assert answers("scout", "first", ARCHIVIST, ["ECHO answer-1"]) == ["answer-1"]
    finally:
        sh(B, f"kill {' '.join(burners)} || true")
