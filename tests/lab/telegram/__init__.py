"""A stand-in for Telegram, written from its Bot API documentation. docs/lab.md describes it."""
