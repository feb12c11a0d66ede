"""The static mirror: one module fills each of its trees, and `server` serves them."""
