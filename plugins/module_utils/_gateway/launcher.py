"""The script through which systemd starts the gateway, and tries again after a failure. Pure.

systemd 252 has no RestartSteps, and no release can tell OpenClaw's reasons for its exit status 78 apart.
"""

from __future__ import annotations

from .._core.names import header

LAUNCHER_PATH = "/usr/local/libexec/clawfleet/gateway"
# OpenClaw's status for an invalid config, but also for a start-up migration that missed its lease.
REFUSED_TO_START = 78
# The launcher's own, which systemd shows as NOTCONFIGURED.
INVALID_CONFIG = 6
FIRST_DELAY, LONGEST_DELAY = 5, 60
FORGOTTEN_AFTER = 600


def launcher(command: str, unit: str) -> str:
    return f"""#!/bin/sh
{header()}set -u
note="$RUNTIME_DIRECTORY/last-failure"
now=$(cut -d. -f1 /proc/uptime)
if ! {{ [ -f "$note" ] && read -r delay failed_at status < "$note"; }}; then
    delay=0 failed_at=0 status=0
fi

case "$1" in
wait)
    # RestartSec is the first part of the delay. A start that someone asked for has none.
    [ "$delay" -gt {FIRST_DELAY} ] || exit 0
    [ "$(systemctl show --value --property=NRestarts {unit} 2>/dev/null)" != 0 ] || exit 0
    echo "The gateway keeps failing. The next try comes $delay s after the last."
    trap 'exit 0' TERM
    sleep $((delay - {FIRST_DELAY})) &
    wait
    ;;
run)
    # Without issues, the verdict is only that OpenClaw could not judge.
    if [ "$status" = {REFUSED_TO_START} ] && ! verdict=$({command} config validate --json); then
        case "$verdict" in *'"issues":'*)
            echo "The config is invalid, so the gateway stays down. See 'openclaw config validate', or run site.yml."
            exit {INVALID_CONFIG}
        esac
    fi
    exec {command} gateway run
    ;;
stopped)
    if [ "$SERVICE_RESULT" = success ]; then
        exec rm -f "$note"
    fi
    if [ "$delay" = 0 ] || [ $((now - failed_at)) -gt {FORGOTTEN_AFTER} ]; then
        delay={FIRST_DELAY}
    else
        delay=$((delay * 2 < {LONGEST_DELAY} ? delay * 2 : {LONGEST_DELAY}))
    fi
    echo "$delay $now ${{EXIT_STATUS:-0}}" > "$note"
    ;;
esac
"""
