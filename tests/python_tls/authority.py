"""Certificates for the tests beside this, made by the `openssl` command in a temporary folder."""

import atexit
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading

FOLDER = tempfile.mkdtemp()
atexit.register(shutil.rmtree, FOLDER)
NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
SETTINGS = """
[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
certificate = root.pem
private_key = root.key
default_md = sha256
default_crl_days = 1
unique_subject = no
copy_extensions = copy
x509_extensions = issued
policy = any
[any]
commonName = supplied
[issued]
authorityKeyIdentifier = keyid
[req]
distinguished_name = any
"""


def path(name):
    return os.path.join(FOLDER, name)


def write(name, text):
    with open(path(name), "w") as file:
        file.write(text)


def read(name):
    with open(path(name)) as file:
        return file.read()


def openssl(words):
    subprocess.run(["openssl", *words.split()], cwd=FOLDER, check=True, capture_output=True)


def make_root(name):
    extensions = "-addext basicConstraints=critical,CA:true -addext keyUsage=keyCertSign,cRLSign -addext subjectKeyIdentifier=hash"
    openssl(f"req -config settings -x509 {NEW_KEY} -subj /CN={name} {extensions} -keyout {name}.key -out {name}.pem")


def issue(name, *extensions, start="20200101000000Z", end="20991231000000Z", by="root"):
    added = " ".join(f"-addext {it}" for it in extensions or ["subjectAltName=DNS:localhost,IP:127.0.0.1"])
    openssl(f"req -config settings {NEW_KEY} -subj /CN={name} {added} -keyout {name}.key -out request")
    signer = f"-cert {by}.pem -keyfile {by}.key"
    openssl(f"ca -config settings -batch -notext {signer} -startdate {start} -enddate {end} -in request -out {name}.pem")


def server_context(name="server"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path(f"{name}.pem"), path(f"{name}.key"))
    return context


def client_context():
    return ssl.create_default_context(cafile=path("root.pem"))


class End:
    """One end of a connection in memory."""

    def __init__(self, context, **options):
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, **options)

    def deliver(self, other):
        other.incoming.write(self.outgoing.read())


def shake_hands(client, server, host="localhost", session=None):
    ends = End(client, server_hostname=host, session=session), End(server, server_side=True)
    for end, other in [ends, ends[::-1]] * 3:
        try:
            end.tls.do_handshake()
        except ssl.SSLWantReadError:
            pass
        end.deliver(other)
    return ends


def connected_sockets(client, server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        near, far = socket.create_connection(listener.getsockname()), listener.accept()[0]
    far = server.wrap_socket(far, server_side=True, do_handshake_on_connect=False)
    thread = threading.Thread(target=far.do_handshake)
    thread.start()
    near = client.wrap_socket(near, server_hostname="localhost")
    thread.join()
    return near, far


def attempt(label, action):
    try:
        print(label, "->", action())
    except ssl.SSLCertVerificationError as error:
        # OpenSSL rewords its own messages from release to release.
        wording = error.verify_message if "mismatch" in error.verify_message else error.verify_message in str(error)
        print(label, "->", error.library, error.reason, error.verify_code, wording)
    except ssl.SSLError as error:
        print(label, "->", type(error).__name__, getattr(error, "library", None), getattr(error, "reason", None))
    except Exception as error:
        print(label, "->", type(error).__name__)


write("settings", SETTINGS)
write("index", "")
write("serial", "1000\n")
make_root("root")
issue("server")
