"""The Chinese, Japanese and Korean codecs."""
import codecs, io

TEXT = "a\\~ 日本語 汉字 漢 한똠 ｱ か゚ Ê̄ ¥‾ €〜 俱丂\U00020089"
NAMES = """gb2312 gbk gb18030 hz big5 cp950 big5hkscs euc_kr johab cp949 cp932 euc_jp euc_jisx0213 euc_jis_2004 shift_jis
    shift_jisx0213 shift_jis_2004 iso2022_kr iso2022_jp iso2022_jp_1 iso2022_jp_2 iso2022_jp_2004 iso2022_jp_3 iso2022_jp_ext"""

for name in NAMES.split():
    data = TEXT.encode(name, "replace")
    text = data.decode(name)
    print(name, data.hex(), ascii(text))
    encoder, decoder = codecs.getincrementalencoder(name)("replace"), codecs.getincrementaldecoder(name)()
    assert b"".join(map(encoder.encode, TEXT)) + encoder.encode("", True) == data
    assert "".join(decoder.decode(bytes([byte])) for byte in data) == text
    reader = codecs.getreader(name)(io.BytesIO(data))
    assert "".join(iter(lambda: reader.read(1), "")) == text

for name, data in [("gbk", b"a\x81"), ("gb18030", b"\x84\x39\x81\x30"), ("hz", b"~x"), ("iso2022_jp", b"\x1b$Z")]:
    try:
        data.decode(name)
    except UnicodeDecodeError as error:
        print(error, ascii(data.decode(name, "backslashreplace")))

print("a한b".encode("iso2022_jp", "xmlcharrefreplace"), ascii(b"\x1b.F\x1bNa\x1b[1mA".decode("iso2022_jp_2")))

encoder = codecs.getincrementalencoder("iso2022_jp_3")()
print(encoder.encode("日か"), state := encoder.getstate(), encoder.encode("゚"))
encoder.setstate(state)
print(encoder.encode("", True))

with io.TextIOWrapper(io.BytesIO(), "iso2022_kr") as file:
    file.write("한글\n한\n")
    file.seek(0)
    print(ascii([file.readline(), file.read(), file.seek(0), file.read()]))

writer = codecs.getwriter("big5hkscs")(stream := io.BytesIO())
writer.writelines(["a", "Ê"])
print(stream.getvalue(), writer.reset(), stream.getvalue(), writer.errors)
