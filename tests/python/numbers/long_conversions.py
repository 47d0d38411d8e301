"""Signs and edges where long ints meet bytes, floats and moduli."""

import math
import pickle

edges = [sign * (2**bits + step) for bits in (7, 63, 64, 71, 127, 128, 199) for step in (-1, 0, 1) for sign in (1, -1)]
for number in edges:
    length = (number if number > 0 else ~number).bit_length() // 8 + 1
    data = number.to_bytes(length, "big", signed=True)
    assert int.from_bytes(data, "big", signed=True) == number == int.from_bytes(data[::-1], "little", signed=True)
    assert pickle.loads(pickle.dumps(number)) == number == int(hex(number), 16) == int(str(number))
    try:
        number.to_bytes(length - 1, "big", signed=True)
    except OverflowError:
        print(pickle.dumps(number, 2).hex(), float(number), number / 3, round(number, -3), math.gcd(number, 6**90))
for base in (0, 5, -5, 3**90, -(3**90)):
    for modulus in (1, -1, 2**70, -(2**200), 2**255 - 19, 19 - 2**255):
        print([pow(base, exponent, modulus) for exponent in (0, 2**65, 2**65 + 1, *([-1, -2, -3] if base else []))])
