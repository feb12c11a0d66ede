"""The end of `make demo`: two agents on two gateways work on one file."""

import sys

import fleet

EXPLORE = """
The lab stays up.
  A shell on a host:  PYTHONPATH=molecule .venv/bin/python -m lab shell gateway-a
  A turn, there:      openclaw agent --agent scout --message 'CALL exec {"command": "ssh vps ls -l /workspace"}'
  Repair drift:       .venv/bin/ansible-playbook -i inventories/lab site.yml --diff
  Remove the lab:     make demo-down"""


def main() -> int:
    print("Two real OpenClaw turns. In each, the scripted model runs `ssh vps` in the agent's sandbox.", flush=True)
    first, second = fleet.work_together("demo.txt")
    on_vps = fleet.sh("vps", "cat /workspace/demo.txt")
    print(f"\nscout, on gateway-a:\n{first}\n\narchivist, on gateway-b:\n{second}\n\nThe file on the VPS:\n{on_vps}")
    if "scout" not in second or "archivist" not in on_vps:
        print("The agents did not both reach the file.", file=sys.stderr)
        return 1
    print(EXPLORE)
    return 0


if __name__ == "__main__":
    sys.exit(main())
