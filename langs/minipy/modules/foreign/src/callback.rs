//! Python functions that C can call.

use minipy_core::error;
use minipy_core::objects::finalising::report_unraisable;
use minipy_core::protocol::calls::{call, call1, call2, call3};
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::values::{NONE, Tuple, new_str};
use minipy_sys::PERMIT;
use tracewright::foreign::{Manner, Signature};
use tracewright::{Args, Frozen, Gc, Object, Value, Vector, new};

use crate::data::Data;
use crate::layout::Layout;
use crate::plan::optional_layout;

#[derive(Object)]
struct Answerer {
    function: Value,
    layouts: Gc<Frozen<Gc<Layout>>>,
    /// For each argument, what makes the guest's value of it, or None.
    readers: Tuple,
    result: Option<Gc<Layout>>,
    /// Makes a number of what the function returns. For a result that is no scalar, it also takes its place, and fills that.
    writer: Value,
}

impl Answerer {
    fn call(&self, raw: Args) -> PyResult {
        let arguments = Vector::new();
        for ((layout, reader), raw) in self.layouts.iter().zip(self.readers.iter()).zip(raw.iter()) {
            let value = layout.for_guest(raw);
            arguments.push(if reader == NONE { value } else { call1(reader, value)? });
        }
        call(self.function, arguments.to_frozen().as_slice())
    }

    fn convert(&self, output: Value, raw: Args) -> PyResult {
        match self.result {
            None => Ok(Value::EMPTY),
            Some(layout) if !layout.is_scalar => call2(self.writer, output, raw.get(self.layouts.len())),
            Some(layout) if self.writer == NONE => layout.for_c(output),
            Some(layout) => layout.for_c(call1(self.writer, output)?),
        }
    }
}

/// C cannot take an exception, so one is reported, and C gets zero.
fn answer(state: Value, raw: Args) -> Value {
    let answerer = state.downcast::<Answerer>().expect("a callback's state is its answerer");
    let (error, stage) = match answerer.call(raw).map(|output| answerer.convert(output, raw)) {
        Ok(Ok(result)) => return result,
        Ok(Err(error)) => (error, "converting result of"),
        Err(error) => (error, "calling"),
    };
    let reported = library("_c_functions", "report_from_callback")
        .and_then(|report| call3(report, Value::object(error), new_str(stage), answerer.function));
    if let Err(error) = reported {
        report_unraisable(error, answerer.function);
    }
    Value::EMPTY
}

/// Points `pointer` to a new C function, which lasts as long as it does.
pub(crate) fn attach_callback(
    pointer: Gc<Data>,
    function: Value,
    layouts: Tuple,
    readers: Tuple,
    result: Value,
    writer: Value,
    keeps_errno: bool,
) -> PyResult<()> {
    if layouts.len() != readers.len() {
        return Err(type_error("each argument needs a layout and a reader"));
    }
    let layouts: Gc<Frozen<Gc<Layout>>> =
        Frozen::from_slice(&layouts.iter().map(from_argument).collect::<PyResult<Vec<_>>>()?);
    let result = optional_layout(result)?;
    let manner = Manner { keeps_errno, ..Manner::default() };
    let signature = Signature::new(
        &layouts.iter().map(|layout| layout.described()).collect::<Vec<_>>(),
        result.map(|layout| layout.described()),
        manner,
    )
    .map_err(|fault| error!(RuntimeError, "{fault}"))?;
    let state = Value::object(new!(Answerer { function, layouts, readers, result, writer }));
    pointer.adopt(PERMIT.callback(signature, answer, state)?);
    Ok(())
}
