"""Dates and times: arithmetic in hot loops, texts, errors and subclasses."""
import copy, pickle, time as clock, warnings
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo


class Summer(tzinfo):
    def utcoffset(self, moment): return timedelta(hours=1) + self.dst(moment)
    def dst(self, moment): return timedelta(hours=moment is not None and 3 < moment.month < 10)
    def tzname(self, moment): return "100%"
    def __repr__(self): return "Summer()"


class Day(date):
    def __init__(self, *_):
        self._year = self._hashcode = "mine"


class Moment(datetime):
    pass


def show(lines):
    for line in lines.split(";"):
        try:
            result = repr(eval(line))
        except Exception as error:
            result = f"{type(error).__name__}: {error}"
        print(line.strip(), "->", result)


east, total, seen = timezone(timedelta(hours=5, minutes=30)), 0, set()
moment = datetime(1899, 12, 25, 23, tzinfo=east)
for n in range(3000):
    moment += timedelta(days=n % 40, hours=-n % 7, microseconds=n)
    other = moment.replace(hour=n % 24, tzinfo=UTC, fold=n % 2)
    rebuilt = datetime(moment.year, moment.month, moment.day, moment.hour, moment.minute, second=moment.second)
    total += (other - moment) // timedelta(minutes=1) + (other < moment) + rebuilt.weekday() + moment.isocalendar().week
    seen |= {moment, moment.astimezone(UTC), moment.date()}
print(moment, total, len(seen))

show("""date(0, 1, 1); date(2020, 13, 1); date(2021, 2, 29); date(2**40, 1, 1); date(1.0, 1, 1); date(); time(24); time(fold=2);\
time(tzinfo=1); date.max + timedelta(1); datetime.min - timedelta.resolution; datetime.max + timedelta.max;\
date.fromordinal(0); date.fromordinal(10**7); date.fromisocalendar(2021, 53, 1); date.fromisocalendar(2020, 53, 7);\
date.min == datetime.min; datetime.min < datetime.min.replace(tzinfo=UTC); time() == time(tzinfo=UTC);\
time(6, tzinfo=east) - time(); time(5, 30, tzinfo=east) == time(tzinfo=UTC); copy.replace(date.max, day=1)""")
show("""timedelta("a"); timedelta(10**9); timedelta(10**20, hours=-24 * 10**20); timedelta(microseconds=2.5);\
timedelta(0.1, 1.5e-6, weeks=-0.3); timedelta.max * 0.5; timedelta.min / 7; timedelta(0, 0, 5) / -2; -timedelta.max;\
timedelta.max // timedelta.resolution; timedelta.max.total_seconds(); divmod(timedelta(-1, 5), timedelta(hours=7));\
timedelta(1) / 0; timedelta(1) * float("inf"); str(timedelta(-1, 0, 5)); {timedelta(n) for n in range(4)}""")
show("""moment.isoformat("é", "milliseconds"); moment.timetz().isoformat("hours"); f"{moment:%F %T %z %:z %Z %f %%z}";\
date.min.strftime("%Y %G %C é\\0%j %"); time(1, tzinfo=Summer()).strftime("%Z %Y"); moment.ctime(); moment.utctimetuple();\
datetime(2020, 6, 1, tzinfo=UTC).astimezone(Summer()); datetime.fromtimestamp(-1.0000005, UTC); moment.timestamp();\
timezone(timedelta(seconds=-3601, microseconds=5)).tzname(None); timezone(timedelta(1)); timezone(timedelta()) is UTC""")
for text in ("2020-W01-1000", "2020W01110", "20200101T1230Z", "2020-12-31T24:00", "2020-01-01 12:30:45,1234567 -01:30",
             "2020-01-01T12.5", "2020-01-01T", "2020-0101", "2020-02-30", "2020-01-01\ud80012+25"):  # fmt: skip
    show(f"datetime.fromisoformat({text!r})")
warnings.simplefilter("error")
for pair in (("1/2/68 12:05 am", "%d/%m/%y %I:%M %p"), ("sun,  MAY 3 1999 .25-0130", "%a, %B %d %Y .%f%z"), ("131", "%m%H"),
             ("1111999", "%d%m%Y"), ("2020 366", "%Y %j"), ("3 Feb", "%d %b"), ("2021-02-29", "%Y-%m-%d"), ("1x", "%H")):  # fmt: skip
    try:
        print(repr(datetime.strptime(*pair)), clock.strptime(*pair)[:])
    except (ValueError, DeprecationWarning) as error:
        print(type(error).__name__)

show("""Day(2020, 1, 31) + timedelta(1); vars(Day.fromordinal(5)); Moment(1, 1, 1, fold=1).replace(day=2);\
Moment.combine(date.max, time(1, tzinfo=east)).astimezone(UTC); Moment.strptime("2001", "%Y")""")
for value in (moment.replace(fold=1), time(1, 2, 3, 4, UTC, fold=1), Day(1, 2, 3), timedelta.min, date.max.isocalendar()):
    print(pickle.dumps(value, 4).hex(), *{repr(pickle.loads(pickle.dumps(value, protocol))) for protocol in range(4)})
