//! Prepared statements, and a connection's store of them.

use minipy_core::containers::dict::move_to_end;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::values::{NONE, Tuple, new_tuple};
use minipy_sys_sqlite::{Database, Handle, Statement};
use tracewright::{Frozen, Gc, Mut, Object, Str, Value, Vector, new};

use crate::connection::Connection;
use crate::errors::{Attempt, Fault};
use crate::values::utf8;

/// The flags of `detect_types`.
const PARSE_DECLTYPES: i64 = 1;
const PARSE_COLNAMES: i64 = 2;
const SQL_LENGTH_LIMIT: i32 = 1;
const MOST_SPARES: usize = 64;

#[derive(Object)]
pub(crate) struct Parameter {
    /// `?`, `:`, `@` or `$`.
    pub prefix: u8,
    pub name: Option<Gc<Str>>,
}

#[derive(Object)]
pub(crate) struct Query {
    handle: u64,
    pub parameters: Gc<Frozen<Gc<Parameter>>>,
    pub has_names: bool,
    /// It is an `INSERT`, `UPDATE`, `DELETE` or `REPLACE`.
    pub changes_rows: bool,
    pub is_read_only: bool,
    /// It only reads or changes rows, which no other reading on its connection can hinder.
    pub is_ordinary: bool,
    columns: Mut<Option<Gc<Columns>>>,
    /// A cursor has it.
    is_taken: Mut<bool>,
    is_stored: Mut<bool>,
    /// It has been used since it was last considered for removal from the store.
    is_recent: Mut<bool>,
    /// The stored query that was taken when this one was made from the same text.
    original: Mut<Option<Gc<Query>>>,
    /// Those that have this one as their original, and that no cursor has.
    spares: Gc<Vector<Gc<Query>>>,
}

#[derive(Object)]
pub(crate) struct Columns {
    revision: i64,
    /// The cursor's attribute of that name.
    pub description: Value,
    /// For each column, the names under which to look for its converter.
    pub type_names: Gc<Frozen<Tuple>>,
}

/// The text from its first word on.
fn skip_blanks(mut sql: &[u8]) -> &[u8] {
    loop {
        sql = sql.trim_ascii_start();
        let end: &[u8] = match sql {
            [b'-', b'-', ..] => b"\n",
            [b'/', b'*', ..] => b"*/",
            _ => return sql,
        };
        let length = sql[2..].windows(end.len()).position(|window| window == end);
        sql = length.map_or(&[], |length| &sql[2 + length + end.len()..]);
    }
}

fn starts_with_any(sql: &[u8], words: &[&str]) -> bool {
    let sql = skip_blanks(sql);
    let starts_with =
        |word: &str| sql.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
    words.iter().copied().any(starts_with)
}

fn lossy(bytes: &[u8]) -> Value {
    Value::object(Str::new(String::from_utf8_lossy(bytes).as_bytes()))
}

pub(crate) fn check_length(database: &Database, sql: &[u8]) -> Attempt<()> {
    match database.limit(SQL_LENGTH_LIMIT, -1)? {
        Some(most) if sql.len() > most as usize => {
            Err(Fault::Refusal("DataError", "query string is too large".into()))
        }
        _ => Ok(()),
    }
}

impl Query {
    fn prepare(database: &Database, sql: &[u8]) -> Attempt<Gc<Query>> {
        check_length(database, sql)?;
        if sql.contains(&0) {
            return Err(Fault::Refusal("ProgrammingError", "the query contains a null character".into()));
        }
        let (handle, rest) = database.prepare(sql)?;
        if !skip_blanks(rest).is_empty() {
            database.release(handle)?;
            return Err(Fault::Refusal(
                "ProgrammingError",
                "You can only execute one statement at a time.".into(),
            ));
        }
        let statement = database.statement(handle)?;
        let parameter = |name: Option<&[u8]>| match name {
            Some([prefix, name @ ..]) => {
                new!(Parameter { prefix: *prefix, name: Some(Str::new(name).interned()) })
            }
            _ => new!(Parameter { prefix: b'?', name: None }),
        };
        let parameters: Gc<Frozen<Gc<Parameter>>> = statement.parameters().map(parameter).collect();
        let changes_rows = starts_with_any(sql, &["insert", "update", "delete", "replace"]);
        Ok(new!(Query {
            handle: handle.0,
            parameters,
            has_names: parameters.iter().any(|parameter| parameter.prefix != b'?'),
            changes_rows,
            is_ordinary: changes_rows || starts_with_any(sql, &["select", "with", "values"]),
            is_read_only: statement.is_read_only(),
            columns: None,
            is_taken: true,
            is_stored: false,
            is_recent: false,
            original: None,
            spares: Vector::new(),
        }))
    }

    #[inline]
    pub fn handle(&self) -> Handle {
        Handle(self.handle)
    }

