"""Corrections to the embedded library: archives, protocols and formats."""
import configparser, email.message, http.client, http.cookiejar, http.server, imaplib, io, netrc, os, stringprep
import tarfile, tempfile, types, urllib.request
import xml.dom.minidom, xml.sax.saxutils


def check(function):
    try:
        result = ascii(function())
    except Exception as error:
        result = f"raises {type(error).__name__}"
    print(f"{function.__name__}: {result}")


def member(name, kind=tarfile.REGTYPE, **fields):
    info = tarfile.TarInfo(name)
    info.type = kind
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def with_file(text, read):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        return read(file.name)


def serving(data):
    return types.SimpleNamespace(makefile=lambda *_: io.BytesIO(data))


def python_element_tree():
    """`ElementTree` without its accelerator."""
    import xml.etree
    with open(os.path.join(xml.etree.__path__[0], "ElementTree.py")) as file:
        source = file.read().replace("from _elementtree import *", "raise ImportError")
    names = {"__name__": "xml.etree.plain", "__package__": "xml.etree"}
    exec(source, names)
    return types.SimpleNamespace(**names)


ET = python_element_tree()


@check
def a_hard_link_does_not_copy_a_symbolic_one():
    members = [member("file"), member("a/soft", tarfile.SYMTYPE, linkname="../file"),
               member("hard", tarfile.LNKTYPE, linkname="a/soft")]
    data = b"".join(each.tobuf() for each in members) + bytes(1024)
    # Whether `link` follows a symbolic link depends on the system, so this looks at what it is asked.
    link, sources = os.link, []
    os.link = lambda source, target: sources.append(os.path.basename(source)) or link(source, target)
    with tempfile.TemporaryDirectory() as folder:
        tarfile.open(fileobj=io.BytesIO(data)).extractall(f"{folder}/dest", filter="data")
    os.link = link
    return sources


@check
def a_sparse_member_hides_no_other():
    headers = {"size": "1024", "GNU.sparse.major": "1", "GNU.sparse.minor": "0", "GNU.sparse.realsize": "4096"}
    stored = b"1\n0\n512\n".ljust(512, b"\0") + b"x" * 512
    data = member("sparse", pax_headers=headers).tobuf() + stored + member("next").tobuf() + bytes(8192)
    return tarfile.open(fileobj=io.BytesIO(data)).getnames()


@check
def prior_authentication_is_for_one_scheme():
    manager = urllib.request.HTTPPasswordMgrWithPriorAuth()
    manager.add_password(None, ["https://host.invalid/", "bare.invalid"], "user", "word", is_authenticated=True)
    addresses = "https://host.invalid/a", "http://host.invalid/a", "http://bare.invalid/a", "host.invalid"
    return [(manager.is_authenticated(each), manager.find_user_password(None, each)[0]) for each in addresses]


@check
def trailers_are_bounded():
    for count in 100, 101:
        head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        response = http.client.HTTPResponse(serving(head + b"0\r\n" + b"a: b\r\n" * count + b"\r\n"))
        response.begin()
        print(count, response.read())


@check
def a_bad_request_gets_a_status_line():
    class Handler(http.server.BaseHTTPRequestHandler):
        def __init__(self, line):
            self.rfile, self.wfile = io.BytesIO(line + b"\r\n\r\n"), io.BytesIO()
            self.handle_one_request()

        def log_message(self, *details):
            pass

    lines = b"GET / HTTP/x", b"GET / HTTP/2.0", b"GET", b"PUT /", b"GET / / HTTP/1.1", b"GET /"
    return [Handler(line).wfile.getvalue()[:12] for line in lines]


def cookies_in(text):
    jar = http.cookiejar.MozillaCookieJar()
    with_file(text, lambda name: jar.load(name, ignore_discard=True))
    return [(cookie.name, cookie.expires) for cookie in jar]


@check
def the_heading_of_a_cookie_file_has_any_case():
    return cookies_in("# netscape HTTP cookie file\n")


@check
def a_cookie_that_expires_at_zero_is_for_the_session():
    return cookies_in("# HTTP Cookie File\nhost.invalid\tFALSE\t/\tFALSE\t0\tname\tvalue\n")


