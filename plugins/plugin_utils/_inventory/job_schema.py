"""An agent's `jobs`."""

from __future__ import annotations

from . import readers as r

jobs = r.any_mapping
