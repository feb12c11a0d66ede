"""The command line."""

import argparse
import os
import sys
from functools import partial

from lab import hosts, lifecycle
from lab.settings import EVERY_HOST, HOSTS
from lab.util import say

_HOST_COMMANDS = {
    "reset": (hosts.reset, "replace hosts with bare ones; with no names, the whole lab"),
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
    program = ["bash", "-c", *words] if len(words) == 1 else words or ["bash", "--login"]
    command = hosts.command_for(host, program, terminal=sys.stdin.isatty() and sys.stdout.isatty())
    os.execvp(command[0], command)


def main(arguments: argparse.Namespace) -> None:
    if arguments.command == "shell":
        _shell(arguments.host, arguments.words)
    with lifecycle.locked():
        if arguments.command == "up":
            lifecycle.up()
        elif arguments.command == "down":
            lifecycle.down(purge=arguments.purge)
        elif arguments.command == "reset" and not arguments.hosts:
            lifecycle.reset()
        else:
            _HOST_COMMANDS[arguments.command][0](*arguments.hosts)
            say(f"{arguments.command}: {', '.join(arguments.hosts or HOSTS)}")


if __name__ == "__main__":
    lifecycle.run_command(partial(main, _parse()))
