"""The zip file of sources in which Ansible sends a module to a host."""

from __future__ import annotations

import os
import sys
from zipimport import zipimporter


class _SourceImporter(zipimporter):
    def get_filename(self, fullname: str) -> str:
        """Python's own method compiles the file to answer this, and the import then compiles it again."""
        name = fullname.rpartition(".")[2]
        file = f"{name}/__init__.py" if self.is_package(fullname) else f"{name}.py"
        return os.path.join(self.archive, self.prefix, file)


def compile_imports_once() -> None:
    """Halves the time of the imports that follow, which is much of a call that changes nothing."""
    if isinstance(__spec__.loader, zipimporter):
        sys.path_hooks.insert(0, _SourceImporter)
        sys.path_importer_cache.clear()
