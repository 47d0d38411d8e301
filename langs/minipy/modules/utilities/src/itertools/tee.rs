//! `tee`. Its readers walk one chain of blocks, which the foremost extends, so a block is freed once all have left it.

use minipy_core::objects::exception_types::Exc;
use minipy_core::protocol::iteration::iterate;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, memory_error, new_error, value_error};
use minipy_core::runtime::recursion::check_interrupt;
use minipy_core::runtime::values::Tuple;
use minipy_core::{constructor, method, next};
use tracewright::{Buffer, Frozen, Gc, Mut, Object, Value, heap, new, traced};

use crate::catalogue;
use crate::itertools::streams::pull;

/// With its header, a buffer of this many items takes 256 bytes.
const BLOCK_LENGTH: usize = 29;

#[derive(Object)]
struct Block {
    items: Gc<Buffer<Value>>,
    next: Mut<Option<Gc<Block>>>,
    /// A reader is waiting for the source.
    is_filling: Mut<bool>,
}

#[traced]
fn new_block() -> Gc<Block> {
    new!(Block { items: Buffer::with_capacity(BLOCK_LENGTH), next: None, is_filling: false })
}

#[derive(Object)]
#[object(family = catalogue::TEE)]
struct Tee {
    source: Value,
    block: Mut<Gc<Block>>,
    position: Mut<usize>,
}

fn copy(tee: Gc<Tee>) -> Gc<Tee> {
    new!(Tee { source: tee.source, block: tee.block.get(), position: tee.position.get() })
}

fn new_tee(iterable: Value) -> PyResult<Gc<Tee>> {
    let source = iterate(iterable)?;
    Ok(source.downcast().map_or_else(|| new!(Tee { source: source, block: new_block(), position: 0 }), copy))
}

pub(super) fn tee(iterable: Value, count: Option<i64>) -> PyResult<Tuple> {
    let count = usize::try_from(count.unwrap_or(2)).map_err(|_| value_error("n must be >= 0"))?;
    let readers = Buffer::try_with_capacity(count)?;
    if count > 0 {
        let first = new_tee(iterable)?;
        while readers.len() < count {
            readers.push(Value::object(copy(first)));
            check_interrupt()?;
            if heap::take_out_of_memory() {
                return Err(memory_error());
            }
        }
    }
    Ok(Frozen::try_copy_of(readers, 0..count)?)
}

#[traced]
fn advance(tee: Gc<Tee>) -> PyResult<Option<Value>> {
    if tee.position.get() == BLOCK_LENGTH {
        let following = match tee.block.get().next.get() {
            Some(following) => following,
            None => new_block(),
        };
        tee.block.get().next.set(Some(following));
        tee.block.set(following);
        tee.position.set(0);
    }
    let (block, position) = (tee.block.get(), tee.position.get());
    if position == block.items.len() {
        if block.is_filling.get() {
            return Err(new_error(Exc::RuntimeError, "cannot re-enter the tee iterator"));
        }
        block.is_filling.set(true);
        let outcome = pull(tee.source);
        block.is_filling.set(false);
        let Some(item) = outcome? else { return Ok(None) };
        block.items.push(item);
    }
    tee.position.set(position.wrapping_add(1));
    Ok(block.items.get(position))
}

pub(crate) const TEE: TypeDef = TypeDef::new(
    "_tee",
    &[constructor!("_tee(iterable, /)", new_tee), next!(traced advance(tee)), method!("__copy__()", copy)],
)
.module("itertools");
