"""Feeds damaged texts and states to the parsers of dates and zones. The quick `strptime` must agree with the library's."""

import _strptime
import io
import random
import sys
import time
import warnings
import zoneinfo
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from typing import Any

rng = random.Random(int(sys.argv[1]))
warnings.simplefilter("ignore")
DIRECTIVES = [*("%" + letter for letter in "YymbBdHIMSfaApz%"), " ", "-", ":", "T", ""]
FOOTERS = ["EST5EDT,M3.2.0,M11.1.0", "<-03>3<-02>-1:30:15,J60/-167,365/167:59", "UTC0"]


def damaged(text: str) -> str:
    for _ in range(rng.randrange(3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *"0123456789-+:., WTZ%/<é\0\ud800"]) + text[at + rng.randrange(2) :]
    return text


def outcome(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except (ValueError, OverflowError, TypeError) as error:
        return type(error)


def use(value: Any) -> None:
    if not isinstance(value, type):
        for action in (repr, hash, str, lambda it: it.strftime(damaged("%c %G %j %z")), lambda it: it - timedelta(1)):
            outcome(action, value)


formats: list[str] = []
for round_number in range(int(sys.argv[2])):
    moment = datetime(1, 1, 3, tzinfo=UTC) + timedelta(rng.uniform(0, 3_652_000))
    assert datetime.fromisoformat(moment.isoformat()) == moment
    for form in ("%FT%T.%f%:z", "%G-W%V-%u %H%M", "%GW%V%u%H", "%Y%m%d", "%T%z"):
        for kind in (date, time_of_day, datetime):
            use(outcome(kind.fromisoformat, damaged(moment.strftime(form))))
    for kind, size in ((date, 4), (time_of_day, 6), (datetime, 10)):
        use(outcome(kind, bytes(rng.choice([0, 1, 12, 255]) for _ in range(size))))

    # The library is slow to compile a format, so each serves for a while.
    if round_number % 20 == 0:
        formats = ["".join(rng.sample(DIRECTIVES, rng.randrange(1, 7))) for _ in range(3)]
    for form in formats:
        text = damaged(moment.strftime(form))
        expected = outcome(vars(_strptime)["_strptime_datetime_datetime"], datetime, text, form)
        assert repr(outcome(datetime.strptime, text, form)) == repr(expected), (text, form)
        assert outcome(time.strptime, text, form) == outcome(vars(_strptime)["_strptime_time"], text, form), (text, form)

    footer = damaged(rng.choice(FOOTERS)).encode(errors="ignore")
    zone = outcome(zoneinfo.ZoneInfo.from_file, io.BytesIO((b"TZif2" + bytes(39)) * 2 + b"\n" + footer + b"\n"))
    if zone is not ValueError:
        use(outcome(moment.astimezone, zone))
