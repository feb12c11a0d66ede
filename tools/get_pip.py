"""Gives ansible-test's virtual environments Python's own pip, so that `make sanity` needs only the package index."""

import ensurepip
import subprocess
import sys

ensurepip.bootstrap()
# Python 3.11 adds setuptools, and the import test must find nothing but the standard library.
subprocess.run([sys.executable, "-m", "pip", "uninstall", "--quiet", "--yes", "setuptools"], check=True)
