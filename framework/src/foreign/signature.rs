//! The types of C functions.

use std::fmt;

use libffi::middle::{self, Cif};
use tracewright_jit::ir::{Callee, Repr};

use crate::concurrency::{Sharing, sharing};
use crate::heap::{Frozen, Gc, Native, Value};
use crate::{Object, Traced, elidable, new, traced};

/// libffi copies the arguments to the native stack, within the room that is kept between two polls.
const MAX_ARGUMENTS: usize = 1024;
const MAX_ARGUMENT_BYTES: usize = 128 << 10;

/// A number as C has it. A pointer is a `U64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Traced)]
#[expect(missing_docs, reason = "each is named as in Rust")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[traced]
impl Scalar {
    /// Whether its values are floats, and not integers.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// The low bits that belong to it, extended to a word by its sign.
    #[inline]
    pub(super) fn extend(self, bits: u64) -> u64 {
        match self {
            Scalar::I8 => bits as i8 as u64,
            Scalar::U8 => bits as u8 as u64,
            Scalar::I16 => bits as i16 as u64,
            Scalar::U16 => bits as u16 as u64,
            Scalar::I32 => bits as i32 as u64,
            Scalar::U32 | Scalar::F32 => bits as u32 as u64,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => bits,
        }
    }

    #[inline]
    pub(super) fn encode(self, value: Value) -> u64 {
        match self {
            Scalar::F64 => value.as_float().expect("a float is given for a `double`").to_bits(),
            Scalar::F32 => narrow(value.as_float().expect("a float is given for a `float`")),
            _ => {
                self.extend(value.as_int().expect("an integer is given for an integer or an address") as u64)
            }
        }
    }

    #[inline]
    pub(super) fn decode(self, bits: u64) -> Value {
        match self {
            Scalar::F64 => Value::distinct_float(f64::from_bits(bits)),
            Scalar::F32 => Value::distinct_float(widen(bits)),
            _ => Value::int(self.extend(bits) as i64),
        }
    }

    /// Its size in bytes.
    #[native]
    pub fn size(self) -> usize {
        self.repr().size() as usize
    }

    #[native]
    pub(super) fn repr(self) -> Repr {
        match self {
            Scalar::I8 => Repr::I8,
            Scalar::U8 => Repr::U8,
            Scalar::I16 => Repr::I16,
            Scalar::U16 => Repr::U16,
            Scalar::I32 => Repr::I32,
            Scalar::U32 | Scalar::F32 => Repr::U32,
            Scalar::I64 | Scalar::U64 => Repr::I64,
            Scalar::F64 => Repr::F64,
        }
    }
}

#[elidable]
#[inline]
fn narrow(number: f64) -> u64 {
    (number as f32).to_bits().into()
}

#[elidable]
#[inline]
fn widen(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

/// The type of an argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Its value is a [`Value::int`], which is cut to its size, or a [`Value::float`]. A `U64` has the bits of the `i64`.
    Scalar(Scalar),
    /// Its value is the address of its bytes, as an integer.
    LongDouble,
    /// The same. Its members are laid out as C would, and an array counts as so many members.
    Structure(Vec<Type>),
}

impl Type {
    fn scalar(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    fn for_libffi(&self) -> middle::Type {
        match self {
            Type::Scalar(Scalar::I8) => middle::Type::i8(),
            Type::Scalar(Scalar::U8) => middle::Type::u8(),
            Type::Scalar(Scalar::I16) => middle::Type::i16(),
            Type::Scalar(Scalar::U16) => middle::Type::u16(),
            Type::Scalar(Scalar::I32) => middle::Type::i32(),
            Type::Scalar(Scalar::U32) => middle::Type::u32(),
            Type::Scalar(Scalar::I64) => middle::Type::i64(),
            Type::Scalar(Scalar::U64) => middle::Type::u64(),
            Type::Scalar(Scalar::F32) => middle::Type::f32(),
            Type::Scalar(Scalar::F64) => middle::Type::f64(),
            Type::LongDouble => middle::Type::longdouble(),
            Type::Structure(members) => middle::Type::structure(members.iter().map(Type::for_libffi)),
        }
    }
}

/// How a function is called, apart from its types.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    /// For a variadic function, the number of its fixed arguments. C promotes the others, so none may be an `F32` or an
    /// integer of under 32 bits.
    pub fixed_arguments: Option<usize>,
    /// The call starts with [`errno`](super::errno) in C's `errno`, and what it leaves there is kept.
    pub keeps_errno: bool,
    /// No other thread runs during the call.
    pub keeps_lock: bool,
}

