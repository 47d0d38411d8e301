"""Pickles from when these classes were written in Python."""
import datetime, pickle


class Day(datetime.date):
    pass


class Zone(datetime.tzinfo):
    def utcoffset(self, moment):
        return datetime.timedelta(hours=self.hours)


STORED = [
    b'(lp0\ncdatetime\ntimezone\np1\n(cdatetime\ntimedelta\np2\n(I0\nI0\nI0\ntp3\nRp4\nt'
    b'p5\nRp6\n(N(dp7\nV_offset\np8\ng4\nsV_name\np9\nNstp10\nbacdatetime\ndatetime\np1'
    b'1\n(c_codecs\nencode\np12\n(V\x07\xe4\x01\x02\x03\x04\x05\\u0000\\u0000\x06\np13\nVlatin1\np14\ntp15\nRp1'
    b'6\ng1\n(g2\n(I-1\nI79200\nI0\ntp17\nRp18\nVWest\np19\ntp20\nRp21\n(N(dp22\ng8\ng18\ns'
    b'g9\ng19\nstp23\nbtp24\nRp25\nacdatetime\ntime\np26\n(g12\n(V\x01\x02\\u0000\\u0000\\u000'
    b'0\\u0000\np27\ng14\ntp28\nRp29\nc__main__\nZone\np30\n(tRp31\n(dp32\nVhours\np33\nI'
    b'2\nsbtp34\nRp35\nac__main__\nDay\np36\n(g12\n(V\x07\xe4\x01\x02\np37\ng14\ntp38\nRp39\ntp40\nRp'
    b'41\nag2\n(I-1\nI2\nI3\ntp42\nRp43\nactime\nstruct_time\np44\n((I1970\nI1\nI1\nI0\nI0'
    b'\nI5\nI3\nI1\nI0\ntp45\n(dp46\nVtm_zone\np47\nVUTC\np48\nsVtm_gmtoff\np49\nI0\nstp50'
    b'\nRp51\na.',
    b'\x80\x02]q\x00(cdatetime\ntimezone\nq\x01cdatetime\ntimedelta\nq\x02K\x00K\x00K\x00\x87q\x03Rq\x04\x85q\x05Rq\x06N}q'
    b'\x07(X\x07\x00\x00\x00_offsetq\x08h\x04X\x05\x00\x00\x00_nameq\tNu\x86q\nbcdatetime\ndatetime\nq\x0bc_codecs\nenco'
    b'de\nq\x0cX\x0b\x00\x00\x00\x07\xc3\xa4\x01\x02\x03\x04\x05\x00\x00\x06q\rX\x06\x00\x00\x00latin1q\x0e\x86q\x0fRq\x10h\x01h\x02J\xff\xff\xff\xffJ`5\x01\x00K\x00\x87q\x11Rq\x12X\x04\x00\x00\x00W'
    b'estq\x13\x86q\x14Rq\x15N}q\x16(h\x08h\x12h\th\x13u\x86q\x17b\x86q\x18Rq\x19cdatetime\ntime\nq\x1ah\x0cX\x06\x00\x00\x00\x01\x02\x00\x00\x00\x00q\x1bh\x0e\x86'
    b'q\x1cRq\x1dc__main__\nZone\nq\x1e)Rq\x1f}q X\x05\x00\x00\x00hoursq!K\x02sb\x86q"Rq#c__main__\nDay\nq$h\x0cX'
    b"\x05\x00\x00\x00\x07\xc3\xa4\x01\x02q%h\x0e\x86q&Rq'\x85q(Rq)h\x02J\xff\xff\xff\xffK\x02K\x03\x87q*Rq+ctime\nstruct_time\nq,(M\xb2\x07K\x01K\x01"
    b'K\x00K\x00K\x05K\x03K\x01K\x00tq-}q.(X\x07\x00\x00\x00tm_zoneq/X\x03\x00\x00\x00UTCq0X\t\x00\x00\x00tm_gmtoffq1K\x00u\x86q2Rq3e.',
    b'\x80\x05\x95R\x01\x00\x00\x00\x00\x00\x00]\x94(\x8c\x08datetime\x94\x8c\x08timezone\x94\x93\x94h\x01\x8c\ttimedelta\x94\x93\x94K\x00K\x00K\x00\x87\x94R\x94\x85\x94R\x94N}'
    b'\x94(\x8c\x07_offset\x94h\x07\x8c\x05_name\x94Nu\x86\x94bh\x01h\x01\x93\x94C\n\x07\xe4\x01\x02\x03\x04\x05\x00\x00\x06\x94h\x03h\x05J\xff\xff\xff\xffJ`5\x01\x00K\x00\x87\x94R\x94\x8c\x04We'
    b'st\x94\x86\x94R\x94N}\x94(h\x0bh\x11h\x0ch\x12u\x86\x94b\x86\x94R\x94h\x01\x8c\x04time\x94\x93\x94C\x06\x01\x02\x00\x00\x00\x00\x94\x8c\x08__main__\x94\x8c\x04Zone\x94\x93\x94)R\x94'
    b'}\x94\x8c\x05hours\x94K\x02sb\x86\x94R\x94h\x1c\x8c\x03Day\x94\x93\x94C\x04\x07\xe4\x01\x02\x94\x85\x94R\x94h\x05J\xff\xff\xff\xffK\x02K\x03\x87\x94R\x94\x8c\x04time\x94\x8c\x0bstruct_'
    b'time\x94\x93\x94(M\xb2\x07K\x01K\x01K\x00K\x00K\x05K\x03K\x01K\x00t\x94}\x94(\x8c\x07tm_zone\x94\x8c\x03UTC\x94\x8c\ttm_gmtoff\x94K\x00u\x86\x94R\x94e.',
]
for stored in STORED:
    for loads in pickle.loads, pickle._loads:
        utc, moment, time, day, delta, fields = loads(stored)
        print(utc is datetime.UTC, repr(moment), time, repr(day), repr(delta), fields[:], fields.tm_zone)
        print(moment == datetime.datetime(2020, 1, 2, 5, 4, 5, 6, datetime.UTC), day == datetime.date(2020, 1, 2))
