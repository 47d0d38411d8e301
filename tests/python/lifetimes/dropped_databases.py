# A cursor or a blob that is dropped must not be seen to hold its locks.
import gc
import os
import shutil
import sqlite3
import tempfile

folder = tempfile.mkdtemp()


def connect(name, timeout=0, **options):
    con = sqlite3.connect(os.path.join(folder, name), timeout=timeout, **options)
    con.execute("pragma synchronous = off")
    return con


def fill(con, mode="delete"):
    con.executescript(f"pragma journal_mode = {mode}; create table t(a); insert into t values (x'00'), (2), (3), (4)")


def count(con):
    return con.execute("select count(*) from t").fetchall()[0][0]


def drop_new(con):
    con.execute("select * from t").fetchone()


def drop_old(con):
    cursor = con.execute("select * from t")
    for _ in range(15):
        con.execute("pragma user_version").fetchall()
    gc.collect()
    cursor.fetchone()


def drop_many(con):
    for _ in range(300):
        con.execute("select * from t").fetchone()


def drop_blob(con):
    con.blobopen("t", "a", 1, readonly=True).read()


for drop in drop_new, drop_old, drop_many, drop_blob:
    print(drop.__name__)
    for con in sqlite3.connect(":memory:"), connect("own"):
        fill(con)
        for sql in "vacuum", "drop table t":
            drop(con)
            con.execute(sql)
        con.close()
    for mode, timeout in ("delete", 0), ("delete", 60), ("wal", 0):
        con, other = connect(mode), connect(mode, timeout, isolation_level=None)
        fill(con, mode)
        drop(con)
        other.execute("insert into t values (5)")
        print(mode, count(con))
        drop(con)
        con.create_function("abs", 1, abs)
        con.execute("drop table t")
        con.close()
        other.close()

# One that is still held does stand in the way.
con, other = connect("held"), connect("held", isolation_level=None)
fill(con)
cursor = con.execute("select * from t")
for actor, sql in (con, "drop table t"), (other, "delete from t"):
    try:
        actor.execute(sql)
    except sqlite3.OperationalError as error:
        print(error)
print(len(cursor.fetchall()))

con.execute("insert into t values (5), (6) returning a").fetchone()
con.commit()
print(count(other))
con.execute("pragma journal_mode = wal")
other.execute("insert into t values (8), (9) returning a")
print(count(con))
con.close()
other.close()

shared = "file:shared?mode=memory&cache=shared"
con, other = sqlite3.connect(shared, uri=True), sqlite3.connect(shared, uri=True)
fill(con)
drop_new(con)
other.execute("delete from t")
other.commit()
print(count(con))
shutil.rmtree(folder)
