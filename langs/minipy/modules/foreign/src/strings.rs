//! `bytes` as C strings.
//!
//! No zero follows the contents of a `bytes`, so C gets a copy. It may keep that address for as long as the object lives,
//! and so the copy lasts as long.

use minipy_core::containers::notes::Notes;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::state::module_state;
use minipy_core::text::bytes::Bytes;
use minipy_sys::PERMIT;
use tracewright::foreign::address_of;
use tracewright::{Array, Gc, Mut, Object, Value, Weak, new, opaque};

const WORD: usize = size_of::<u64>();
const LEAST_ALLOWANCE: usize = 1 << 20;

#[derive(Object)]
struct Terminated {
    words: Gc<Array<u64>>,
}

#[derive(Object)]
struct Copies {
    notes: Mut<Gc<Notes>>,
    /// How many more words may be copied before the copies of dead objects are dropped. `Notes` counts only entries.
    allowance: Mut<usize>,
}

impl Copies {
    fn charge(&self, words: usize) -> PyResult<()> {
        if let Some(left) = self.allowance.get().checked_sub(words) {
            self.allowance.set(left);
            return Ok(());
        }
        let (living, mut allowance) = (Notes::new(), LEAST_ALLOWANCE);
        for (subject, copy) in self.notes.get().iter() {
            living.set(Weak::new(subject), copy)?;
            allowance += copy.downcast::<Terminated>().map_or(0, |copy| copy.words.len() / 2);
        }
        self.notes.set(living);
        self.allowance.set(allowance);
        Ok(())
    }
}

/// The address of the contents, with a zero after them.
#[opaque(writes())]
pub(crate) fn terminated(bytes: Gc<Bytes>) -> PyResult<i64> {
    let copies = module_state(|| new!(Copies { notes: Notes::new(), allowance: LEAST_ALLOWANCE }));
    let subject = Value::object(bytes.data);
    if let Some(copy) = copies.notes.get().get(subject).and_then(Value::downcast::<Terminated>) {
        return Ok(address_of(copy.words) as i64);
    }
    let words = bytes.data.len() / WORD + 1;
    copies.charge(words)?;
    let copy = Array::try_new(words)?;
    PERMIT.write(address_of(copy), bytes.data.as_bytes());
    copies.notes.get().set(Weak::new(subject), Value::object(new!(Terminated { words: copy })))?;
    Ok(address_of(copy) as i64)
}
