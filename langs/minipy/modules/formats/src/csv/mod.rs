//! The module `_csv`: its functions, and the registry of dialects.

mod dialect;
mod reader;
mod writer;

use minipy_core::containers::dict::Dict;
use minipy_core::containers::list::to_list;
use minipy_core::objects::error_class::ErrorClass;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::family;
use minipy_core::runtime::signature::Keywords;
use minipy_core::runtime::state::module_state;
use minipy_core::{constant, error, function};
use tracewright::{Args, Gc, Mut, Object, Str, Value, new};

use crate::catalogue;
pub(crate) use crate::csv::dialect::DIALECT;
use crate::csv::dialect::{Dialect, Quoting};
pub(crate) use crate::csv::reader::READER;
use crate::csv::reader::new_reader;
pub(crate) use crate::csv::writer::WRITER;
use crate::csv::writer::new_writer;

#[derive(Object)]
struct State {
    dialects: Gc<Dict>,
    /// The most characters that a reader takes as one field.
    field_limit: Mut<i64>,
}

fn state() -> Gc<State> {
    module_state(|| new!(State { dialects: Dict::new(), field_limit: 128 * 1024 }))
}

const ERROR: ErrorClass = ErrorClass { module: "_csv", name: "Error", base: Exc::Exception };

/// A `csv.Error`.
macro_rules! refuse {
    ($($format:tt)+) => { $crate::csv::ERROR.error(&format!($($format)+)) };
}
use refuse;

fn named_dialect(name: Value) -> PyResult {
    state().dialects.get(name)?.ok_or_else(|| refuse!("unknown dialect"))
}

/// The dialect from the arguments of a function after its first.
fn dialect_for(function: &str, args: Args, keywords: Keywords) -> PyResult<Gc<Dialect>> {
    if args.len() > 1 {
        return Err(error!(TypeError, "{function} expected at most 2 arguments, got {}", args.len() + 1));
    }
    Ok(Dialect::of(args, keywords)?.0)
}

fn register_dialect(name: Value, args: Args, keywords: Keywords) -> PyResult<()> {
    if !plain(name).is::<Str>() {
        return Err(type_error("dialect name must be a string"));
    }
    state().dialects.set(name, Value::object(dialect_for("register_dialect", args, keywords)?))
}

fn unregister_dialect(name: Value) -> PyResult<()> {
    state().dialects.remove(name)?.map(drop).ok_or_else(|| refuse!("unknown dialect"))
}

fn field_size_limit(limit: Option<Value>) -> PyResult<i64> {
    let old_limit = state().field_limit.get();
    if let Some(limit) = limit {
        if !matches!(limit.family(), family::INT | family::BIG_INT) {
            return Err(type_error("limit must be an integer"));
        }
        state().field_limit.set(index(limit)?);
    }
    Ok(old_limit)
}

pub(crate) const CSV: ModuleDef = ModuleDef {
    name: "_csv",
    members: &[
        constant!("__doc__", || "Reads and writes comma-separated values."),
        constant!("QUOTE_MINIMAL", || Quoting::Minimal as i64),
        constant!("QUOTE_ALL", || Quoting::All as i64),
        constant!("QUOTE_NONNUMERIC", || Quoting::NonNumeric as i64),
        constant!("QUOTE_NONE", || Quoting::None as i64),
        constant!("QUOTE_STRINGS", || Quoting::Strings as i64),
        constant!("QUOTE_NOTNULL", || Quoting::NotNull as i64),
        constant!("Dialect", || class_on_demand(catalogue::CSV_DIALECT)),
        constant!("Reader", || class_on_demand(catalogue::CSV_READER)),
        constant!("Writer", || class_on_demand(catalogue::CSV_WRITER)),
        constant!("Error", || ERROR.class()),
        constant!("_dialects", || state().dialects),
        function!("reader(iterable, /, *dialect, **fmtparams)", new_reader),
        function!("writer(fileobj, /, *dialect, **fmtparams)", new_writer),
        function!("register_dialect(name, /, *dialect, **fmtparams)", register_dialect),
        function!("unregister_dialect(name)", unregister_dialect),
        function!("get_dialect(name)", named_dialect),
        function!("list_dialects()", || to_list(Value::object(state().dialects))),
        function!("field_size_limit(new_limit=)", field_size_limit),
    ],
};