/// Why there can be no such [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignatureError {
    /// It has over 1,024 arguments, or they take over 128 KB.
    TooLarge,
    /// A structure is empty, or a variadic argument has a type that C would have promoted.
    BadType,
}

impl fmt::Display for SignatureError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            SignatureError::TooLarge => "a C function may have 1024 arguments at most, of 128 KB in all",
            SignatureError::BadType => "C cannot pass an empty structure, or a short variadic argument",
        })
    }
}

impl std::error::Error for SignatureError {}

/// The type of a C function. Make it once, and have it be a constant where a trace calls by it.
#[derive(Object)]
pub struct Signature {
    /// An argument that is given by its address counts as a `U64` here, and has `is_by_address` set.
    pub(super) scalars: Gc<Frozen<Scalar>>,
    pub(super) is_by_address: Gc<Frozen<bool>>,
    /// It means nothing unless `gives_scalar`.
    pub(super) result: Scalar,
    pub(super) gives_scalar: bool,
    /// The size of a result that is no scalar, or zero.
    pub(super) result_bytes: usize,
    /// All of it goes in registers, of which so many hold integers.
    pub(super) is_in_registers: bool,
    pub(super) words: usize,
    pub(super) keeps_errno: bool,
    pub(super) keeps_lock: bool,
    pub(super) sharing: Gc<Sharing>,
    pub(super) cif: Native<Cif>,
}

impl Signature {
    /// A `result` of `None` is `void`.
    pub fn new(
        arguments: &[Type],
        result: Option<Type>,
        manner: Manner,
    ) -> Result<Gc<Signature>, SignatureError> {
        if arguments.len() > MAX_ARGUMENTS {
            return Err(SignatureError::TooLarge);
        }
        let (types, given) = (
            arguments.iter().map(Type::for_libffi),
            result.as_ref().map_or_else(middle::Type::void, Type::for_libffi),
        );
        let cif = match manner.fixed_arguments {
            Some(fixed) => Cif::try_new_variadic(types, fixed, given),
            None => Cif::try_new(types, given),
        };
        let cif = cif.map_err(|_| SignatureError::BadType)?;
        // SAFETY: libffi has just filled in the description, and the size of each type in it.
        let (argument_bytes, result_bytes) = unsafe {
            let cif = &*cif.as_raw_ptr();
            (
                (0..arguments.len()).map(|index| (**cif.arg_types.add(index)).size).sum::<usize>(),
                (*cif.rtype).size,
            )
        };
        if argument_bytes > MAX_ARGUMENT_BYTES {
            return Err(SignatureError::TooLarge);
        }

        let scalars =
            Frozen::from_fn(arguments.len(), |index| arguments[index].scalar().unwrap_or(Scalar::U64));
        let floats = scalars.iter().filter(|scalar| scalar.is_float()).count();
        let has_known_rules = cfg!(target_arch = "x86_64")
            || cfg!(target_arch = "aarch64")
                && !(cfg!(target_vendor = "apple") && manner.fixed_arguments.is_some());
        let words = arguments.len() - floats;
        let scalar = result.as_ref().and_then(Type::scalar);
        Ok(new!(Signature {
            scalars,
            is_by_address: Frozen::from_fn(arguments.len(), |index| arguments[index].scalar().is_none()),
            result: scalar.unwrap_or(Scalar::U64),
            gives_scalar: scalar.is_some(),
            result_bytes: if result.is_some() && scalar.is_none() { result_bytes } else { 0 },
            is_in_registers: has_known_rules
                && arguments.iter().chain(&result).all(|each| each.scalar().is_some())
                && words <= Callee::MAX_ARGS
                && floats <= Callee::MAX_FLOATS,
            words,
            keeps_errno: manner.keeps_errno,
            keeps_lock: manner.keeps_lock,
            sharing: sharing(),
            cif,
        }))
    }
}
