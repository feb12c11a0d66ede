"""Three Debian hosts and the services they need, on a network with no way out. See docs/lab.md."""
