"""The half of `time` that deals in dates, which `time` takes from here when it is first asked for."""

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
_STRUCT_TM_ITEMS = 11
_ZONE_NAMES = ("timezone", "altzone", "daylight", "tzname")
_OWN = ("find", "list_names", "posix", "TYPE_CHECKING")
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
    return int((_clocks.time() if seconds is None else seconds) // 1)


def gmtime(seconds: float | None = None, /) -> Any:
    return _split(_whole(seconds), "UTC", 0, 0)


def localtime(seconds: float | None = None, /) -> Any:
    whole = _whole(seconds)
    return _split(whole, *_local_rule(whole))


def mktime(moment: Any, /) -> float:
    year, month, day, hour, minute, second = moment[:6]
    wall = _day_number(year, month, day) * 86400 + hour * 3600 + minute * 60 + second
    return float(wall - _local_rule(wall - _local_rule(wall)[1])[1])


def _field(code: str, moment: Any) -> str:
    year, month, day, hour, minute, second, weekday, day_of_year, _ = moment
    thursday = gmtime((_day_number(year, 1, day_of_year) + 3 - weekday) * 86400) if code in "GV" else moment
    two_digits = {
        "d": day, "m": month, "y": year % 100, "C": year // 100, "H": hour, "I": (hour - 1) % 12 + 1, "M": minute,
        "S": second, "U": (day_of_year + 6 - (weekday + 1) % 7) // 7, "W": (day_of_year + 6 - weekday) // 7,
        "V": (thursday[7] + 6) // 7,
    }  # fmt: skip
    if code in two_digits:
        return f"{two_digits[code]:02}"
    if code in _COMPOUNDS:
        return strftime(_COMPOUNDS[code], moment)
    offset = getattr(moment, "tm_gmtoff", None) or 0
    return str({
        "a": _DAYS[weekday][:3], "A": _DAYS[weekday], "b": _MONTHS[month - 1][:3], "B": _MONTHS[month - 1],
        "e": f"{day:2}", "j": f"{day_of_year:03}", "Y": year, "G": thursday[0], "p": "AM" if hour < 12 else "PM",
        "u": weekday + 1, "w": (weekday + 1) % 7, "Z": getattr(moment, "tm_zone", None) or "", "n": "\n", "t": "\t",
        "z": f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}", "%": "%",
    }.get(code, "%" + code))  # fmt: skip


def strftime(format: str, moment: Any = None, /) -> str:
    moment, pieces, characters = localtime() if moment is None else moment, [], iter(format)
    for character in characters:
        code = next(characters, "%") if character == "%" else ""
        if code == "-":
            pieces.append(_field(next(characters, "%"), moment).lstrip("0 ") or "0")
        else:
            pieces.append(_field(code, moment) if code else character)
    return "".join(pieces)


def asctime(moment: Any = None, /) -> str:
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
