# Where minipy is meant to differ from CPython: Ctrl-C in a query, dropped connections, and what a callback may not do.
import gc
import os
import shutil
import signal
import sqlite3
import tempfile
import threading
import time

import greenlet

timers = []
con = sqlite3.connect(":memory:")
con.executescript("create table t(a); insert into t values ('x'), ('y'), ('z')")


def attempt(label, action):
    try:
        print(label, "->", action())
    except (Exception, KeyboardInterrupt) as error:
        print(label, "->", type(error).__name__)


def signal_soon():
    # It is kept, as the interrupt would be lost if it came during a finaliser.
    timers.append(threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)))
    timers[-1].start()


def endless():
    signal_soon()
    con.execute("with recursive c(n) as (select 1 union all select n + 1 from c) select count(*) from c")


signal.signal(signal.SIGINT, signal.default_int_handler)
attempt("a long query", endless)
with tempfile.TemporaryDirectory() as folder:
    holder, waiter = [sqlite3.connect(os.path.join(folder, "data"), timeout=1000) for _ in range(2)]
    holder.execute("begin exclusive")
    attempt("a long wait", lambda: signal_soon() or waiter.execute("begin exclusive"))
    holder.close()
    waiter.executescript("pragma synchronous = off; create table t(a); insert into t values (1)")
    sqlite3.connect(os.path.join(folder, "data")).execute("delete from t")
    waiter.execute("insert into t values (2)")
    print("after a dropped transaction", waiter.execute("select * from t").fetchall())
    waiter.close()
    # Closing the last connection moves the log into the file.
    sqlite3.connect(os.path.join(folder, "data")).executescript("pragma journal_mode = wal; insert into t values (3)")
    copy = sqlite3.connect(shutil.copy(os.path.join(folder, "data"), os.path.join(folder, "copy")))
    print("after a dropped log", copy.execute("select * from t").fetchall())
    copy.close()

con.create_function("meddle", 0, lambda: attempt("from a function", action))
other = sqlite3.connect(":memory:")
for action in con.close, lambda: con.__init__(":memory:"), lambda: con.deserialize(b""), lambda: other.backup(con):
    con.execute("select meddle()")
con.set_authorizer(lambda *details: con.set_authorizer(None) or attempt("from an authorizer", lambda: con.execute("drop table t")) or 0)
print(con.execute("select count(*) from t").fetchall())
con.backup(other, progress=lambda *state: [attempt("in a backup", it) for it in (con.close, other.close, other.serialize)])
con.create_collation("faulty", lambda a, b: 1 / 0)
attempt("a collation", lambda: con.execute("select * from t order by a collate faulty"))

# A cursor that is found dead in the middle of a query is released after it.
cursors = [con.execute("select * from t")]
con.create_function("collect", 0, lambda: cursors.clear() or gc.collect() * 0)
print(con.execute("select collect()").fetchall())
con.execute("drop table t")

for cls in sqlite3.Connection, sqlite3.Cursor:
    blank = cls.__new__(cls)
    attempt("blank", lambda: blank.execute("select 1"))
    attempt("blank", blank.close)
attempt("short row", lambda: sqlite3.Row(con.execute("select 1 as a, 2 as b"), (1,))["b"])
con.execute("create table t(a)")
shared, totals = sqlite3.connect(":memory:", check_same_thread=False), []
shared.create_function("slowly", 1, lambda value: time.sleep(0.0001) or value)
work = lambda: totals.append(sum(shared.execute("select slowly(?)", (n,)).fetchone()[0] for n in range(30)))
threads = [threading.Thread(target=work) for _ in range(3)]
for step in threading.Thread.start, threading.Thread.join:
    list(map(step, threads))
print("functions on a shared connection", totals, shared.close())
con.create_function("yields", 0, lambda: main.switch() or 1)
main, greenlets = greenlet.getcurrent(), [greenlet.greenlet(lambda: con.execute("select yields() + yields()").fetchall()) for _ in "ab"]
print("greenlets that cross", [greenlets[at].switch() for at in (0, 1, 0, 0, 1, 1)])
attempt("closed by the rows", lambda: con.executemany("insert into t values (?)", ([con.close()] for _ in "ab")))
other.close()
