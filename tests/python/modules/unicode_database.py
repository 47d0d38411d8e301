"""`unicodedata` in both its versions, and the methods of `str` that depend on Unicode."""
import unicodedata

SAMPLES = "a+\xa0\xb2\xbd\u0295\u09f4\u1369\u1e69\u2132\u2630\u3392\u5146\uac01\ufe8d\ud800\u0558\u1acf"
SAMPLES += "\U00012038\U00017000\U0001ccd6\U0001f600\U0002f868\U000323b0"

for database in unicodedata, unicodedata.ucd_3_2_0:
    print(database.unidata_version)
    for each in SAMPLES:
        plain = "category", "bidirectional", "combining", "east_asian_width", "mirrored", "decomposition"
        optional = "decimal", "digit", "numeric", "name"
        found = [getattr(database, name)(each) for name in plain] + [getattr(database, name)(each, None) for name in optional]
        print(ascii([each, *found, database.normalize("NFKC", each)]))
    for text in "q\u0307\u0323s\u0307\u0323", "\u1100\u1161\u11a8", "e\u1acf\u0323", "e\ud800\u0301":
        print(ascii([database.normalize(form, text) for form in ("NFC", "NFD")]), database.is_normalized("NFC", text))
    for name in "digit one", "LATIN CAPITAL LETTER GHA", "tangut ideograph-17000", "CJK UNIFIED IDEOGRAPH-04E00":
        try:
            print(ascii(database.lookup(name)))
        except KeyError as error:
            print(error)

for text in "ΟΔΟΣ Σ aΣ'b", "ǆß\ufb01İ", "\ua7d3\ua7ce\u0295", "\u2170\u24b6\xaa":
    print(ascii([text.lower(), text.upper(), text.title(), text.swapcase(), text.casefold()]), text.islower(), text.isidentifier())
