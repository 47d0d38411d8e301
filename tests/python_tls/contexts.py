import copy
import gc
import ssl
import sys

from authority import *

sys.unraisablehook = lambda details: print("reported", details.exc_type.__name__)
issue("other", "subjectAltName=DNS:other.test")
openssl("pkey -in server.key -aes256 -passout pass:secret -out locked.key")
write("rubbish", "rubbish")

context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
print(context.verify_mode, context.check_hostname, context.minimum_version, context.security_level)
attempt("no verification", lambda: setattr(context, "verify_mode", ssl.CERT_NONE))
attempt("ciphers", lambda: context.set_ciphers("none such"))
attempt("curve", lambda: context.set_ecdh_curve("none such"))
attempt("copy", lambda: copy.deepcopy(context))
attempt("missing", lambda: context.load_cert_chain(path("missing")))
attempt("rubbish", lambda: context.load_cert_chain(path("rubbish")))
attempt("no key", lambda: context.load_cert_chain(path("server.pem")))
attempt("wrong key", lambda: context.load_cert_chain(path("server.pem"), path("other.key")))
attempt("nothing to trust", lambda: context.load_verify_locations(path("rubbish")))
for password in "secret", b"wrong", lambda: bytearray(b"secret"), lambda: 1 / 0, lambda: 7, "x" * 5000:
    attempt("password", lambda: context.load_cert_chain(path("server.pem"), path("locked.key"), password))


def protocol(ours, theirs):
    client, server = client_context(), server_context()
    client.set_alpn_protocols(ours)
    server.set_alpn_protocols(theirs)
    return [end.tls.selected_alpn_protocol() for end in shake_hands(client, server)]


print(protocol(["http/1.1", "h2"], ["h2", "http/1.1"]), protocol(["a"], ["b"]), protocol([], ["b"]))


def choose(tls, name, context):
    print("asked for", name, context is server)
    if name == "other.test":
        tls.context = server_context("other")
        gc.collect()
    elif name == "faulty.test":
        raise KeyError
    elif name == "refused.test":
        return ssl.ALERT_DESCRIPTION_ACCESS_DENIED


server = server_context()
server.sni_callback = choose
for host in "localhost", "127.0.0.1", "other.test", "faulty.test", "refused.test":
    attempt(host, lambda: shake_hands(client_context(), server, host)[0].tls.getpeercert()["subject"])

client, server = client_context(), server_context()
client.maximum_version = ssl.TLSVersion.TLSv1_2
client.set_ciphers("ECDHE-ECDSA-AES128-GCM-SHA256")
near, far = shake_hands(client, server)
print(near.tls.cipher(), near.tls.get_channel_binding() == far.tls.get_channel_binding() is not None)
session = near.tls.session
print(session.has_ticket, near.tls.session_reused, shake_hands(client, server, session=session)[0].tls.session_reused)
attempt("another's session", lambda: shake_hands(client_context(), server, session=session))
server.minimum_version = ssl.TLSVersion.TLSv1_3
attempt("no version in common", lambda: shake_hands(client, server))

client = client_context()
client.keylog_filename = path("secrets")
near, far = shake_hands(client, server)
print(sorted(line.split()[0] for line in read("secrets").splitlines() if not line.startswith("#")))
total, room = 0, bytearray(50)
for size in range(1, 300):
    near.tls.write(bytes([size % 256]) * size)
    near.deliver(far)
    total += far.tls.read(50, room) + len(far.tls.read(far.tls.pending())) + room[0]
print(total)
attempt("nothing to read", far.tls.read)
attempt("half shut", near.tls.unwrap)
near.deliver(far)
attempt("the end", far.tls.read)
near, far = shake_hands(client, server)
far.incoming.write_eof()
attempt("cut short", far.tls.read)
attempt("after the end", lambda: far.incoming.write(b"more"))

client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
client.check_hostname, client.verify_mode, client.maximum_version = False, ssl.CERT_NONE, ssl.TLSVersion.TLSv1_2
for context in client, server:
    context.set_ciphers("PSK")
client.set_psk_client_callback(lambda hint: (f"for {hint}", b"k" * 32))
server.set_psk_server_callback(lambda identity: print(identity) or b"k" * 32, "us")
print(shake_hands(client, server)[0].tls.version())
print(len(ssl.RAND_bytes(20)), ssl.Purpose.SERVER_AUTH.shortname)
