"""Zones from files that are made here, so that the system need have none."""
import io, os, pickle, struct, tempfile, zoneinfo
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo


def tzif(footer, changes=(), periods=()):
    names = b"".join(name.ljust(4, b"\0") for *_, name in periods)
    header = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, len(changes), len(periods), len(names))
    body = b"".join(struct.pack(">q", when) for when, _ in changes) + bytes(period for _, period in changes)
    body += b"".join(struct.pack(">lbb", offset, is_dst, 4 * n) for n, (offset, is_dst, _) in enumerate(periods))
    return b"TZif2" + bytes(39) + header + body + names + b"\n" + footer + b"\n"


def changes_in(zone, start):
    last = None
    for hours in range(366 * 24):
        local = (start + timedelta(hours=hours)).astimezone(zone)
        if (now := (local.utcoffset(), local.fold)) != last:
            skipped = local - timedelta(minutes=30)
            print(" ", local, local.tzname(), local.dst(), local.fold, skipped.utcoffset(), skipped.replace(fold=1).utcoffset())
        last = now


for footer in (b"EST5EDT,M3.2.0,M11.1.0", b"<-03>3<-02>,M10.5.0/-2,M3.5.6/26:30", b"IST-1GMT0,M10.5.0,M3.5.0/1"):
    print(footer)
    changes_in(ZoneInfo.from_file(io.BytesIO(tzif(footer))), datetime(2024, 1, 1, tzinfo=UTC))
periods = [(1000, 0, b"LMT"), (3600, 0, b"CET"), (5400, 1, b"SUM")]
history = tzif(b"CET-1", [(864000, 1), (8640000, 2), (17280000, 1)], periods)
changes_in(ZoneInfo.from_file(io.BytesIO(history)), datetime(1970, 1, 1, tzinfo=UTC))
for footer in (b"", b"PST8PDT", b"A25", b"A1B,M13.1.1,J1"):
    try:
        ZoneInfo.from_file(io.BytesIO(tzif(footer)))
    except ValueError:
        print("refused", footer)


class Own(ZoneInfo):
    pass


with tempfile.TemporaryDirectory() as folder:
    for name, data in ("Here", history), ("Still", tzif(b"FIX-2")):
        with open(os.path.join(folder, name), "wb") as file:
            file.write(data)
    zoneinfo.reset_tzpath([folder])
    here, own = ZoneInfo("Here"), Own(key="Here")
    print(repr(here), repr(own), here is ZoneInfo("Here"), own is Own("Here"), here is own, here is ZoneInfo.no_cache("Here"))
    print(pickle.loads(pickle.dumps(here)) is here, time(1, tzinfo=here), time(1, tzinfo=ZoneInfo("Still")))
    ZoneInfo.clear_cache(only_keys=["Here"])
    print(here is ZoneInfo("Here"), own is Own("Here"))