@check
def a_checked_host_name_is_required_over_memory():
    # The module needs `_ssl`, so only this class is run.
    with open(os.path.join(os.path.dirname(tarfile.__file__), "ssl.py")) as file:
        source = file.read()
    helper = source.partition("\ndef _check_sslobject_params")
    names = {}
    exec(helper[1] + helper[2].partition("\n\n\n")[0], names)
    exec("class SSLObject:" + source.partition("class SSLObject:")[2].partition("\n\n\n")[0], names)
    names["SSLObject"]._create(None, None, context=types.SimpleNamespace(check_hostname=True))


@check
def a_dumped_table_may_have_a_quote_in_its_name():
    con = __import__("sqlite3").connect(":memory:")
    con.executescript("""create table "it's"(a); insert into "it's" values (1)""")
    return list(con.iterdump()), con.close()


@check
def host_names_fold_case_as_in_version_3_2():
    return [stringprep.map_table_b3(letter) for letter in "A\u04c0\u10a0\u13a0\u1e9e\u2132"]


@check
def a_delimiter_may_be_a_space():
    parsers = [configparser.ConfigParser(delimiters=(" ",), allow_no_value=allowed) for allowed in (False, True)]
    return [parser.read_string("[s]\nkey two words") or dict(parser["s"]) for parser in parsers]


@check
def a_namespace_is_escaped():
    out = io.StringIO()
    writer = xml.sax.saxutils.XMLGenerator(out)
    writer.startPrefixMapping(None, "a&b")
    writer.startPrefixMapping("p", 'c"><d')
    writer.startElementNS((None, "e"), "e", {})
    return out.getvalue()


@check
def a_position_is_found_once_for_each_parent():
    searches = []

    class Counting(ET.Element):
        def findall(self, path):
            searches.append(path)
            return super().findall(path)

    root = Counting("a")
    root.extend([ET.Element("b", n=str(n)) for n in range(5)])
    return [[each.get("n") for each in root.iterfind(path)] for path in ("b[2]", "b[last()-1]", "b[9]")], searches


@check
def canonical_text_keeps_a_no_break_space():
    return ET.canonicalize("<a> \xa0b </a>", strip_text=True)


@check
def every_doctype_is_reported():
    found = []
    for kind in "", "SYSTEM 's'", "PUBLIC 'p' 's'":
        parser = ET.XMLParser(target=types.SimpleNamespace(doctype=lambda *parts: found.append(parts)))
        parser.feed(f"<!DOCTYPE a {kind}><a/>")
        parser.close()
    return found


@check
def a_no_break_space_is_content():
    document = xml.dom.minidom.Document()
    text = document.appendChild(document.createElement("a")).appendChild(document.createTextNode("\xa0"))
    document._elem_info = {"a": types.SimpleNamespace(isElementContent=lambda: True)}
    return text.isWhitespaceInElementContent


@check
def a_no_break_space_is_not_ignorable():
    from xml.dom import expatbuilder, xmlbuilder
    options = xmlbuilder.Options()
    options.whitespace_in_element_content = False
    document = xml.dom.minidom.Document()
    element = document.createElement("a")
    element.childNodes += map(document.createTextNode, " \xa0")
    for child in element.childNodes:
        child.parentNode = element
    expatbuilder.ExpatBuilder(options)._handle_white_text_nodes(element, types.SimpleNamespace(isElementContent=lambda: True))
    return [child.data for child in element.childNodes]


@check
def text_is_sent_in_the_output_charset():
    message = email.message.EmailMessage()
    message.set_content("\u65e5\u672c", charset="euc-jp")
    return message.get_content_charset(), message.get_content()


@check
def capabilities_can_be_read_after_login():
    class Canned(imaplib.IMAP4):
        def open(self, *address):
            self.replies = [b"* OK [CAPABILITY IMAP4rev1] ready\r\n"]

        def send(self, data):
            self.replies.append(data.split()[0] + b" OK [CAPABILITY IMAP4rev1 IDLE] done\r\n")

        def readline(self):
            return self.replies.pop(0)

    client = Canned()
    before = client.response("CAPABILITY")
    client.login("user", "word")
    return before, client.capabilities, client.response("CAPABILITY")


@check
def an_empty_token_does_not_end_the_file():
    print(with_file('machine a login "" password b\nmachine c login d', netrc.netrc).hosts)
    return with_file('machine a login b "" machine c login d', netrc.netrc).hosts
