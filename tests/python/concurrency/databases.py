import os
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

ENDLESS = "with recursive c(n) as (select started() union all select n + 1 from c) select count(*) from c"
pool = ThreadPoolExecutor(4)

con = sqlite3.connect(":memory:")
print(type(pool.submit(con.execute, "select 1").exception()).__name__)

# Another thread runs during a query, and can stop it.
started = threading.Event()
con.create_function("started", 0, lambda: started.set() or 1)
pool.submit(lambda: started.wait() and con.interrupt())
try:
    con.execute(ENDLESS)
except sqlite3.OperationalError as error:
    print(error, error.sqlite_errorname)
con.close()

con = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
con.execute("create table t(a)")


def share(number):
    for n in range(100):
        con.execute(f"insert into t values ({n}) -- {number}")
    return con.execute(f"select count(*) >= 100 from t -- {number}").fetchone()


print(list(pool.map(share, range(4))), con.execute("select count(*), sum(a) from t").fetchone())
con.close()

with tempfile.TemporaryDirectory() as folder:

    def connect():
        con = sqlite3.connect(os.path.join(folder, "data"), timeout=60, isolation_level="IMMEDIATE")
        con.execute("pragma synchronous = off")
        return con

    def add(rounds, about_to_wait=lambda: None):
        con = connect()
        con.set_trace_callback(lambda sql: about_to_wait())
        for _ in range(rounds):
            with con:
                con.execute("update t set a = a + 1")
        con.close()

    con = connect()
    con.execute("create table t(a)")
    con.execute("insert into t values (0)")
    # This thread runs, and commits, while another waits for its lock.
    started.clear()
    waiter = pool.submit(add, 1, started.set)
    started.wait()
    con.commit()
    waiter.result()
    list(pool.map(add, [10] * 4))
    print(con.execute("select a from t").fetchall())
    con.close()
