"""bytearray, memoryview, complex, struct, dates and format fields."""

import struct, time, _string
b = bytearray(b"hello world"); b[0] = 72; b += b"!"; b.extend([33]); del b[5]; b[1:3] = b"EEE"
print(b, b.upper(), b.split(b"o"), b == bytes(b), b"x" + b, len(b), b[-1], b[::2], b.decode(), b"EE" in b, bytearray(3), bytearray("é", "utf-8"))
m = memoryview(b); m[0] = 74; m[1:3] = b"ab"; print(bytes(m[2:6]), m[::-1].tolist(), m.nbytes, m[:2] == b"Ja", b)
z = complex(1, 2); print(z * z, z / complex(3, -4), z ** 2, z ** 0.5, abs(complex(3, 4)), 1 - z, -z, complex("(1e3-2.5j)"), complex(0, 1), z == complex(1, 2), hash(complex(2, 0)), f"{z:.2f}", 2 * z, 1 / z)
for layout, values in [("<hIq", (-2, 7, -2**63)), (">efd", (1.5, 0.1, -1e300)), ("@b?l3s", (1, True, 5, b"abcd")), ("<2dc4p", (5e-324, float("inf"), b"x", b"ab")), ("<ef", (6e-8, 1e-40))]:
    data = struct.pack(layout, *values); print(data.hex(), struct.unpack(layout, data), struct.calcsize(layout))
for layout, value in [("B", 256), ("<h", 1.5), ("<e", 1e6), ("<b", -129)]:
    try: struct.pack(layout, value)
    except (struct.error, OverflowError) as error: print(error)
for seconds in (0, 951782400, -86401, 1798761599, 4107542400):
    moment = time.gmtime(seconds); print(tuple(moment), time.strftime("%c|%j %U %W %G-%V %I%p %y %%", moment))
print(list(_string.formatter_parser("a{{b{0[x]!r:>{w}}}}c{}")), [(a, list(b)) for a, b in [_string.formatter_field_name_split("0.a[1][k]")]])
print(int(bytearray(b"101"), 2), float(memoryview(b"1.5")), str(bytearray(b"ab"), "ascii"))
import zoneinfo
print(any(folder.endswith("/share/zoneinfo") for folder in zoneinfo.TZPATH))
