import os
import ssl

from authority import *


def check(label, name, host="localhost", client=None):
    attempt(label, lambda: shake_hands(client or client_context(), server_context(name), host)[0].tls.version())


make_root("stranger")
issue("expired", end="20210101000000Z")
issue("early", start="20980101000000Z")
issue("foreign", by="stranger")
issue("wild", "subjectAltName=DNS:*.example.test,DNS:a*.other.test,DNS:xn--bcher-kva.test")
issue("client", "subjectAltName=DNS:localhost", "extendedKeyUsage=clientAuth")
issue("middle", "basicConstraints=critical,CA:true", "keyUsage=keyCertSign")
issue("distant", by="middle")
issue("forged", by="server")

for name in "server", "expired", "early", "foreign", "stranger", "client", "distant":
    check(name, name)
write("distant.pem", read("distant.pem") + read("middle.pem"))
write("forged.pem", read("forged.pem") + read("server.pem"))
check("with its chain", "distant")
check("signed by a leaf", "forged")
for host in "LOCALHOST", "127.0.0.1", "127.0.0.2", "::1", "elsewhere", "server", "", ".localhost", "localhost\0x":
    check(repr(host), "server", host)
for host in "a.example.test", "example.test", "a.b.example.test", "ab.other.test", "bücher.test":
    check(host, "wild", host)

check("the system's store", "server", client=ssl.create_default_context())
os.environ["SSL_CERT_FILE"] = path("root.pem")
check("the store that the environment names", "server", client=ssl.create_default_context())
check("no store", "server", client=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
check("PEM text", "server", client=ssl.create_default_context(cadata=read("stranger.pem") + read("root.pem")))
check("DER bytes", "server", client=ssl.create_default_context(cadata=ssl.PEM_cert_to_DER_cert(read("root.pem"))))
os.mkdir(path("hashed"))
write("hashed/root.pem", read("root.pem"))
openssl("rehash hashed")
check("a folder", "server", client=ssl.create_default_context(capath=path("hashed")))

lax = client_context()
lax.check_hostname = False
check("any name", "server", "elsewhere", lax)
check("any name, expired", "expired", "elsewhere", lax)
lax.verify_mode = ssl.CERT_NONE
print(shake_hands(lax, server_context("expired"))[0].tls.getpeercert())

careful = client_context()
careful.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
check("no revocation list", "server", client=careful)
openssl("ca -config settings -revoke wild.pem")
openssl("ca -config settings -gencrl -out revoked.pem")
careful.load_verify_locations(path("revoked.pem"))
print(careful.cert_store_stats(), [it["subject"] for it in careful.get_ca_certs()])
check("not revoked", "server", client=careful)
check("revoked", "wild", "a.example.test", careful)

strict = server_context()
strict.verify_mode = ssl.CERT_REQUIRED
strict.load_verify_locations(path("root.pem"))
for name in None, "client", "foreign":
    client = client_context()
    if name:
        client.load_cert_chain(path(f"{name}.pem"), path(f"{name}.key"))
    attempt(f"the client is {name}", lambda: shake_hands(client, strict)[1].tls.getpeercert()["subject"])

issue(
    "detailed",
    "subjectAltName=DNS:localhost,IP:2001:db8::1,email:a@example.test,URI:https://example.test/,RID:1.2.3.4",
    "authorityInfoAccess=OCSP;URI:http://example.test/ocsp,caIssuers;URI:http://example.test/ca",
    "crlDistributionPoints=URI:http://example.test/crl",
)
tls = shake_hands(client_context(), server_context("detailed"))[0].tls
print(tls.getpeercert())
print(ssl.DER_cert_to_PEM_cert(tls.getpeercert(True)) == read("detailed.pem"))
print(len(tls.get_verified_chain()), tls.get_unverified_chain() == [tls.getpeercert(True)])
