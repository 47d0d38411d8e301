//! Where the limbs of an integer are kept, and how they are lent without a copy.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use dashu_int::{IBig, Sign, UBig};

use super::Integer;
use super::limbs::trimmed;
use crate::heap::generated::TypeInfo;
use crate::heap::{HEADER_SIZE, allocate_sized, keep_alive};
use crate::{Gc, Object, Value, family};

/// An integer that does not fit in an `i64`. Its family is [`family::BIG_INT`]. [`Integer`] reads it.
#[repr(C)]
pub struct BigInt {
    /// How many limbs follow, lowest first. The last is not zero.
    length: u32,
    is_negative: bool,
}

static INFO: TypeInfo = TypeInfo::LEAF;

// SAFETY: it has no pointers, and no constructor outside the heap.
unsafe impl Object for BigInt {
    const NAME: &'static str = "BigInt";
    const HEAP_ONLY: bool = true;
    const DOWNCASTABLE: bool = true;

    #[inline(always)]
    fn header() -> u64 {
        INFO.header(family::BIG_INT)
    }
}

/// The offset of the first limb from the header.
const LIMBS: usize = HEADER_SIZE + size_of::<BigInt>();

/// An integer's sign and magnitude. It dereferences to 64-bit limbs, lowest first, with no zero at the top.
#[derive(Clone, Copy)]
pub struct Limbs {
    /// Whether the integer is less than zero.
    pub is_negative: bool,
    /// The magnitude, unless there is an object.
    word: u64,
    object: Option<Gc<BigInt>>,
}

impl Deref for Limbs {
    type Target = [u64];

    #[inline(always)]
    fn deref(&self) -> &[u64] {
        match self.object {
            // SAFETY: that many limbs follow it, and are never written again. The slice keeps them alive.
            Some(big) => unsafe {
                std::slice::from_raw_parts((Gc::address(big) + LIMBS) as *const u64, big.length as usize)
            },
            None => &std::slice::from_ref(&self.word)[..usize::from(self.word != 0)],
        }
    }
}

impl Limbs {
    pub(super) fn as_bytes(&self) -> &[u8] {
        // SAFETY: a word has no padding.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), size_of_val::<[u64]>(self)) }
    }
}

/// An integer as one of the library's types, to which it dereferences. Like a [`Value`], it keeps its limbs alive from a local.
pub struct BigLoan<T> {
    /// Its words are those of `owner`, so it must be neither changed nor dropped.
    number: ManuallyDrop<T>,
    owner: Value,
}

impl<T> Deref for BigLoan<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.number
    }
}

impl<T> Drop for BigLoan<T> {
    #[inline(always)]
    fn drop(&mut self) {
        keep_alive(self.owner);
    }
}

impl Integer {
    /// Its sign and magnitude, without a copy.
    #[inline(always)]
    pub fn limbs(self) -> Limbs {
        match self.0.as_int() {
            Some(number) => Limbs { is_negative: number < 0, word: number.unsigned_abs(), object: None },
            None => {
                let big = self.0.downcast::<BigInt>().expect("an integer is a word or a `BigInt`");
                Limbs { is_negative: big.is_negative, word: 0, object: Some(big) }
            }
        }
    }

    /// It as the library's type, without a copy, for what this module lacks. [`Integer::from_big`] is the way back.
    #[inline]
    pub fn as_big(self) -> BigLoan<IBig> {
        let limbs = self.limbs();
        let sign = if limbs.is_negative { Sign::Negative } else { Sign::Positive };
        // SAFETY: the library asks for trimmed words that outlast the number, which must only be read. It copies a single word.
        // Longer ones are in an object, which never moves or changes, and which the loan keeps alive.
        let number = unsafe { IBig::from_static_words(sign, &*std::ptr::from_ref::<[u64]>(&limbs)) };
        BigLoan { number: ManuallyDrop::new(number), owner: self.0 }
    }

    /// The same for its absolute value, which is what the functions of [`lengthy`](super::lengthy) take.
    #[inline]
    pub fn magnitude(self) -> BigLoan<UBig> {
        // SAFETY: as for `as_big`.
        let number = unsafe { UBig::from_static_words(&*std::ptr::from_ref::<[u64]>(&self.limbs())) };
        BigLoan { number: ManuallyDrop::new(number), owner: self.0 }
    }

    /// A copy of the library's integer.
    #[inline]
    pub fn from_big(number: &IBig) -> Integer {
        let (sign, limbs) = number.as_sign_words();
        Integer::from_limbs(sign == Sign::Negative, limbs)
    }

    /// The integer with a copy of these 64-bit limbs, lowest first.
    pub fn from_limbs(is_negative: bool, limbs: &[u64]) -> Integer {
        match *trimmed(limbs) {
            [] => Integer::new(0),
            [low] => Integer::from_magnitude(is_negative, low.into()),
            ref limbs => Integer::build(is_negative, limbs.len(), |out| out.copy_from_slice(limbs)),
        }
    }

    /// The integer with this sign and magnitude.
    #[inline(always)]
    pub fn from_magnitude(is_negative: bool, magnitude: u128) -> Integer {
        let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
        if magnitude <= i64::MAX as u128 + u128::from(is_negative) {
            return Integer::new(if is_negative { low.wrapping_neg() } else { low } as i64);
        }
        Integer::allocate(is_negative, 2, |out| {
            out.copy_from_slice(&[low, high]);
            1 + usize::from(high != 0)
        })
    }

    /// The integer whose limbs `fill` writes in place, over zeros. It may leave zeros at the top.
    #[inline(always)]
    pub(super) fn build(is_negative: bool, capacity: usize, fill: impl FnOnce(&mut [u64])) -> Integer {
        let mut length = 0;
        let number = Integer::allocate(is_negative, capacity, |out| {
            fill(out);
            length = trimmed(out).len();
            length
        });
        // A short result may fit in a word, and must not hold on to much more room than it needs.
        if length < 2.max(capacity / 2) { Integer::from_limbs(is_negative, &number.limbs()) } else { number }
    }

    /// `fill` gives the number of limbs that count.
    #[inline(always)]
    fn allocate(is_negative: bool, capacity: usize, fill: impl FnOnce(&mut [u64]) -> usize) -> Integer {
        assert!(capacity <= u32::MAX as usize, "the integer is far too long");
        let address = allocate_sized(BigInt::header(), LIMBS + capacity * size_of::<u64>());
        // SAFETY: the object is new and zeroed, with room for that many limbs, and no one else has its handle yet.
        unsafe {
            let length = fill(std::slice::from_raw_parts_mut((address + LIMBS) as *mut u64, capacity));
            let big = (address + HEADER_SIZE) as *mut BigInt;
            ((*big).length, (*big).is_negative) = (length as u32, is_negative);
            Integer(Value::object(Gc::<BigInt>::from_address(address)))
        }
    }
}
