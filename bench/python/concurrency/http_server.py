"""Prints how many requests a second a threaded HTTP server answers on loopback. The clients run on the given Python."""

import http.server
import json
import subprocess
import sys
import threading

SECONDS = 3
CLIENT = """
import socket, sys, time
port, is_kept, end, count = int(sys.argv[1]), sys.argv[2] == "kept", time.monotonic() + float(sys.argv[3]), 0
connections = []
while time.monotonic() < end:
    connections = connections or [socket.create_connection(("127.0.0.1", port)) for _ in range(4)]
    for connection in connections:
        connection.sendall(b"GET /items/%d HTTP/1.1\\r\\nHost: here\\r\\nAccept: */*\\r\\n\\r\\n" % count)
    for connection in connections:
        answer = b""
        while not answer.endswith(b"}"):
            answer += connection.recv(4096)
        count += 1
    while connections and not is_kept:
        connections.pop().close()
print(count)
"""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        body = json.dumps({"path": self.path, "host": self.headers["Host"]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A log would measure the terminal."""


def main(python: str) -> None:
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        for connections in ("kept", "new"):
            count = subprocess.check_output([python, "-c", CLIENT, str(server.server_port), connections, str(SECONDS)])
            print(f"{int(count) // SECONDS} requests a second, on {connections} connections")
        server.shutdown()


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "python3")
