import asyncio
import hashlib
import http.server
import os
import socket
import ssl
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from authority import *

client, server = client_context(), server_context()
pool = ThreadPoolExecutor(8)


def receive(sock, count):
    with sock.makefile("rb") as file:
        return file.read(count)


def echo(sock):
    with sock:
        while data := sock.recv(70000):
            sock.sendall(data)


# More than the system buffers, so one thread must read while another is blocked in a write.
near, far = connected_sockets(client, server)
data = os.urandom(1 << 16) * 200
echoing, sending = pool.submit(echo, far), pool.submit(near.sendall, data)
print(hashlib.sha1(receive(near, len(data))).digest() == hashlib.sha1(data).digest(), sending.result())
print(os.get_blocking(near.fileno()))
near.settimeout(0.01)
attempt("timeout", lambda: near.recv(1))
near.setblocking(False)
attempt("non-blocking", lambda: near.recv(1))
near.close()
echoing.exception()

near, far = connected_sockets(client, server)
far.sendall(b"go")
print(near.recv(2))
unwrapping = pool.submit(far.unwrap)
near.unwrap().sendall(b"in the clear")
print(receive(unwrapping.result(), 12))
near.close(), far.close()

near, far = connected_sockets(client, server)
near.suppress_ragged_eofs = False
far.shutdown(socket.SHUT_WR)
attempt("cut short", lambda: near.recv(1))
near.close(), far.close()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *args):
        pass


def fetch(path, context=client):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(f"https://127.0.0.1:{web.server_port}/{path}") as response:
            return response.read()
    except urllib.error.URLError as error:
        raise error.reason


with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
    web.socket = server.wrap_socket(web.socket, server_side=True)
    threading.Thread(target=web.serve_forever, args=(0.01,)).start()
    print(list(pool.map(fetch, range(12))))
    attempt("by default", lambda: fetch("", None))
    web.shutdown()


async def shout(reader, writer):
    while line := await reader.readline():
        if line == b"upgrade\n":
            writer.write(b"ready\n")
            await writer.start_tls(server)
        else:
            writer.write(line.upper())
    writer.close()


async def ask(port, text, host="localhost"):
    reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=client, server_hostname=host)
    writer.write(text + b"\n")
    answer = await reader.readline(), writer.get_extra_info("peercert")["subject"]
    writer.close()
    await writer.wait_closed()
    return answer


async def main():
    async with await asyncio.start_server(shout, "127.0.0.1", 0, ssl=server) as listener:
        port = listener.sockets[0].getsockname()[1]
        print(await asyncio.gather(*(ask(port, b"hello %d" % n) for n in range(3))))
        print(len((await ask(port, b"x" * 60000))[0]))
        try:
            await ask(port, b"", "elsewhere")
        except ssl.SSLCertVerificationError as error:
            print(error.verify_message)
    async with await asyncio.start_server(shout, "127.0.0.1", 0) as listener:
        reader, writer = await asyncio.open_connection(*listener.sockets[0].getsockname())
        writer.write(b"upgrade\n")
        print(await reader.readline())
        await writer.start_tls(client, server_hostname="localhost")
        writer.write(b"private\n")
        print(await reader.readline(), writer.get_extra_info("ssl_object").version())
        writer.close()
        await writer.wait_closed()


asyncio.run(main())
