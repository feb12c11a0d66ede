---
modules:
  # Debian 12, the oldest supported host, has Python 3.11.
  python_requires: ">=3.11"
