"""Search a host for a secret that a test has planted."""

from __future__ import annotations

import shlex

from lab import hosts

_VANISHED = ("No such file or directory", "No such process")
# These look like files, and have no contents. grep skips a socket only where it finds one in a folder.
_SOCKET = "No such device or address"
_NAMESPACES = "/run/docker/netns/"


def holders(host: str, pattern: str, places: str, *, user: str = "root") -> set[str]:
    """The files that match an extended regular expression. `places` are words for bash, and may be globs.

    A place that is missing, or a file that root cannot read, fails the search, since either could hide the secret.
    """
    # On standard input, the pattern is in no command line that the search would then find.
    search = f"shopt -s nullglob; LC_ALL=C grep -rlaE --devices=skip --file=- {places}"
    done = hosts.run(host, f"runuser -u {user} -- bash -c {shlex.quote(search)}", stdin=pattern, check=False)
    excused = _VANISHED if user == "root" else (*_VANISHED, "Permission denied")
    for line in done.stderr.splitlines():
        path, _, reason = line.removeprefix("grep: ").rpartition(": ")
        assert reason in (*excused, _SOCKET) or path.startswith(_NAMESPACES), line
        assert reason not in _VANISHED or path not in places.split(), line
    return set(done.stdout.splitlines())
