"""The command line."""

import argparse
import fcntl
import os
import subprocess
import sys

from lab import engine, hosts, lifecycle
from lab.settings import EVERY_HOST, HOSTS, NAME
from lab.util import LabError, say

_HOST_COMMANDS = {
    "reset": (hosts.reset, "replace hosts with bare ones"),
    "restart": (hosts.restart, "shut hosts down and boot them"),
    "stop": (hosts.stop, "shut hosts down"),
    "start": (hosts.start, "boot hosts"),
}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab", description="Three Debian hosts on a network with no way out.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("up", help="build and start whatever is missing")
    down = commands.add_parser("down", help="remove the lab")
    down.add_argument("--purge", action="store_true", help="and its cache")
    for name, (_, summary) in _HOST_COMMANDS.items():
        commands.add_parser(name, help=summary).add_argument(
            "hosts", nargs="*", metavar="HOST", help="default: the three"
        )
    shell = commands.add_parser("shell", help="run a command, or a shell, as root")
    shell.add_argument("host", choices=EVERY_HOST)
    shell.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")
    return parser.parse_args()


def _shell(host: str, words: list[str]) -> None:
    terminal = ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    program = ["bash", "-c", *words] if len(words) == 1 else words or ["bash", "--login"]
    os.execvp(engine.CLIENT[0], [*engine.CLIENT, "exec", "--interactive", *terminal, host, *program])


def main() -> None:
    arguments = _parse()
    if os.geteuid():
        raise LabError("the lab needs root")
    os.umask(0o022)  # packages and root file systems are built with it
    if arguments.command == "shell":
        _shell(arguments.host, arguments.words)
    with open(f"/run/{NAME}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if arguments.command == "up":
            lifecycle.up()
        elif arguments.command == "down":
            lifecycle.down(purge=arguments.purge)
        else:
            _HOST_COMMANDS[arguments.command][0](*arguments.hosts)
            say(f"{arguments.command}: {', '.join(arguments.hosts or HOSTS)}")


if __name__ == "__main__":
    try:
        main()
    except (LabError, subprocess.SubprocessError) as error:
        sys.exit("\n".join([f"lab: {error}", *getattr(error, "__notes__", [])]))
