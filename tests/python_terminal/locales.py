"""A locale that the test defines, with an 8-bit encoding, and everything that follows it."""

import decimal
import locale
import os
import re
import subprocess
import tempfile
import time

CHARACTERS = "\n".join(f"<U{code:04X}> /x{code:02x}" for code in range(256))
CHARMAP = f"<code_set_name> ISO-8859-1\n<escape_char> /\nCHARMAP\n{CHARACTERS}\nEND CHARMAP\n"
ORDER = "\n".join(f"<U{ord(letter):04X}>" for letter in "aAébBz")
SOURCE = f"""
LC_CTYPE
upper <U0041>..<U005A>;<U00C9>
lower <U0061>..<U007A>;<U00E9>
toupper (<U00E9>,<U00C9>);{";".join(f"(<U{code + 32:04X}>,<U{code:04X}>)" for code in range(65, 91))}
END LC_CTYPE
LC_NUMERIC
decimal_point ","
thousands_sep "<U00B7>"
grouping 3;2
END LC_NUMERIC
LC_COLLATE
order_start forward
{ORDER}
UNDEFINED
order_end
END LC_COLLATE
LC_TIME
abday "1";"2";"3";"4";"5";"6";"7"
day "d1";"d2";"d3";"d4";"d5";"d6";"d7"
abmon "a";"b";"c";"d";"e";"f";"g";"h";"i";"j";"k";"l"
mon "janvier";"f<U00E9>vrier";"m3";"m4";"m5";"m6";"m7";"m8";"m9";"m10";"m11";"m12"
d_t_fmt "%d %B %Y"
d_fmt "%d.%m.%Y"
t_fmt "%T"
am_pm "";""
t_fmt_ampm ""
END LC_TIME
"""
WORDS = re.compile(rb"\b\w+\b", re.LOCALE)
CASELESS = re.compile(rb"(\xe9)\1", re.LOCALE | re.IGNORECASE)


def show():
    conventions = locale.localeconv()
    print(ascii([conventions[name] for name in ("decimal_point", "thousands_sep", "grouping")]))
    numbers = (123456789, -1234.5, 1234.5 + 1j, decimal.Decimal("1234567.25"), 10**20, float("inf"))
    print(ascii([f"{number:n}" for number in numbers]), ascii(f"{1234:012n} {1234.5:*>12n} {1234567:,}"))
    print(ascii(time.strftime("%B %x", (2024, 2, 3, 0, 0, 0, 5, 34, 0))), ascii(locale.nl_langinfo(locale.MON_2)))
    print(ascii(sorted("zBébAa", key=locale.strxfrm)), locale.strcoll("a", "B") < 0)
    print(WORDS.findall(b"caf\xe9 \xc9t\xe9"), bool(CASELESS.match(b"\xc9\xe9")))


with tempfile.TemporaryDirectory() as folder:
    for name, text in (("charmap", CHARMAP), ("source", SOURCE)):
        with open(f"{folder}/{name}", "w") as file:
            file.write(text)
    subprocess.run(["localedef", "-c", "-f", "charmap", "-i", "source", "./made"], cwd=folder, capture_output=True)
    os.environ["LOCPATH"] = folder
    for name in ("C", "made", "C"):
        print(locale.setlocale(locale.LC_ALL, name))
        show()

for function, *args in [
    (locale.setlocale, locale.LC_ALL, "no such locale"),
    (locale.setlocale, 12345),
    (locale.nl_langinfo, -1),
    (locale.strxfrm, "a\0"),
    (locale.bindtextdomain, "", None),
]:
    try:
        function(*args)
    except (locale.Error, ValueError) as error:
        print(type(error).__name__, error)
print(locale.textdomain(None), locale.dgettext("none", "as it is"), locale.bindtextdomain("none", "/somewhere"))
