#!/bin/bash
# Keeps trying the gateway's sshd from scout's network, with ufw out of the way, and prints how each try ends.
set -eu
own=$(docker network inspect --format '{{(index .IPAM.Config 0).Gateway}}' clawfleet-scout)
bridge=$(ip -brief address show to "$own" | cut -d' ' -f1)
let_in=(INPUT --in-interface "$bridge" --jump ACCEPT)

trap 'iptables --delete "${let_in[@]}"; ip link delete knock; ip netns delete knock' EXIT
iptables --insert "${let_in[@]}"
ip netns add knock
ip link add knock master "$bridge" up type veth peer eth0 netns knock
ip -n knock address add "${own%.*}.$((${own##*.} + 13))/28" dev eth0
ip -n knock link set eth0 up

nsenter --net=/run/netns/knock python3 -u - "$own" <<'PYTHON'
import socket, sys, time
while True:
    try:
        socket.create_connection((sys.argv[1], 22), 0.3).close()
        print("reached")
    except TimeoutError:
        print("held")
    except OSError as error:
        print(error)
    time.sleep(0.05)
PYTHON
