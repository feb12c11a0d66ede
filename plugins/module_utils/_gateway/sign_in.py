"""The part of the openclaw command that signs in to a provider, links a channel or approves a sender. Pure.

Each of these stores something in OpenClaw's state and then writes its config, so it gets a config that is thrown away.
"""

from __future__ import annotations

import os

# Only a sign-in of the agent in OpenClaw's "main" folder goes to the store that all agents read. Where there is no
# such agent, this names one and its folder, to stand in for it.
_STAND_IN = """
const [path, sdk] = process.argv.slice(1);
const entries = JSON.parse(require("fs").readFileSync(path, "utf8")).agents?.entries ?? { main: {} };
const id = "main" in entries ? "main" : Object.keys(entries)[0];
const folder = entries[id].agentDir ?? `${require("path").dirname(path)}/agents/${id}/agent`;
// A write that names no agent moves an empty shared store out of any folder, so that it outlives the stand-in.
const settle = async () => (await import(sdk)).updateAuthProfileStoreWithLock({ updater: () => false });
(id === "main" ? Promise.resolve() : settle()).catch(() => {}).then(() => {
  require("fs").writeFileSync(3, `${id} ${folder}`);
  process.exit(0);
});
"""


def sign_in(node: str, program: str) -> str:
    """Shell text, which runs such a command and exits, and does nothing for any other."""
    sdk = f"{os.path.dirname(program)}/dist/plugin-sdk/provider-auth.js"
    return f"""\
if [ "${{1:-}}" = login ]; then
    case "${{2:--}}" in -*) echo "Usage: openclaw login PROVIDER [OPTION...]" >&2; exit 2 ;; esac
    provider=$2; shift 2
    # The ways that need neither a browser nor another program on this host.
    case "$provider" in
    anthropic)
        echo "Paste the token that 'claude setup-token' prints on your own computer." >&2
        set -- paste-token "$@" ;;
    openai) set -- login --method device-code "$@" ;;
    *) set -- login "$@" ;;
    esac
    set -- models auth "$@" --provider "$provider"
fi
live="$HOME/.openclaw/openclaw.json"
scratch="$HOME/.openclaw/.clawfleet-scratch-$$.json"
case "${{1:-}} ${{2:-}}" in
"pairing approve") make=cp ;;
# These refuse any config path but the gateway's. A link passes for it, and a write replaces only the link.
"models auth" | "channels login" | "channels logout") make="ln -s" ;;
*) make= ;;
esac
if [ -n "$make" ] && [ -f "$live" ]; then
    case "$* " in
    *" --agent "* | *" --agent="* | *" --help "* | *" -h "* | "models auth list "* | "models auth order "*) ;;
    "models auth "?*)
        found=$({node} -e '{_STAND_IN}' "$live" {sdk} 3>&1 >/dev/null </dev/null)
        export OPENCLAW_AGENT_DIR="${{found#* }}"
        set -- "$@" --agent "${{found%% *}}" ;;
    esac
    trap 'rm -f "$scratch" "$scratch".*' EXIT
    trap 'exit 130' HUP INT TERM
    $make "$live" "$scratch"
    unset OPENCLAW_CONFIG_READONLY
    OPENCLAW_CONFIG_PATH="$scratch" {node} {program} "$@"
    cmp -s "$live" "$scratch" ||
        echo "Done. The config stays as the inventory has it: no setting changed, and no owner was made." >&2
    exit 0
fi
"""
