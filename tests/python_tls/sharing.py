# What CPython leaves undefined: a connection that is shared, re-entered, closed under a reader, or used by a finaliser.
import gc
import os
import resource
import socket
import ssl
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from authority import *

client, server = client_context(), server_context()
pool = ThreadPoolExecutor(8)


def count(sock):
    seen = Counter()
    while data := sock.recv(5000):
        seen.update({letter: data.count(letter) for letter in b"abc"})
    return seen


near, far = connected_sockets(client, server)
readers = [pool.submit(count, far) for _ in range(3)]
list(pool.map(lambda letter: near.sendall(letter * 3_000_000), [b"a", b"b", b"c"]))
socket.socket.shutdown(near, socket.SHUT_WR)
print(sorted(sum((reader.result() for reader in readers), Counter()).items()))
near.close(), far.close()

# Another socket takes the closed one's number, and must not be read in its place.
near, far = connected_sockets(client, server)
inner, number = far._sslobj, far.fileno()
pair = socket.socketpair()
reader = pool.submit(inner.read, 1)
far.close()
os.dup2(pair[0].fileno(), number)
pair[1].sendall(b"not for TLS")
near.close()
print(isinstance(reader.exception(), OSError), pair[0].recv(20))


def meddle(tls, name, context):
    for action in tls.do_handshake, tls.read, lambda: tls.write(b"x"), tls.unwrap:
        attempt("from a callback", action)


server.sni_callback = meddle
print(shake_hands(client, server)[1].tls.version())
server.sni_callback = None


class Late:
    def __del__(self):
        try:
            self.tls.write(b"goodbye")
        except ValueError:
            pass
        finalised.append(True)


finalised = []
for _ in range(20):
    late = Late()
    late.tls = shake_hands(client, server)[0].tls
    late.tls.cycle = late
del late
gc.collect()
print(len(finalised))

# Two gigabytes are dropped, which the collector does not see.
block = bytes(4 << 20)
for _ in range(500):
    ssl.MemoryBIO().write(block)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1 << 20)
