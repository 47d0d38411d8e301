//! Elidable and opaque functions: what each promises, and how compiled code calls one.

use std::any::TypeId;
use std::ops::Range;

use hashbrown::HashSet;
use tracewright_jit::Context;
use tracewright_jit::ir::{Callee, Returned};

use crate::vm::{Phase, context, doing};

/// Room for the words of any traced value, or of all the arguments of a call.
pub(crate) type Words<T> = [T; 32];

/// What a function's hint promises.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Declared {
    Elidable,
    Writes(fn(&mut Vec<Written>)),
    Anything,
}

/// An elidable or opaque function.
#[doc(hidden)]
pub struct Hinted {
    pub name: &'static str,
    /// Its file and line.
    pub place: &'static str,
    pub declared: Declared,
}

/// Memory that an opaque function declares it writes.
#[derive(Clone)]
pub enum Written {
    /// These offsets in objects of this kind.
    Object(u32, Range<usize>),
    /// These offsets in a part of this type, whatever object it is in.
    Part(TypeId, Range<usize>),
}

/// A struct of mutable fields that objects embed, such as `Attributes`, in one kind of object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub ty: TypeId,
    pub kind: u32,
    pub offset: usize,
}

impl Written {
    /// Whether it includes this offset in objects of this kind, given where the parts are.
    pub(crate) fn covers(&self, kind: u32, offset: usize, parts: &HashSet<Part>) -> bool {
        match self {
            Written::Object(owner, offsets) => *owner == kind && offsets.contains(&offset),
            Written::Part(ty, offsets) => parts.iter().any(|part| {
                (part.ty, part.kind) == (*ty, kind) && offsets.contains(&offset.wrapping_sub(part.offset))
            }),
        }
    }
}

/// A function that compiled code can call.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub hinted: &'static Hinted,
    pub declared: Declared,
    /// Turns words into the function's arguments, calls it, and turns its result into words. If there are more than six
    /// words, it takes their address.
    pub shim: extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned,
    /// The number of words that it takes.
    pub arguments: usize,
    pub results: usize,
    /// A bit for the first word of each argument that is an `Args`. That word is an address, and the next a count.
    pub windows: u64,
}

impl Function {
    /// Calls it as compiled code does.
    ///
    /// # Safety
    /// The words are those of its arguments.
    pub unsafe fn call(&self, words: &Words<u64>) -> Words<u64> {
        let _doing = doing(Phase::Interpreting);
        let first = if self.arguments > Callee::MAX_ARGS { words.as_ptr() as u64 } else { words[0] };
        let mut results = Words::default();
        Returned(results[0], results[1]) =
            (self.shim)(first, words[1], words[2], words[3], words[4], words[5]);
        (2..self.results).for_each(|index| results[index] = context().results[index].get());
        results
    }

    /// The words of its arguments, and the values in any `Args` among them.
    ///
    /// # Safety
    /// The words are those of its arguments.
    pub unsafe fn values(&self, words: &Words<u64>) -> Vec<u64> {
        let mut values = words[..self.arguments].to_vec();
        for index in (0..self.arguments).filter(|index| self.windows >> index & 1 == 1) {
            // SAFETY: an `Args` starts at this word.
            values.extend(unsafe {
                std::slice::from_raw_parts(words[index] as *const u64, words[index + 1] as usize)
            });
        }
        values
    }
}

/// Hands a result to compiled code: the first two words are returned, and the rest go to the context.
#[inline(always)]
pub(crate) fn return_words(context: &Context, words: &[u64]) -> Returned {
    words.iter().zip(&context.results).skip(2).for_each(|(&word, cell)| cell.set(word));
    let word = |index| words.get(index).copied().unwrap_or(0);
    Returned(word(0), word(1))
}
