"""binascii's encodings and checksums, and its verdict on every short and malformed piece of base64."""

import binascii

for size in range(8):
    data = bytes(range(250, 250 - 31 * size, -31))
    text = binascii.b2a_base64(data)
    print(text, binascii.a2b_base64(text) == data, binascii.hexlify(data, ":", 2))
    print(binascii.crc32(data), binascii.crc32(data, 7), binascii.crc_hqx(data, 0xFFFF))

pieces = [""]
for _ in range(6):
    pieces = [piece + character for piece in pieces for character in "Y=!"]
    verdicts = {}
    for piece in pieces:
        for strict in (False, True):
            try:
                verdict = repr(binascii.a2b_base64(piece, strict_mode=strict))
            except binascii.Error as error:
                verdict = str(error)[:24]
            verdicts[verdict] = verdicts.get(verdict, 0) + 1
    print(sorted(verdicts.items()))

for digits in ("0aFf", b"0", b"0g", "0 0 ", "\u00e9", 3):
    try:
        print(binascii.unhexlify(digits))
    except (TypeError, ValueError) as error:
        print(type(error).__name__)
