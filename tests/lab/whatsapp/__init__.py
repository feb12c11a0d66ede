"""A stand-in for WhatsApp, whose protocol is private. It follows the plugin's own library. docs/lab.md has more."""
