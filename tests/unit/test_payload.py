import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import payload

_IMPORT = """
import json, sys
sys.path.insert(0, sys.argv[1])
from sent import payload
hooks = len(sys.path_hooks)
if sys.argv[2] == "once":
    payload.compile_imports_once()
compiled = []
sys.addaudithook(lambda event, details: event == "compile" and compiled.append(details[1]))
from sent.inner import leaf
print(json.dumps({
    "compiled": compiled,
    "hooks": len(sys.path_hooks) - hooks,
    "seen": [leaf.__file__, sys.modules["sent.inner"].__file__, leaf.__spec__.loader.get_source(leaf.__name__)],
}))
"""


@pytest.fixture
def sent(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "payload.zip", "w") as archive:
        archive.writestr("sent/__init__.py", "")
        archive.writestr("sent/payload.py", Path(payload.__file__).read_text())
        archive.writestr("sent/inner/__init__.py", "")
        archive.writestr("sent/inner/leaf.py", "ANSWER = 1\n")
    return path


def imported(place, how):
    return json.loads(subprocess.check_output([sys.executable, "-I", "-B", "-c", _IMPORT, place, how]))


def test_each_file_is_compiled_once_and_looks_as_python_itself_imports_it(sent):
    ours, pythons = imported(sent, "once"), imported(sent, "as ever")
    assert ours["compiled"] == [f"{sent}/sent/inner/__init__.py", f"{sent}/sent/inner/leaf.py"]
    assert ours["seen"] == pythons["seen"]


def test_imports_from_a_folder_are_left_alone(sent, tmp_path):
    with zipfile.ZipFile(sent) as archive:
        archive.extractall(tmp_path / "unpacked")
    assert imported(tmp_path / "unpacked", "once")["hooks"] == 0
