"""The half of `time` that deals in dates, which `time` takes from here when it is first asked for."""

import math
import posix
import time as _clocks

import _functions
import _records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
_COMPOUNDS = {
    "c": "%a %b %e %H:%M:%S %Y", "D": "%m/%d/%y", "x": "%m/%d/%y", "F": "%Y-%m-%d", "T": "%H:%M:%S", "X": "%H:%M:%S",
    "R": "%H:%M", "r": "%I:%M:%S %p", "h": "%b",
}  # fmt: skip
_RANGES = (
    ("month", 0, 12), ("day of month", 0, 31), ("hour", 0, 23), ("minute", 0, 59), ("seconds", 0, 61),
    ("day of week", -1, 2**31), ("day of year", 0, 366),
)  # fmt: skip
_STRUCT_TM_ITEMS = 11
_ZONE_NAMES = ("timezone", "altzone", "daylight", "tzname")
_OWN = ("find", "list_names", "math", "posix", "TYPE_CHECKING")
CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID = range(4)
# By the value of TZ. None stands for UTC.
_zones: dict[bytes, Any] = {}
struct_time = _records.record(
    "time.struct_time", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst", "tm_zone tm_gmtoff"
)


def _day_number(year: int, month: int, day: int) -> int:
    """Days since 1970. Years are counted from March, so that a leap day is the last of its year."""
    year, month = divmod(year * 12 + month - 3, 12)
    return year * 365 + year // 4 - year // 100 + year // 400 + (month * 153 + 2) // 5 + day - 719469


def _split(seconds: int, zone: str, offset: int, is_summer: int) -> Any:
    days, rest = divmod(seconds + offset, 86400)
    year = 1971 + days * 400 // 146097
    while _day_number(year, 1, 1) > days:
        year -= 1
    month = (days - _day_number(year, 1, 1)) // 31 + 1
    month += _day_number(year, month + 1, 1) <= days
    day, day_of_year = days - _day_number(year, month, 0), days - _day_number(year, 1, 0)
    clock = (rest // 3600, rest // 60 % 60, rest % 60)
    return struct_time((year, month, day, *clock, (days + 3) % 7, day_of_year, is_summer, zone, offset))


def _load_zone(name: str) -> Any:
    """The zone that a file describes, or else that the name itself does, as `EST5EDT,M3.2.0,M11.1.0` does."""
    if name in ("", "UTC", "UTC0"):
        return None
    io = __import__("_io")
    try:
        with io.open(name if name.startswith("/") else f"/usr/share/zoneinfo/{name}", "rb") as file:
            data = file.read()
    except OSError:
        counts = bytes(16) + (1).to_bytes(4) * 2
        data = (b"TZif2" + bytes(15) + counts + bytes(7)) * 2 + f"\n{name}\n".encode()
    if data.endswith(b"\nUTC0\n"):
        return None
    try:
        return __import__("zoneinfo").ZoneInfo.from_file(io.BytesIO(data))
    except ValueError:
        return None


def _local_rule(seconds: int) -> tuple[str, int, int]:
    """The name of the local zone at a time, its offset, and whether that is summer time."""
    setting = vars(posix)["_exported"].get(b"TZ", b"/etc/localtime")
    if setting not in _zones:
        _zones[setting] = _load_zone(setting.decode().lstrip(":"))
    if (zone := _zones[setting]) is None:
        return "UTC", 0, 0
    datetime = __import__("datetime")
    local = zone.fromutc(datetime.datetime(1970, 1, 1, tzinfo=zone) + datetime.timedelta(seconds=seconds))
    return local.tzname(), int(local.utcoffset().total_seconds()), int(bool(local.dst()))


def _whole(seconds: float | None) -> int:
    whole = math.floor(_clocks.time() if seconds is None else seconds)
    if abs(whole) >= 2**55:
        raise OverflowError("timestamp out of range for platform time_t")
    return whole


def gmtime(seconds: float | None = None, /) -> Any:
    return _split(_whole(seconds), "UTC", 0, 0)


def localtime(seconds: float | None = None, /) -> Any:
    whole = _whole(seconds)
    return _split(whole, *_local_rule(whole))


def mktime(moment: Any, /) -> float:
    year, month, day, hour, minute, second = moment[:6]
    wall = _day_number(year, month, day) * 86400 + hour * 3600 + minute * 60 + second
    return float(wall - _local_rule(wall - _local_rule(wall)[1])[1])


def _checked(moment: Any) -> Any:
    """A zero stands for the first month or day."""
    if not isinstance(moment, tuple):
        raise TypeError("Tuple or struct_time argument required")
    if len(moment) != len(struct_time.__match_args__):
        raise TypeError("illegal time tuple argument")
    for value, (name, least, most) in zip(moment[1:], _RANGES, strict=False):
        if not least <= range(value).stop <= most:
            raise ValueError(f"{name} out of range")
    if abs(moment[0]) >= 2**31:
        raise OverflowError("year out of range")
    if type(moment) is struct_time and moment[1] and moment[2] and moment[7] and moment[6] < 7:
        return moment
    year, month, day, hour, minute, second, weekday, day_of_year, is_summer = moment
    return struct_time((year, month or 1, day or 1, hour, minute, second, weekday % 7, day_of_year or 1, is_summer))


def _thursday(moment: Any) -> Any:
    """That of the same week, which decides the week's year."""
    return gmtime((_day_number(moment[0], 1, moment[7]) + 3 - moment[6]) * 86400)


def _offset(moment: Any) -> str:
    offset = moment.tm_gmtoff or 0
    return "" if moment[8] < 0 else f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}"


