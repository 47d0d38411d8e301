//! The base class of the decompressors that keep the input which they have not used yet.

use std::cell::RefCell;

use minipy_core::objects::layout::derive_from;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error};
use minipy_core::text::bytes::{bytes_of, new_bytes};
use minipy_core::{error, getter, method};
use tracewright::heap::External;
use tracewright::{Gc, Mut, Native, Object, Str, Value, new};

use super::pump::{NO_LIMIT, Step, Stop, exclusive, pump};
use crate::arguments::Data;
use crate::catalogue;

pub(super) trait Decoder {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> PyResult<Step>;

    /// About how much memory it owns by now.
    fn size(&self) -> usize;

    /// The kind of integrity check that the stream has, if the format has several.
    fn check(&self) -> i64 {
        0
    }
}

struct Running {
    decoder: Box<dyn Decoder>,
    /// The input from `start` on is still to be decoded.
    held: Vec<u8>,
    start: usize,
    memory: External,
}

#[derive(Object)]
#[object(family = catalogue::DECOMPRESSOR)]
pub(super) struct Decompressor {
    /// Freed at the end of the stream.
    running: Native<RefCell<Option<Running>>>,
    /// What `EOFError` says after that.
    end_message: Native<&'static str>,
    is_at_end: Mut<bool>,
    needs_input: Mut<bool>,
    unused_data: Mut<Value>,
    pub check: Mut<i64>,
}

impl Running {
    fn report_memory(&mut self) {
        self.memory.grow_to(self.decoder.size().saturating_add(self.held.capacity()));
    }

    fn hold(&mut self, data: &[u8]) -> PyResult<()> {
        // Moving the rest down only when half has been used keeps many small reads linear.
        if self.start >= self.held.len() / 2 {
            self.held.drain(..self.start);
            self.start = 0;
        }
        self.held.try_reserve(data.len()).map_err(|_| memory_error())?;
        self.held.extend_from_slice(data);
        Ok(())
    }

    fn unused(&self) -> &[u8] {
        &self.held[self.start..]
    }

    /// Decodes what is held and then `data`, and holds what is left.
    fn decode(&mut self, data: &[u8], limit: usize) -> PyResult<(Value, Stop)> {
        let is_holding = !self.unused().is_empty();
        if is_holding {
            self.hold(data)?;
        }
        let mut input = if is_holding { &self.held[self.start..] } else { data };
        let outcome = pump(&mut input, limit, |input, output| self.decoder.step(input, output));
        let left = if outcome.is_ok() { input.len() } else { 0 };
        if is_holding {
            self.start = self.held.len() - left;
        } else {
            self.hold(&data[data.len() - left..])?;
        }
        outcome
    }
}

/// An instance of the subclass of this family.
pub(super) fn new_decompressor(family: u8, decoder: Box<dyn Decoder>, end_message: &'static str) -> PyResult {
    let (class, check) = (class_on_demand(family)?, decoder.check());
    let mut running = Running { decoder, held: Vec::new(), start: 0, memory: External::default() };
    running.report_memory();
    let decompressor = new!(Decompressor {
        running: RefCell::new(Some(running)),
        end_message: end_message,
        is_at_end: false,
        needs_input: true,
        unused_data: new_bytes(b""),
        check: check,
    });
    Ok(derive_from(class, Value::object(decompressor)))
}

fn decompress(this: Gc<Decompressor>, Data(data): Data, max_length: Option<i64>) -> PyResult {
    let limit = max_length.and_then(|length| usize::try_from(length).ok()).unwrap_or(NO_LIMIT);
    let mut slot = exclusive(&*this, &this.running)?;
    let running = slot.as_mut().ok_or_else(|| error!(EOFError, "{}", *this.end_message))?;
    let outcome = running.decode(&data, limit);
    this.check.set(running.decoder.check());
    if matches!(outcome, Ok((_, Stop::End))) {
        this.unused_data.set(bytes_of(Str::try_new(running.unused())?));
        this.is_at_end.set(true);
        *slot = None;
    } else {
        running.report_memory();
    }
    this.needs_input.set(matches!(outcome, Ok((_, Stop::NeedsInput))));
    outcome.map(|(output, _)| output)
}

pub(crate) const DECOMPRESSOR: TypeDef = TypeDef::new(
    "decompressor",
    &[
        method!("decompress(data, max_length=)", decompress),
        getter!("eof", |this: Gc<Decompressor>| this.is_at_end.get()),
        getter!("needs_input", |this: Gc<Decompressor>| this.needs_input.get()),
        getter!("unused_data", |this: Gc<Decompressor>| this.unused_data.get()),
    ],
);
