import gc
import sqlite3
import sys

sys.unraisablehook = lambda details: print("reported", details.exc_type.__name__)
con = sqlite3.connect(":memory:")
con.execute("create table t(n, word)")
con.executemany("insert into t values (?, ?)", [(n, "abcdé"[n % 5] * (n % 3 + 1)) for n in range(500)])


def attempt(sql):
    try:
        print(sql, "->", con.execute(sql).fetchall())
    except sqlite3.Error as error:
        print(sql, "->", type(error).__name__, error)
    except MemoryError:
        print(sql, "-> MemoryError")


def fail(name):
    raise getattr(__builtins__, name)


con.create_function("twice", 1, lambda value: value * 2, deterministic=True)
con.create_function("kinds", -1, lambda *values: " ".join(type(it).__name__ for it in values))
con.create_function("fail", 1, fail)
con.create_function("evaluate", 1, eval)
con.create_function("inner", 1, lambda n: con.execute("select count(*) from t where n < ?", (n,)).fetchone()[0])
attempt("select sum(twice(n)), max(twice(word)), twice(x'01') from t")
attempt("select kinds(), kinds(1, 1.5, '', x'', null)")
attempt("select sum(\"inner\"(n)) from t where n < 20")
attempt("create index doubled on t(twice(n))")
attempt("create index kinded on t(kinds(n))")
for argument in "fail('KeyError')", "fail('MemoryError')", "fail('OverflowError')", "evaluate('[]')", "evaluate('2**70')":
    attempt(f"select {argument}")
sqlite3.enable_callback_tracebacks(True)
attempt("select fail('KeyError')")
sqlite3.enable_callback_tracebacks(False)


class Total:
    def __init__(self):
        self.total = 0

    def step(self, value):
        self.total += value

    def inverse(self, value):
        self.total -= value

    def value(self):
        return self.total

    finalize = value


con.create_aggregate("total_of", 1, Total)
con.create_aggregate("hollow", 1, object)
con.create_window_function("moving", 1, Total)
attempt("select total_of(n) from t group by n % 3")
attempt("select total_of(n) from t where 0")
attempt("select total_of(word) from t")
attempt("select hollow(n) from t")
attempt("select moving(n) over (order by n rows 1 preceding) from t limit 4")
con.create_window_function("moving", 1, None)
attempt("select moving(n) over () from t")

con.create_collation("by_length", lambda a, b: (len(a) - len(b)) * 2**80 or (a < b) - (a > b))
attempt("select distinct word from t order by word collate by_length limit 6")
con.create_collation("by_length", None)
attempt("select word from t order by word collate by_length")


def authorize(action, table, column, database, trigger):
    if action == sqlite3.SQLITE_READ and column == "word":
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_DELETE else sqlite3.SQLITE_OK


con.set_authorizer(authorize)
attempt("select * from t limit 1")
attempt("delete from t")
con.set_authorizer(None)
attempt("select * from t limit 1")

calls = []
con.set_progress_handler(lambda: calls.append(1) or len(calls) > 300, 10)
attempt("select count(*) from t, t as u")
con.set_progress_handler(None, 0)
con.set_trace_callback(print)
con.execute("select ?, ?", ("it's", b"\1"))
con.set_trace_callback(None)

# The connection alone keeps its callbacks alive.
con.create_function("kept", 0, (lambda items: lambda: len(items))([1, 2]))
gc.collect()
attempt("select kept()")
cursor = con.cursor()
con.create_function("again", 0, lambda: cursor.execute("select 1"))
try:
    cursor.execute("select again()")
except sqlite3.OperationalError as error:
    print(error)
con.close()