# The width, the padding and the value of each field.
_FIELDS: dict[str, tuple[int, str, Any]] = {
    "Y": (0, "0", lambda it: it[0]), "y": (2, "0", lambda it: it[0] % 100), "C": (2, "0", lambda it: it[0] // 100),
    "m": (2, "0", lambda it: it[1]), "d": (2, "0", lambda it: it[2]), "e": (2, " ", lambda it: it[2]),
    "H": (2, "0", lambda it: it[3]), "k": (2, " ", lambda it: it[3]), "M": (2, "0", lambda it: it[4]),
    "I": (2, "0", lambda it: (it[3] - 1) % 12 + 1), "l": (2, " ", lambda it: (it[3] - 1) % 12 + 1),
    "S": (2, "0", lambda it: it[5]), "j": (3, "0", lambda it: it[7]), "s": (0, " ", lambda it: int(mktime(it))),
    "u": (0, "0", lambda it: it[6] + 1), "w": (0, "0", lambda it: (it[6] + 1) % 7),
    "U": (2, "0", lambda it: (it[7] + 6 - (it[6] + 1) % 7) // 7), "W": (2, "0", lambda it: (it[7] + 6 - it[6]) // 7),
    "V": (2, "0", lambda it: (_thursday(it)[7] + 6) // 7), "G": (0, "0", lambda it: _thursday(it)[0]),
    "g": (2, "0", lambda it: _thursday(it)[0] % 100), "z": (0, " ", _offset),
    "Z": (0, " ", lambda it: it.tm_zone or ("" if it[8] < 0 else find("tzname")[it[8] > 0])),
    "a": (0, " ", lambda it: _DAYS[it[6]][:3]), "A": (0, " ", lambda it: _DAYS[it[6]]),
    "b": (0, " ", lambda it: _MONTHS[it[1] - 1][:3]), "B": (0, " ", lambda it: _MONTHS[it[1] - 1]),
    "p": (0, " ", lambda it: "AM" if it[3] < 12 else "PM"), "P": (0, " ", lambda it: "am" if it[3] < 12 else "pm"),
    "n": (0, " ", lambda _: "\n"), "t": (0, " ", lambda _: "\t"), "%": (0, " ", lambda _: "%"),
}  # fmt: skip


def _field(options: str, code: str, moment: Any) -> str:
    """`options` are the flags and the width that the GNU C library allows."""
    if code in _COMPOUNDS:
        width, padding, text = 0, " ", _expand(_COMPOUNDS[code], moment)
    elif code in _FIELDS:
        width, padding, find_value = _FIELDS[code]
        text = str(find_value(moment))
    else:
        return f"%{options}{code}"
    if options:
        digits = options.lstrip("-_0^").rstrip("EO")
        flags = options[: len(options) - len(options.lstrip("-_0^"))]
        width = max(int(digits) if digits.isdigit() else 0, 0 if "-" in flags else width)
        padding = "0" if "0" in flags else " " if flags.strip("^") else padding
        text = text.upper() if "^" in flags else text
    return text.rjust(width, padding)


def _expand(format: str, moment: Any) -> str:
    pieces: list[str] = []
    at = 0
    while (start := format.find("%", at)) >= 0:
        end = start + 1
        while end < len(format) and format[end] in "-_^EO0123456789":
            end += 1
        pieces += format[at:start], _field(format[start + 1 : end], format[end : end + 1], moment)
        at = end + 1
    return "".join(pieces) + format[at:]


def strftime(format: str, moment: Any = ..., /) -> str:
    if not isinstance(format, str):
        raise TypeError(f"strftime() argument 1 must be str, not {type(format).__name__}")
    return _expand(format, localtime() if moment is ... else _checked(moment))


def asctime(moment: Any = ..., /) -> str:
    return strftime("%c", moment)


def ctime(seconds: float | None = None, /) -> str:
    return asctime(localtime(seconds))


def strptime(text: str, format: str = "%a %b %d %H:%M:%S %Y", /) -> Any:
    return __import__("_strptime")._strptime_time(text, format)


def get_clock_info(name: str, /) -> Any:
    if name not in ("time", "monotonic", "perf_counter", "process_time", "thread_time"):
        raise ValueError("unknown clock")
    details = {"implementation": "clock_gettime", "monotonic": name != "time", "adjustable": name == "time"}
    return __import__("types").SimpleNamespace(resolution=1e-9, **details)


def clock_gettime_ns(clk_id: int, /) -> int:
    clocks = [_clocks.time_ns, _clocks.monotonic_ns, _clocks.process_time_ns, _clocks.thread_time_ns]
    if clk_id not in range(len(clocks)):
        raise OSError(22, "Invalid argument")
    return clocks[clk_id]()


def clock_gettime(clk_id: int, /) -> float:
    return clock_gettime_ns(clk_id) / 1e9


def tzset() -> None:
    _zones.clear()


def list_names() -> list[str]:
    """`time.__dir__`."""
    return [*vars(_clocks), *_ZONE_NAMES, *(name for name in globals() if name[0] != "_" and name not in _OWN)]


def find(name: str) -> Any:
    """`time.__getattr__`."""
    if name in _ZONE_NAMES:
        year = gmtime()[0]
        winter, summer = sorted((_local_rule(_day_number(year, month, 1) * 86400) for month in (1, 7)), key=lambda rule: rule[1])
        names = {"timezone": -winter[1], "altzone": -summer[1], "daylight": int(winter != summer)}
        return names.get(name, (winter[0], summer[0]))
    if name not in globals() or name in _OWN or name.startswith("_") and name != "_STRUCT_TM_ITEMS":
        raise AttributeError(f"module 'time' has no attribute {name!r}")
    return globals()[name]


_functions.publish(globals(), "time")
