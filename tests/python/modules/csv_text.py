"""The CSV reader and writer under each way of quoting."""

import _csv


class Lines(list):
    write = list.append


rows = [["a", 1, 2.5, None, ""], ['q"q', "x,y", "l\nm", "b\\s", " s"], [""], []]
for options in [{"quoting": quoting} for quoting in range(6)] + [{"doublequote": False}, {"delimiter": " "}]:
    lines = Lines()
    try:
        _csv.writer(lines, escapechar="\\", **options).writerows(rows)
    except _csv.Error as error:
        print(error)
    print(lines, list(_csv.reader("".join(lines).splitlines(True), escapechar="\\", **options)))
for strict in (False, True):
    for text in ('"a"b,c', '"a', "a\nb", 'a, "b",', ""):
        try:
            print(list(_csv.reader([text], strict=strict, skipinitialspace=True)))
        except _csv.Error as error:
            print(error)
