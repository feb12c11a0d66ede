"""What lets a sandbox install things without root: it owns its system folders, and sudo is fakeroot. Pure."""

from __future__ import annotations

from .._core.installed import APT_MARKS
from .dockerfile import run, write

PACKAGES = ("fakeroot", "npm", "python3-pip", "python3-venv")

_SUDO = r"""#!/bin/sh
# Programs believe that they are root. To the kernel they stay the sandbox's user, who owns the system folders.
shell=
while [ $# -gt 0 ]; do
    case $1 in
        --) shift; break ;;
        -u | --user | -g | --group) user=${2-}; shift; [ $# -gt 0 ] && shift
            case $user in root | 0 | '#0') ;; *) echo "sudo: only root is possible here" >&2; exit 1 ;; esac ;;
        -i | -s | --login | --shell) shell=1; shift ;;
        -p | --prompt) shift; [ $# -gt 0 ] && shift ;;
        -*) shift ;;
        *) break ;;
    esac
done
[ $# -gt 0 ] || { [ "$shell" ] || exit 0; set -- bash; }
case " $* " in
    *" apt install "* | *" apt-get "*"install "*)
        ls /var/lib/apt/lists/*Release >/dev/null 2>&1 || "$0" apt-get update -qq ;;
esac
[ "${FAKEROOTKEY-}" ] && exec env "$@"
exec fakeroot -- env "$@"
"""

# An empty file for each package that was asked for by name. The engine lists new files, so the operator learns
# what was installed with nothing in the sandbox being read or run.
_MARK = f"""#!/bin/sh
rm -rf {APT_MARKS}; mkdir -p {APT_MARKS} && cd {APT_MARKS} && apt-mark showmanual | xargs -r touch
exit 0
"""
_MARK_PATH = "/usr/local/libexec/clawfleet-mark"
_APT = f"""APT::Sandbox::User "root";
APT::Get::Assume-Yes "true";
APT::Install-Recommends "false";
APT::Install::Post-Invoke-Success {{ "{_MARK_PATH}"; }};
"""


def steps() -> list[str]:
    """They come last, and need SANDBOX_UID and SANDBOX_GID."""
    return [
        write("/usr/local/bin/sudo", _SUDO, "755"),
        write(_MARK_PATH, _MARK, "755"),
        write("/etc/apt/apt.conf.d/90clawfleet", _APT),
        "ENV DEBIAN_FRONTEND=noninteractive",
        run(
            f"{_MARK_PATH}; find /etc /home /opt /root /run /srv /usr /var -xdev "
            # The engine mounts these during a build.
            "! -path /etc/hosts ! -path /etc/hostname ! -path /etc/resolv.conf "
            '-exec chown -h "$SANDBOX_UID:$SANDBOX_GID" {} +'
        ),
    ]
