# A value that is made twice is two objects, and one that is made once is one, in every round.
import operator


def twice(i):
    text, data, row, number = f"{i}-Abc é€", b"%d-Abc" % i, (i, i), complex(i, 1)
    return (
        (text + "x") is (text + "x"), text[1:] is text[1:], text.upper() is text.upper(), text[-1] is text[-1],
        str(i + 10) is str(i + 10), repr(i / 3) is repr(i / 3), chr(0x20AC + i) is chr(0x20AC + i),
        f"{i + 10}" is f"{i + 10}", (data + b"x") is (data + b"x"), data[1:] is data[1:], (row + row) is (row + row),
        (number * 2) is (number * 2), text[:] is text, str(text) is text, operator.is_(text + "x", text + "x"),
    )


PREFIX = "constant"


def invariant(rounds):
    made = []
    for _ in range(rounds):
        made += [PREFIX + "x", PREFIX[1:], PREFIX.upper(), str(rounds), repr(rounds / 7), chr(0x20AC)]
    return len({id(text) for text in made}), any(a is b for a, b in zip(made, made[6:]))


def message(i):
    try:
        1 // 0 if i % 2 else None.missing
    except Exception as error:
        return error.args[0]


print({twice(i) for i in range(1500)})
print(invariant(1500))
print(len({(i % 2, message(i) is message(i)) for i in range(1500)}))
