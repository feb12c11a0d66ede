"""A web server, and a name server that prints each query. Names that start with `lan` lead to a private address."""

import http.server
import socket
import threading

INTERNET, LAN = "203.0.113.1", "10.98.0.1"

for port in (80, 8080):
    web = http.server.ThreadingHTTPServer(("", port), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=web.serve_forever).start()

names = socket.socket(type=socket.SOCK_DGRAM)
names.bind((INTERNET, 53))
while True:
    query, asker = names.recvfrom(512)
    question = query[12 : query.index(0, 12) + 5]
    print("query", question)
    address = socket.inet_aton(LAN if question[1:4] == b"lan" else INTERNET)
    answers = [bytes.fromhex("c00c 0001 0001 00000000 0004") + address] if question[-4:-2] == b"\0\1" else []
    header = query[:2] + bytes.fromhex(f"8180 0001 {len(answers):04} 0000 0000")
    names.sendto(header + question + b"".join(answers), asker)