    /// They are known only after a step, which may have prepared the statement again.
    #[inline]
    pub fn columns(&self, statement: &mut Statement, detects: i64) -> Gc<Columns> {
        let known = self.columns.get().filter(|columns| columns.revision == statement.revision());
        let columns = known.unwrap_or_else(|| Columns::of(statement, detects));
        self.columns.set(Some(columns));
        columns
    }
}

impl Columns {
    fn of(statement: &mut Statement, detects: i64) -> Gc<Columns> {
        let (description, type_names) = (Vector::new(), Vector::new());
        for position in 0..statement.column_count() {
            let (mut heading, mut names) = (statement.column_name(position), Vec::new());
            // The heading `total [money]` names a column and its type.
            if detects & PARSE_COLNAMES != 0
                && let Some(open) = heading.iter().position(|&byte| byte == b'[')
            {
                let inside =
                    heading[open..].iter().position(|&byte| byte == b']').map(|end| &heading[open..][..end]);
                names
                    .extend(inside.and_then(|it| it.rsplit(|&byte| byte == b'[').next()).map(<[u8]>::to_vec));
                heading = heading[..open].strip_suffix(b" ").unwrap_or(&heading[..open]);
            }
            description.push(new_tuple(&[lossy(heading), NONE, NONE, NONE, NONE, NONE, NONE]));
            if detects & PARSE_DECLTYPES != 0 {
                let declared = statement.column_type(position);
                names.extend(
                    declared.and_then(|it| it.split(|byte| b" (".contains(byte)).next()).map(<[u8]>::to_vec),
                );
            }
            let upper = |name: &Vec<u8>| lossy(String::from_utf8_lossy(name).to_uppercase().as_bytes());
            type_names.push(names.iter().map(upper).collect::<Tuple>());
        }
        let description = if description.is_empty() { NONE } else { Value::object(description.to_frozen()) };
        new!(Columns { revision: statement.revision(), description, type_names: type_names.to_frozen() })
    }
}

impl Connection {
    /// A query that no other cursor has, until it is [given back](Self::give_back).
    #[inline]
    pub fn take_query(&self, sql: Gc<Str>) -> PyResult<Gc<Query>> {
        match self.queries.get(Value::object(sql))?.and_then(Value::downcast::<Query>) {
            Some(query) if !query.is_taken.get() => {
                query.is_taken.set(true);
                query.is_recent.set(true);
                Ok(query)
            }
            Some(original) => {
                let query = original.spares.pop().map_or_else(|| self.new_query(sql), Ok)?;
                original.is_recent.set(true);
                query.original.set(Some(original));
                Ok(query)
            }
            None => self.new_query(sql),
        }
    }

    fn new_query(&self, sql: Gc<Str>) -> PyResult<Gc<Query>> {
        let (text, key) = (utf8(sql)?, Value::object(sql));
        self.persist(|database| {
            let query = Query::prepare(database, text.as_bytes())?;
            if self.capacity.get() > 0 && !self.queries.has(key)? {
                self.make_room(database)?;
                self.queries.set(key, Value::object(query))?;
                query.is_stored.set(true);
            }
            Ok(query)
        })
    }

    /// Removes the oldest query that has not been used lately, if the store is full.
    fn make_room(&self, database: &Database) -> Attempt<()> {
        while self.queries.len() >= self.capacity.get()
            && let Some((_, sql, oldest)) = self.queries.entry_from(0)
        {
            let oldest = oldest.downcast::<Query>().expect("the store holds queries");
            if oldest.is_recent.get() {
                oldest.is_recent.set(false);
                move_to_end(self.queries, sql, true)?;
                continue;
            }
            self.queries.remove(sql)?;
            oldest.is_stored.set(false);
            while let Some(spare) = oldest.spares.pop() {
                database.release(spare.handle())?;
            }
            if !oldest.is_taken.get() {
                database.release(oldest.handle())?;
            }
        }
        Ok(())
    }

    /// Ends a cursor's use of a query. Unless it `is_reset`, it may have stopped at a row.
    #[inline]
    pub fn give_back(&self, query: Gc<Query>, is_reset: bool) -> PyResult<()> {
        let mut outcome = Ok(());
        if !is_reset {
            outcome = self.in_turn(|database| match database.holds(query.handle()) {
                true => Ok(database.statement(query.handle())?.reset()?),
                false => Ok(()),
            });
        }
        let has_room = |original: Gc<Query>| original.is_stored.get() && original.spares.len() < MOST_SPARES;
        if !query.is_stored.get() && !query.original.get().is_some_and(has_room) {
            return outcome.and(self.in_turn(|database| Ok(database.release(query.handle())?)));
        }
        match query.original.get().filter(|_| !query.is_stored.get()) {
            Some(original) => original.spares.push(query),
            None => query.is_taken.set(false),
        }
        outcome
    }
}
