"""asyncio's executors, and a threaded server on loopback."""
import asyncio
import http.client
import http.server
import queue
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.upper().encode())

    def log_message(self, *arguments):
        pass


def fetch(path):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request("GET", path)
    with connection.getresponse() as response:
        return response.read()


async def main():
    return await asyncio.gather(*(asyncio.to_thread(fetch, f"/{name}") for name in "abcd"))


with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    print(asyncio.run(main()))
    server.shutdown()

items = queue.SimpleQueue()
for arguments in [(False,), (True, 0.01), (True, -1)]:
    try:
        items.get(*arguments)
    except (queue.Empty, ValueError) as error:
        print(type(error).__name__)
threading.Timer(0.01, items.put, ["late"]).start()
print(items.get(), items.empty())
