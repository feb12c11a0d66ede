"""Runs on a host. Usage: ports.py listen ADDRESS PORT...  or  ports.py knock ADDRESS,ADDRESS PORT..."""

import contextlib
import itertools
import json
import select
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

KINDS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}


def listen(address, ports):
    held = []
    for kind, port in itertools.product(KINDS.values(), ports):
        one = socket.socket(type=kind)
        # Where a real service has the port, that one answers.
        with contextlib.suppress(OSError):
            one.bind((address, port))
            if kind == socket.SOCK_STREAM:
                one.listen()
            held.append(one)
    while True:
        for one in select.select(held, [], [])[0]:
            if one.type == socket.SOCK_STREAM:
                one.accept()[0].close()
            else:
                one.sendto(*one.recvfrom(512))


def answers(target):
    address, protocol, port = target
    for _attempt in range(3):
        with contextlib.suppress(OSError), socket.socket(type=KINDS[protocol]) as line:
            line.settimeout(3)
            line.connect((address, port))
            return protocol == "tcp" or bool(line.send(b"knock") and line.recv(512))
    return False


def knock(addresses, ports):
    targets = list(itertools.product(addresses.split(","), KINDS, ports))
    with ThreadPoolExecutor(len(targets)) as pool:
        print(json.dumps(list(itertools.compress(targets, pool.map(answers, targets)))))


{"listen": listen, "knock": knock}[sys.argv[1]](sys.argv[2], list(map(int, sys.argv[3:])))
