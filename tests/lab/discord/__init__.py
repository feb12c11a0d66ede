"""A stand-in for Discord, written from its API documentation. docs/lab.md describes it."""
