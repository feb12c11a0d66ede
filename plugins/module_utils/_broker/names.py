"""Where the broker lives. This package is copied to the host and runs there alone, so it imports nothing else."""

FOLDER = "/usr/local/libexec/clawfleet/broker"
SOCKET = "/run/clawfleet-broker.sock"
DESCRIPTION = "/etc/clawfleet/broker.json"
PINS = "/run/clawfleet-pins"
# Marks a container as the broker's, and holds the mount sources that were asked for, by target.
LABEL = "clawfleet.sources"
# Ends the name of a sandbox's replacement, while it moves to or from the broker.
MOVING = ".moving"
