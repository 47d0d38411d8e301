"""sqlparse lays out queries with joins and subqueries."""

import random
import zlib

import sqlparse

import pyperf

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstu", k=RANDOM.randrange(3, 9))) for _ in range(200)]


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


def query():
    a, b, c, d = (f"t_{word}" for word in words(4).split())
    return (
        f"select {a}.id, count({b}.x) as n, case when {c} > {RANDOM.randrange(99)} then '{words(2)}' else null end from {a} "
        f"left join {b} on {a}.id = {b}.owner where {d} in (select y from {d} where z between 1 and 9) group by 1 order by n desc;\n"
    )


SCRIPT = "".join(query() for _ in range(22))


def sqlparse_format():
    return zlib.crc32(sqlparse.format(SCRIPT, reindent=True, keyword_case="upper").encode())


pyperf.Runner().bench_func("sqlparse_format", sqlparse_format)
print("check", sqlparse_format())
