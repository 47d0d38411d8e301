"""Calls to the C library through ctypes, and callbacks from it."""
import errno
import gc
import os
import sys
from ctypes import *
from ctypes.util import dllist

libc, libm = CDLL("libc.so.6", use_errno=True), CDLL("libm.so.6")


def attempt(action):
    try:
        print(repr(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def declared(library, name, restype, *argtypes):
    function = library[name]
    function.restype, function.argtypes = restype, argtypes
    return function


def numbers():
    fma, powf = declared(libm, "fma", c_double, *[c_double] * 3), declared(libm, "powf", c_float, c_float, c_float)
    print(sum(fma(i, 0.5, c_double(1)) + powf(2, i % 4) + libc.abs(-i) for i in range(3000)))
    print(declared(libm, "sqrtl", c_longdouble, c_longdouble)(2), declared(libc, "labs", c_long, c_long)(-(1 << 62)))
    print(declared(libc, "strtoul", c_ulong, c_char_p, c_void_p, c_int)(b"f" * 16, None, 16))
    print(declared(libc, "toupper", c_char, c_char)(b"q"), declared(libc, "srand", None, c_uint)(1))
    exponent, frexp = c_int(), declared(libm, "frexp", c_double, c_double, POINTER(c_int))
    print(sum(frexp(i, byref(exponent)) + exponent.value for i in range(2000)), frexp(8, exponent), exponent)


def a_change_of_types_reaches_hot_code():
    function, total = libc["abs"], 0
    for i in range(3000):
        if i == 2000:
            function.restype = c_ubyte
        total += function(-i)
    print(total)


def strings_and_variadic_arguments():
    text = create_string_buffer(100)
    libc.snprintf(text, 100, b"%d %s %.2f %ld %ls %c", -1, b"two", c_double(3), c_long(1 << 40), "five", c_char(b"6"))
    print(text.value)
    snprintf = declared(libc, "snprintf", c_int, c_char_p, c_size_t, c_char_p)
    print(sum(snprintf(text, 100, b"%d %g", i, c_double(i / 4)) for i in range(2000)), text.value)
    print(snprintf(text, 100, b"%d" * 9 + b"%g" * 9, *range(9), *map(c_double, range(9))), text.value)
    print(declared(libc, "strchr", c_char_p, c_char_p, c_int)(b"a=b", ord("=")), libc.wcslen("wide"))
    print(sum(libc.strlen(b"x" * (i % 40)) for i in range(3000)))
    wcschr = declared(libc, "wcschr", c_wchar_p, c_wchar_p, c_wchar)
    print(all(wcschr(f"key={i}", "=") == f"={i}" for i in range(2000)))
    strtok, line = declared(libc, "strtok", c_char_p, c_char_p, c_char_p), create_string_buffer(b"a b")
    print(strtok(line, b" "), strtok(None, b" "), strtok(None, b" "))


def structures_by_value():
    class Division(Structure):
        _fields_ = [("quotient", c_long), ("remainder", c_long)]

    class Address(Structure):
        _fields_ = [("parts", c_ubyte * 4)]

    class Pair(Structure):
        _fields_ = [("real", c_double), ("imaginary", c_double)]

    ldiv = declared(libc, "ldiv", Division, c_long, c_long)
    print(sum(ldiv(i, 7).quotient for i in range(2000)), declared(libc, "inet_ntoa", c_char_p, Address)(Address((10, 0, 0, 1))))
    print(declared(libm, "cabs", c_double, Pair)(Pair(3, 4)), declared(libm, "conj", Pair, Pair)(Pair(3, 4)).imaginary)

    class Wide(Structure):
        _fields_ = [("number", c_longdouble)]

    print(declared(libm, "csqrt", c_double_complex, c_double_complex)(-4), CFUNCTYPE(c_double, Wide)(lambda it: it.number)(Wide(1.5)))
    print(CFUNCTYPE(c_long, Division, Pair)(lambda a, b: a.remainder + int(b.real))(Division(1, 2), Pair(30, 0)))


def hooks():
    class Doubled:
        @classmethod
        def from_param(cls, value):
            return 2 * value

    class Handle:
        _as_parameter_ = -7

    class Status(c_int):
        pass

    print(declared(libc, "abs", str, Doubled)(-4), libc.abs(Handle()), declared(libc, "abs", Status, c_int)(Handle()).value)
    checked = libc["abs"]
    checked.errcheck = lambda result, function, arguments: (result, function is checked, arguments)
    print(checked(-2))
    prototype = CFUNCTYPE(c_double, c_double, POINTER(c_int))
    exponent_of = prototype(("frexp", libm), ((1, "number", 1.0), (2, "exponent")))
    print(exponent_of(8), exponent_of(number=1024), exponent_of())
    print(CFUNCTYPE(c_int, c_int)(cast(libc.abs, c_void_p).value)(-3), c_int.in_dll(libc, "opterr"))


def wrong_calls():
    cos = declared(libm, "cos", c_double, c_double)
    for action in [
        cos, lambda: cos("1"), lambda: libc.abs(1.5), lambda: libc.abs(1, 1 << 64), lambda: libc.abs(*range(1025)),
        lambda: declared(libc, "strlen", c_int, c_char_p)("text"), lambda: declared(libc, "time", c_int, POINTER(c_long))(3),
        lambda: declared(libc, "time", c_int, POINTER(c_long))(byref(c_short())), lambda: declared(libc, "abs", 3),
        lambda: declared(libc, "abs", c_int, int), lambda: CFUNCTYPE(c_int)("text"), lambda: CDLL("libnothing.so"),
        lambda: CFUNCTYPE(POINTER(c_int))(print), lambda: hasattr(libc, "no_such_function"),
    ]:
        attempt(action)


def errno_is_kept():
    set_errno(0)
    failures = 0
    for i in range(2000):
        failures += libc.close(-1) == -1 and set_errno(0) == errno.EBADF
    libc.close(-1)
    os.path.exists("/no/such/file")
    print(failures, get_errno() == errno.EBADF)


def callbacks():
    @CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))
    def compare(a, b):
        if a[0] == 7:
            gc.collect()
        return a[0] - b[0]

    def sorted_copy(i):
        # Only the call holds the array of keys.
        libc.qsort((c_int * 3)(7 if i % 500 == 0 else 8, 2, 1), 3, 4, compare)
        numbers = (c_int * 4)(i + 10, 3, -i, 5)
        libc.qsort(numbers, 4, 4, compare)
        return numbers[0]

    print(sum(sorted_copy(i) for i in range(1500)))
    mixed = CFUNCTYPE(c_double, c_byte, c_float, c_char_p, c_void_p, py_object, c_ulong)(lambda *args: print(args) or 1)
    print(mixed(-1, 0.5, b"text", None, [1], -1))

    class Table(Structure):
        _fields_ = [("double", CFUNCTYPE(c_int, c_int))]

    table = Table(CFUNCTYPE(c_int, c_int)(lambda number: 2 * number))
    gc.collect()
    print(sum(table.double(i) for i in range(2000)))


def an_exception_in_a_callback_is_reported():
    sys.unraisablehook = lambda report: print(report.err_msg.partition(" <")[0], repr(report.exc_value))
    CFUNCTYPE(c_int)(lambda: 1 // 0)()
    CFUNCTYPE(c_int)(lambda: "text")()


def the_loaded_libraries_are_listed():
    print(any("libc.so" in name for name in dllist()))


numbers()
a_change_of_types_reaches_hot_code()
strings_and_variadic_arguments()
structures_by_value()
hooks()
wrong_calls()
errno_is_kept()
callbacks()
an_exception_in_a_callback_is_reported()
the_loaded_libraries_are_listed()
