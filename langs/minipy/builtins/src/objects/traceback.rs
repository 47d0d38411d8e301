//! What Python sees of a traceback.

use minipy_core::objects::frame::FrameView;
use minipy_core::objects::traceback::{Claim, Traceback};
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, type_error_about, value_error};
use minipy_core::runtime::values::{NONE, or_none, string_list};
use minipy_core::{constructor, getter, method};
use tracewright::{Gc, Value, new};

fn optional_entry(value: Value) -> PyResult<Option<Gc<Traceback>>> {
    if value != NONE && !value.is::<Traceback>() {
        return Err(type_error_about("expected traceback object or None, got '{}'", value));
    }
    Ok(value.downcast())
}

fn set_next(entry: Gc<Traceback>, next: Value) -> PyResult<()> {
    let next = optional_entry(next)?;
    if std::iter::successors(next, |later| later.next.get()).any(|later| later == entry) {
        return Err(value_error("traceback loop detected"));
    }
    entry.next.set(next);
    Ok(())
}

fn construct_entry(next: Value, frame: Gc<FrameView>, offset: i64, line: i64) -> PyResult<Gc<Traceback>> {
    let pc = frame.code.watch().instruction_at(offset.try_into().unwrap_or(0));
    let claim = Some(new!(Claim { offset: offset, line: line }));
    Ok(new!(Traceback { next: optional_entry(next)?, frame: frame, pc: pc, claim: claim }))
}

type T = Gc<Traceback>;

pub(crate) const TRACEBACK: TypeDef = TypeDef::new(
    "traceback",
    &[
        constructor!("traceback(tb_next, tb_frame, tb_lasti, tb_lineno)", construct_entry),
        method!("__dir__()", |_: T| string_list(["tb_frame", "tb_next", "tb_lasti", "tb_lineno"])),
        getter!("tb_next", |t: T| or_none(t.next.get()), set_next),
        getter!("tb_lineno", |t: T| t.claim.map_or(t.position().line.into(), |claim| claim.line)),
        getter!("tb_lasti", |t: T| {
            t.claim.map_or_else(
                || t.frame.code.watch().marks.get(t.pc as usize).offset.into(),
                |claim| claim.offset,
            )
        }),
        getter!("tb_frame", |t: T| t.frame),
    ],
);
