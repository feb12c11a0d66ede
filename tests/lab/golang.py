"""Building Tailscale and its control servers."""

import json
import re
import shutil
from functools import cache
from pathlib import Path

from lab import conda
from lab.cache import once
from lab.settings import CACHE, SOURCE
from lab.util import call

TAILSCALE_VERSION = "1.102.5"  # also in control/go.mod
BIN = CACHE / "bin"
_OLDEST_GO = (1, 26, 6)
_CONDA_GO = "go-nocgo 1.26.*"
# Leaves out all that calls home or probes a cloud. Both builds use it, so they share compiled packages.
_OMITTED = ("logtail", "portmapper", "captiveportal", "cloud", "clientupdate", "aws", "kube", "systray", "webclient")
_FLAGS = ("-trimpath", "-tags", ",".join(f"ts_omit_{feature}" for feature in _OMITTED))


def build() -> None:
    commands = [f"tailscale.com/cmd/{name}@v{TAILSCALE_VERSION}" for name in ("tailscale", "tailscaled")]
    once("tailscale-programs", lambda: _go("install", *_FLAGS, *commands), *_FLAGS, *commands)
    control = SOURCE / "control"
    once("control-server", lambda: _go("install", *_FLAGS, ".", cwd=control), *_FLAGS, *sorted(control.iterdir()))


def tailscale_source() -> Path:
    return _source(f"tailscale.com@v{TAILSCALE_VERSION}")


def build_program(module: str, package: str, target: Path) -> None:
    """From the module's own folder, so with the versions and sums that it pins."""
    _go("build", "-trimpath", "-o", str(target), f"./{package}", cwd=_source(module))


def _source(module: str) -> Path:
    return Path(json.loads(_go("mod", "download", "-json", module))["Dir"])


def _go(*arguments: str, cwd: Path = CACHE) -> str:
    return call(*_compiler(), *arguments, cwd=cwd, env={"CGO_ENABLED": "0", "GOBIN": str(BIN)})


@cache
def _compiler() -> tuple[str, ...]:
    if shutil.which("go"):
        version = re.findall(r"\d+", call("go", "env", "GOVERSION", cwd=CACHE))
        if tuple(map(int, version[:3])) >= _OLDEST_GO:
            return ("go",)
    once("go", lambda: conda.install(_CONDA_GO, CACHE / "go"), _CONDA_GO)
    # conda-forge can be a few patch releases behind, so its Go fetches the right toolchain as a module.
    return ("env", f"GOTOOLCHAIN=go{'.'.join(map(str, _OLDEST_GO))}+auto", str(CACHE / "go/bin/go"))
