"""Dialects, readers and writers as objects, with marks beyond ASCII and sources that call back."""

import _csv
import csv
import io
import traceback


def show(function, *arguments, **keywords):
    try:
        print(ascii(function(*arguments, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


class Own(_csv.Dialect):
    pass


print(type(Own("excel-tab")).__name__, type(Own(strict=True)).__name__, ascii(Own("excel-tab").delimiter), _csv.Dialect(quotechar=None).quoting)
print(csv.reader([], "unix").dialect is csv.get_dialect("unix"), csv.list_dialects())
for settings in ({"delimiter": "ab"}, {"quoting": True}, {"quoting": 9}, {"escapechar": ","}, {"other": 1}, {"dialect": "?"}):
    show(csv.reader, [], **settings)

settings = {"delimiter": "é", "quotechar": "€", "escapechar": "è", "lineterminator": "\n"}
file = io.StringIO()
csv.writer(file, **settings).writerows([["aéb", "€", "ê", "è"], iter([1, 2.5, None, True]), [""], ()])
print(ascii([file.getvalue(), list(csv.reader(io.StringIO(file.getvalue()), **settings))]))
show(csv.writer(file).writerow, 1)

old_limit = csv.field_size_limit(3)
for lines in (["ééé,a"], ["éééé"], ['"a\n', '""b"'], ['"a\n', 'b"']):
    show(list, csv.reader(lines))
csv.field_size_limit(old_limit)


class Shrinking:
    def __str__(self):
        row.clear()
        return str(writer.writerow([]))


row, writer = [Shrinking(), "lost"], csv.writer(io.StringIO())
writer.writerow(row)


def failing():
    yield "a,b"
    raise OSError


reader = csv.reader(failing())
try:
    list(reader)
except OSError as error:
    print(reader.line_num, [frame.name for frame in traceback.extract_tb(error.__traceback__)])
