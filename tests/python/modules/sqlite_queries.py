import collections
import decimal
import os
import sqlite3
import tempfile


def attempt(label, action):
    try:
        print(label, "->", action())
    except sqlite3.Error as error:
        print(label, "->", type(error).__name__, error, getattr(error, "sqlite_errorname", None))
    except Exception as error:
        print(label, "->", type(error).__name__)


def one(sql, *parameters):
    return con.execute(sql, *parameters).fetchone()


con = sqlite3.connect(":memory:")
con.execute("create table t(id integer primary key, name text unique, score real not null default 0, data blob)")
cursor = con.executemany("insert into t(name, score) values (?, ?)", ((f"n{i}", i / 2) for i in range(600)))
print(cursor.rowcount, cursor.lastrowid, cursor.description, con.in_transaction, con.total_changes)
print(sum(one("select score from t where id = ?", [i])[0] for i in range(1, 400)))
cursor.execute("select id, name as label from t where id < 6")
print([it[0] for it in cursor.description], cursor.fetchone(), cursor.fetchmany(2), cursor.fetchall(), cursor.fetchone())
cursor.execute("update t set score = 1 where id < 4 returning id")
print(cursor.rowcount, cursor.fetchall(), cursor.rowcount)
print(con.execute("/* a */ -- b\n Insert into t(name) values ('new'); -- c").lastrowid, con.execute("").fetchall())
print(len(one("select " + ", ".join("?" * 40), range(40))), one("select sqrt(16), json_extract('[7]', '$[0]')"))
print(one("pragma foreign_keys"), one("pragma busy_timeout"), sqlite3.complete_statement("select 1;"))

Text = type("Text", (str,), {})
for value in None, True, -(2**63), 2**63, 1e300, float("nan"), "", "é\0한", "\ud800", Text("t"), b"", bytearray(b"a"), memoryview(b"b"), []:
    attempt(type(value).__name__, lambda: one("select ?, typeof(?)", (value, value)))
for parameters in {"a": 1, "b": 2}, {"a": 1}, collections.defaultdict(int), (1, 2), (1,), 5:
    attempt("named", lambda: one("select :a, $b", parameters))
for sql in "selec", "select 1; select 2", "select '\0'", "select ?", "insert into t(name) values ('n1')", "insert into t(id) values ('x')":
    attempt(repr(sql), lambda: one(sql))
attempt("many", lambda: con.executemany("select ?", [(1,)]))
try:
    one("select cast(x'ff' as text)")
except sqlite3.OperationalError as error:
    print(str(error)[:32])
for con.text_factory in bytes, lambda data: data.decode("latin-1"), str:
    print(one("select 'é', x'41'"))

con.row_factory = sqlite3.Row
row = one("select id, name from t")
print(row["NAME"], row[-1], row[:1], dict(row), len(row), row == one("select id, name from t"), row == (1, "n0"))
print(sum(row[0] + row["id"] for row in con.execute("select id from t")))
for key in "other", 2, 1.0:
    attempt("key", lambda: row[key])
con.row_factory = lambda cursor, values: (cursor.description[0][0], *values)
print(one("select 1 as x"))
con.row_factory = None

# A stored statement follows a change of the schema, and more statements than are stored may be open at once.
con.execute("create table s(a)")
for _ in range(2):
    print([it[0] for it in con.execute("select * from s").description])
    con.execute(f"alter table s add column b{_}")
cursors = [con.execute(f"select id + {i % 150} from t") for i in range(400)]
print(sum(cursor.fetchone()[0] + cursor.fetchone()[0] for cursor in cursors))
con.close()
for action in con.commit, con.cursor, cursors[0].fetchone, cursors[1].close, con.close:
    attempt("closed", action)


class Point:
    def __conform__(self, protocol):
        return "1;2" if protocol is sqlite3.PrepareProtocol else None


sqlite3.register_adapter(decimal.Decimal, str)
sqlite3.register_converter("money", lambda data: decimal.Decimal(data.decode()))
sqlite3.register_converter("Pair", lambda data: data.split(b";"))
con = sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES | sqlite3.PARSE_COLNAMES)
con.execute("create table t(a money(10), b)")
con.executemany("insert into t values (?, ?)", [(decimal.Decimal("1.5"), Point()), (None, "")])
cursor = con.execute('select a, b as "place [pair]", b as "c [unknown]" from t')
print([it[0] for it in cursor.description], cursor.fetchall())
con.close()

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "data")
    other = sqlite3.connect(path, timeout=0)
    other.executescript("pragma synchronous = off; create table t(a unique); -- done")
    for options in {}, {"isolation_level": None}, {"isolation_level": "immediate"}, {"autocommit": True}, {"autocommit": False}:
        con, log = sqlite3.connect(path, **options), []
        if "autocommit" not in options:
            con.execute("pragma synchronous = off")
        con.set_trace_callback(lambda sql: log.append(sql.split()[0]))
        with con:
            con.execute("delete from t")
        try:
            with con:
                con.executemany("insert into t values (?)", [(1,), (1,)])
        except sqlite3.IntegrityError:
            con.execute("insert into t values (2)")
        print(options, con.isolation_level, con.in_transaction, end=" ")
        con.close()
        print(other.execute("select * from t").fetchall(), log)
    con = sqlite3.connect(f"file:{path}?mode=ro", uri=True)
    attempt("read-only", lambda: one("delete from t"))
    con.close()
    other.close()
    attempt("no folder", lambda: sqlite3.connect(os.path.join(folder, "none", "data")))
for options in {"isolation_level": "never"}, {"autocommit": 1}, {"timeout": "1"}:
    attempt("option", lambda: sqlite3.connect(":memory:", **options))

con, copy = sqlite3.connect(":memory:"), sqlite3.connect(":memory:")
con.executescript("create table t(data); insert into t values (zeroblob(10)), (zeroblob(20000))")
with con.blobopen("t", "data", 1) as blob:
    blob.write(b"abc")
    blob[-1], blob[4:9:2] = 122, b"123"
    blob.seek(-3, os.SEEK_END)
    print(len(blob), blob.read(), blob.tell(), blob[0], blob[::2])
    attempt("too long", lambda: blob.write(b"x"))
attempt("closed", blob.read)
con.backup(copy, pages=3, progress=lambda *state: print("copied", state))
copy.execute("delete from t where rowid = 2")
copy.commit()
con.deserialize(copy.serialize())
print(list(con.iterdump()))
con.deserialize(b"rubbish" * 100)
attempt("rubbish", lambda: one("select * from t"))
copy.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, 5)
attempt("limit", lambda: copy.execute("select 1"))
copy.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_FKEY)
print(copy.getconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_FKEY), sqlite3.SQLITE_CONSTRAINT_UNIQUE, sqlite3.SQLITE_RECURSIVE)
try:
    copy.load_extension("none")
except sqlite3.OperationalError as error:
    print(error)
con.close()
copy.close()
