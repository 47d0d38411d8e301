//! The base class of the compressors of `bz2` and `lzma`, which take data until they are flushed once.

use std::cell::RefCell;

use minipy_core::method;
use minipy_core::objects::layout::derive_from;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use tracewright::heap::External;
use tracewright::{Gc, Native, Object, Value, new};

use super::pump::{Step, exclusive, pump_all, stride};
use crate::arguments::Data;
use crate::catalogue;

pub(super) trait Encoder {
    /// There is no input once it is finishing.
    fn step(&mut self, input: &[u8], output: &mut [u8], is_finishing: bool) -> PyResult<Step>;
}

type Running = (Box<dyn Encoder>, External);

#[derive(Object)]
#[object(family = catalogue::COMPRESSOR)]
struct Compressor {
    /// Freed by `flush`.
    encoder: Native<RefCell<Option<Running>>>,
}

/// An instance of the subclass of this family. `size` is about how much memory the encoder owns.
pub(super) fn new_compressor(family: u8, encoder: Box<dyn Encoder>, size: usize) -> PyResult {
    let class = class_on_demand(family)?;
    Ok(derive_from(
        class,
        Value::object(new!(Compressor { encoder: RefCell::new(Some((encoder, External::new(size)))) })),
    ))
}

fn compress(this: Gc<Compressor>, Data(data): Data) -> PyResult {
    let mut encoder = exclusive(&*this, &this.encoder)?;
    let (encoder, _) = encoder.as_mut().ok_or_else(|| value_error("Compressor has been flushed"))?;
    pump_all(&data, |input, output| encoder.step(stride(input), output, false))
}

fn flush(this: Gc<Compressor>) -> PyResult {
    let (mut encoder, _) =
        exclusive(&*this, &this.encoder)?.take().ok_or_else(|| value_error("Repeated call to flush()"))?;
    pump_all(&[], |input, output| encoder.step(input, output, true))
}

pub(crate) const COMPRESSOR: TypeDef =
    TypeDef::new("compressor", &[method!("compress(data, /)", compress), method!("flush()", flush)]);
