"""The end of `make demo`: two agents on two gateways work on one file, and talk."""

import sys

from harness import fleet

EXPLORE = """
The lab stays up.
  A shell on a host:  PYTHONPATH=tests .venv/bin/python -m lab shell gateway-a
  A turn, there:      openclaw agent --agent scout --message 'CALL exec {"command": "ssh vps ls -l /workspace"}'
  Repair drift:       .venv/bin/ansible-playbook -i inventories/lab site.yml -e lab_bots=true --diff
  Remove the lab:     make demo-down"""


def share_a_file() -> bool:
    print("Two real OpenClaw turns. In each, the scripted model runs `ssh vps` in the agent's sandbox.", flush=True)
    first, second = fleet.work_together("demo.txt")
    on_vps = fleet.sh("vps", "cat /workspace/demo.txt")
    print(f"\nscout, on gateway-a:\n{first}\n\narchivist, on gateway-b:\n{second}\n\nThe file on the VPS:\n{on_vps}")
    return "scout" in second and "archivist" in on_vps


def talk() -> bool:
    print("\nscout messages archivist over the tailnet:", flush=True)
    answer = fleet.ask("gateway-a", "scout", "archivist@gateway-b", "WHO ARE YOU")
    print(f"{answer}\n\nOn Discord, a mention makes gateway-a's bot ask gateway-b's:", flush=True)
    names, messages = {fleet.SCOUT_BOT: "Scout", fleet.ARCHIVIST_BOT: "Archivist"}, fleet.bots_confer()
    for author, text in messages:
        print(f"  {names.get(author, 'a person')}: {text}")
    return all("I AM archivist" in text for text in (answer, messages[-1][1]))


def main() -> int:
    if not (share_a_file() and talk()):
        print("That is not what should have happened.", file=sys.stderr)
        return 1
    print(EXPLORE)
    return 0


if __name__ == "__main__":
    sys.exit(main())
