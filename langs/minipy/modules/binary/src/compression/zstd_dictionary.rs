//! `ZstdDict`, and the training of dictionaries.

use std::cell::RefCell;
use std::sync::Arc;

use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::index;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error, value_error};
use minipy_core::runtime::values::{Tuple, pair};
use minipy_core::text::bytes::{Bytes, bytes_of};
use minipy_core::{constructor, getter, method};
use minipy_sys::compression::zstd::finalize_dictionary;
use tracewright::{Frozen, Gc, Native, Object, Str, Value, heap, new};
use zstd_safe::{CCtx, CDict, SafeResult};

use super::zstd::{ERROR, failure};
use crate::arguments::{Data, c_int, given, with_room};
use crate::catalogue;

/// How a context is to use a dictionary. A program passes one of these numbers in a pair with it.
const DIGESTED: i64 = 0;
const UNDIGESTED: i64 = 1;
pub(super) const PREFIX: i64 = 2;

#[derive(Object)]
#[object(family = catalogue::ZSTD_DICTIONARY)]
pub(super) struct Dictionary {
    /// A context that uses it as a prefix shares it.
    pub content: Native<Arc<Vec<u8>>>,
    id: i64,
    /// Its digested forms, by level of compression.
    digests: Native<RefCell<Vec<(i32, CDict<'static>)>>>,
}

impl Dictionary {
    /// The dictionary and its use, from the argument `zstd_dict`.
    pub fn of_argument(value: Value) -> PyResult<Option<(Gc<Dictionary>, i64)>> {
        let Some(value) = given(value) else { return Ok(None) };
        if let Some(dictionary) = value.downcast() {
            return Ok(Some((dictionary, UNDIGESTED)));
        }
        if let Some(parts) = plain(value).downcast::<Frozen<Value>>()
            && let &[dictionary, usage] = parts.as_slice()
            && let (Some(dictionary), Some(usage @ DIGESTED..=PREFIX)) =
                (dictionary.downcast(), usage.as_int())
        {
            return Ok(Some((dictionary, usage)));
        }
        Err(type_error("zstd_dict argument should be a ZstdDict object."))
    }

    fn digest(&self, level: i32) -> Option<CDict<'static>> {
        let mut digests = self.digests.borrow_mut();
        if let Some((_, digest)) = digests.iter().find(|row| row.0 == level) {
            return Some(digest.clone());
        }
        let digest = CDict::try_create(&self.content.lend(), level)?;
        heap::note_external(digest.sizeof());
        digests.push((level, digest.clone()));
        Some(digest)
    }

    pub fn load_into(&self, context: &mut CCtx<'static>, usage: i64, level: i32) -> PyResult<()> {
        let content = self.content.lend();
        let outcome = match usage {
            DIGESTED => context.set_cdict(self.digest(level).ok_or_else(|| {
                ERROR.error("Failed to create a ZSTD_CDict instance from Zstandard dictionary content.")
            })?),
            PREFIX => context.set_prefix(Arc::clone(&content)),
            _ => context.load_dictionary(&content),
        };
        outcome.map(drop).map_err(|code| failure("load Zstandard dictionary or prefix for compression", code))
    }
}

fn new_dictionary(Data(data): Data, is_raw: bool) -> PyResult<Gc<Dictionary>> {
    if data.len() < 8 {
        return Err(value_error("Zstandard dictionary content too short (must have at least eight bytes)"));
    }
    let id = zstd_safe::get_dict_id_from_dict(&data).map_or(0, |id| id.get().into());
    if id == 0 && !is_raw {
        return Err(value_error("invalid Zstandard dictionary"));
    }
    let mut content = with_room(data.len())?;
    content.extend_from_slice(&data);
    heap::note_external(content.len());
    Ok(new!(Dictionary { content: Arc::new(content), id: id, digests: RefCell::default() }))
}

/// Checks the arguments, and lets `fill` write a dictionary, given the sizes of the samples.
fn build(
    samples: Gc<Bytes>,
    sizes: Tuple,
    size: i64,
    activity: &str,
    fill: impl FnOnce(&mut [u8], &[usize]) -> SafeResult,
) -> PyResult {
    if size <= 0 {
        return Err(value_error("dict_size argument should be positive number."));
    }
    let mismatch = || value_error("The samples size tuple doesn't match the concatenation's size.");
    let (mut lengths, mut left) = (Vec::new(), samples.data.len());
    lengths.try_reserve_exact(sizes.len()).map_err(|_| memory_error())?;
    for length in sizes.iter() {
        let length = usize::try_from(index(length)?).map_err(|_| mismatch())?;
        left = left.checked_sub(length).ok_or_else(mismatch)?;
        lengths.push(length);
    }
    if left > 0 || u32::try_from(lengths.len()).is_err() {
        return Err(mismatch());
    }
    let mut outcome = Ok(0);
    let room = Str::try_build(size as usize, |target| outcome = fill(target, &lengths))?;
    let length = outcome.map_err(|code| failure(activity, code))?;
    Ok(bytes_of(Str::try_new(&room.as_bytes()[..length])?))
}

pub(super) fn train(samples: Gc<Bytes>, sizes: Tuple, size: i64) -> PyResult {
    build(samples, sizes, size, "train the Zstandard dictionary", |target, sizes| {
        zstd_safe::train_from_buffer(target, samples.data.as_bytes(), sizes)
    })
}

pub(super) fn finalize(
    content: Gc<Bytes>,
    samples: Gc<Bytes>,
    sizes: Tuple,
    size: i64,
    level: Value,
) -> PyResult {
    let level = c_int(level, 0)?;
    build(samples, sizes, size, "finalize the Zstandard dictionary", |target, sizes| {
        finalize_dictionary(target, content.data.as_bytes(), samples.data.as_bytes(), sizes, level)
    })
}

fn used_as(dictionary: Gc<Dictionary>, usage: i64) -> Value {
    pair(Value::object(dictionary), Value::int(usage))
}

pub(crate) const DICTIONARY: TypeDef = TypeDef::new(
    "ZstdDict",
    &[
        constructor!("ZstdDict(dict_content, /, *, is_raw=)", new_dictionary),
        method!("__len__()", |this: Gc<Dictionary>| this.content.lend().len()),
        method!("__repr__()", |this: Gc<Dictionary>| {
            format!("<ZstdDict dict_id={} dict_size={}>", this.id, this.content.lend().len())
        }),
        getter!("dict_id", |this: Gc<Dictionary>| this.id),
        getter!("dict_content", |this: Gc<Dictionary>| -> PyResult {
            Ok(bytes_of(Str::try_new(&this.content.lend())?))
        }),
        getter!("as_digested_dict", |this| used_as(this, DIGESTED)),
        getter!("as_undigested_dict", |this| used_as(this, UNDIGESTED)),
        getter!("as_prefix", |this| used_as(this, PREFIX)),
    ],
)
.module("compression.zstd");
