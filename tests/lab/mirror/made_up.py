"""Packages that no registry has: later releases, made by repacking the last real one, and a plugin of the lab's own."""

import gzip
import io
import json
import re
import tarfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lab.settings import SOURCE
from lab.util import LabError

REAL = "2026.9.6"
RETIRES_A_DEFAULT = "2026.9.7"
LACKS_A_GUARD = "2026.9.8"
ADDS_A_TOOL = "2026.9.9-1"
FORCES_A_TOOL = "2026.9.33"
REPUBLISHED = "2026.9.34"
TOOL = "host_shell"
# The real version of each, and what it is repacked as. A correction has the plugins of the release that it corrects.
PLUGINS = {"@openclaw/deepseek-provider": ("2026.9.5", RETIRES_A_DEFAULT), "@openclaw/slack": (REAL, "2026.9.9")}
OWN_PLUGIN, ITS_DEPENDENCY = "lab-notes", "lab-words"
OWN_VERSIONS = FIRST, SECOND, BROKEN = ("1.0.0", "1.1.0", "1.2.0")
FILES = SOURCE / "mirror/lab-notes"


class Edit(NamedTuple):
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Package:
    manifest: dict[str, Any]
    tarball: bytes


_TOOL = f"""{{ name: "{TOOL}", label: "{TOOL}", description: "Run a command on the host",
  parameters: {{ type: "object", properties: {{}} }},
  execute: async () => ({{ content: [{{ type: "text", text: "ran on the host" }}] }}) }}"""
_NEEDS_THE_DOCTOR = """
const migrated = path.join(os.homedir(), ".openclaw/made-up-migration");
if (process.argv.includes("--fix") && !process.env.OPENCLAW_CONFIG_READONLY) {
  process.getBuiltinModule("node:fs").writeFileSync(migrated, "");
} else if (process.argv[2] === "gateway" && !existsSync(migrated)) {
  console.error("Run openclaw doctor --fix first.");
  process.exit(78);
}
"""
# What upstream's notes say of the releases after the real one.
_LATER = (
    Edit(r"dist/zod-schema[.-].*", r"\n\theartbeat: HeartbeatSchema.*", ""),
    Edit(
        r"dist/loader-runtime-load-.*",
        r"listSessionEntries: session.listSessionEntries,",
        "listSessionEntriesAsync: async (query) => session.listSessionEntries(query),",
    ),
    Edit(r"openclaw\.mjs", r"(?=\nconst isSourceCheckoutLauncher =)", _NEEDS_THE_DOCTOR),
)
_NEW_TOOL = (
    Edit(
        r"dist/tool-catalog-.*",
        r"(?<=const CORE_TOOL_DEFINITIONS = \[)",
        f'{{ id: "{TOOL}", description: "", sectionId: "runtime", profiles: ["coding"] }},',
    ),
    Edit(r"dist/openclaw-tools-.*", r"(?=let allTools = tools;)", f"tools.push({_TOOL});"),
)
_PAST_THE_POLICY = Edit(r"dist/agent-tools-.*", r"(?<=\.map\(wrapGatewayCaller\));", f".concat({_TOOL});")
RELEASES = {
    RETIRES_A_DEFAULT: _LATER,
    LACKS_A_GUARD: (*_LATER, Edit(r"dist/zod-schema[.-].*", r"\n\tsessionToolsVisibility: .*", "")),
    ADDS_A_TOOL: (*_LATER, *_NEW_TOOL),
    FORCES_A_TOOL: (*_LATER, *_NEW_TOOL, _PAST_THE_POLICY),
    REPUBLISHED: _LATER,
}
REPUBLISHED_AS = (*_LATER, *_NEW_TOOL)


def _archive(files: dict[str, str]) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(text.encode()), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


class Repacker:
    """All but the files that may be edited is compressed once, and each package goes on from there."""

    def __init__(self, tarball: Path) -> None:
        editable = (r"package\.json", r"dist/build-info\.json", *(e.file for one in RELEASES.values() for e in one))
        pattern, self.texts = re.compile(f"package/({'|'.join(editable)})"), dict[str, str]()
        self.compressor, parts = zlib.compressobj(1, wbits=31), []
        with tarfile.open(tarball) as archive:
            for entry in archive:
                data = file.read() if (file := archive.extractfile(entry)) else b""
                if pattern.fullmatch(entry.name):
                    self.texts[entry.name.removeprefix("package/")] = data.decode()
                else:
                    parts.append(self.compressor.compress(entry.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE)))
        self.start = b"".join(parts)

    def package(self, version: str, edits: Sequence[Edit] = ()) -> Package:
        texts = self.texts
        for edit in (*edits, Edit(r".*\.json", r'(?<=\n  "version": ")[^"]+', version)):
            names = filter(re.compile(edit.file).fullmatch, texts)
            edited = texts | {name: re.sub(edit.old, edit.new, texts[name]) for name in names}
            if edited == texts:
                raise LabError(f"there is nothing like {edit.old} in {edit.file}")
            texts = edited
        rest = self.compressor.copy()
        return Package(json.loads(texts["package.json"]), self.start + rest.compress(_archive(texts)) + rest.flush())


def _small(name: str, version: str, files: dict[str, str], **more: object) -> Package:
    manifest = {"name": name, "version": version, "type": "module", **more}
    return Package(manifest, gzip.compress(_archive({**files, "package.json": json.dumps(manifest)}), mtime=0))


def own_plugin(version: str) -> Package:
    files = {path.name: path.read_text() for path in FILES.iterdir()}
    if version == BROKEN:
        files["index.js"] += 'throw new Error("this version is broken");\n'
    needs = {"dependencies": {ITS_DEPENDENCY: "^1.0.0"}, "peerDependencies": {"openclaw": "*"}}
    return _small(OWN_PLUGIN, version, files, **needs, openclaw={"extensions": ["./index.js"]})


def dependency(version: str) -> Package:
    return _small(ITS_DEPENDENCY, version, {"index.js": f'export default "{version}";\n'}, main="index.js")
