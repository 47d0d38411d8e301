//! Calling a C function.
//!
//! | The call | Is made |
//! |---|---|
//! | In a trace, by a constant signature that fits the registers | By the trace itself |
//! | The same, if it keeps `errno` or another thread may want the lock | By the trace, through a function that sees to those |
//! | Any other that fits the registers | By Rust |
//! | The rest | By libffi |

use libffi::middle::{Arg, CodePtr, Ret};
use smallvec::{SmallVec, smallvec};
use tracewright_jit::ir::{Callee, Detail, Op, OpId, Opcode, Type};
use tracewright_jit::runtime::call_c;
use tracewright_os::libraries::replace_errno;

use super::{Permit, Signature};
use crate::frame::{Args, Slots};
use crate::heap::{Gc, Value, turns};
use crate::twin::{Recorder, Shadow};
use crate::vm::{Phase, doing, mutator};
use crate::{is_constant, traced, twins};

/// What the latest call with [`Manner::keeps_errno`](super::Manner) left in `errno`. Each thread and fiber has its own.
pub fn errno() -> i32 {
    mutator().stack.errno.get()
}

/// Sets what the next such call starts with.
pub fn set_errno(code: i32) {
    mutator().stack.errno.set(code);
}

#[traced]
impl Permit {
    /// Calls the function at `address`, without the lock unless the signature keeps it.
    ///
    /// `arguments` has a value for each of the signature's, as [`Type`](super::Type) says. If the result is no scalar, the
    /// address at which to store it follows them. It gives a scalar result, or else an empty value.
    ///
    /// An address keeps no object alive, and a trace drops the values that it no longer needs. So pass the owner of any
    /// such memory to an opaque function after the call.
    ///
    /// # Panics
    /// If the arguments do not suit the signature.
    #[inline]
    pub fn call(self, signature: Gc<Signature>, address: u64, arguments: Args) -> Value {
        if !is_constant(signature) || !signature.is_in_registers {
            return self.call_generally(signature, address, arguments);
        }
        let lets_go = !signature.keeps_lock && signature.sharing.is_shared.get();
        // `call_through` takes the address as one more word.
        if (lets_go || signature.keeps_errno) && signature.words == MAX_WORDS {
            return self.call_generally(signature, address, arguments);
        }
        let window = encoded(signature, arguments);
        let bits = self.call_with_bits(signature, address, window.args(0, window.count()), lets_go);
        window.release();
        if signature.gives_scalar { signature.result.decode(bits) } else { Value::EMPTY }
    }

    #[opaque]
    fn call_generally(self, signature: Gc<Signature>, address: u64, arguments: Args) -> Value {
        let count = signature.scalars.len();
        assert!(arguments.len() == count + usize::from(signature.result_bytes > 0), "{WRONG_COUNT}");
        let bits: SmallVec<[u64; 8]> = signature
            .scalars
            .iter()
            .zip(arguments.iter())
            .map(|(scalar, value)| scalar.encode(value))
            .collect();
        let result = if signature.is_in_registers {
            self.call_in_registers(&signature, address, bits.into_iter())
        } else {
            let place = (count < arguments.len()).then(|| super::Scalar::U64.encode(arguments.get(count)));
            self.call_by_libffi(&signature, address, &bits, place)
        };
        if signature.gives_scalar { signature.result.decode(result) } else { Value::EMPTY }
    }
}

const MAX_WORDS: usize = Callee::MAX_ARGS;
const WRONG_COUNT: &str = "a foreign call has the wrong number of arguments for its signature";

/// New slots with the bits of each argument, as integers.
#[traced(unroll)]
fn encoded(signature: Gc<Signature>, arguments: Args) -> Slots {
    assert!(arguments.len() == signature.scalars.len(), "{WRONG_COUNT}");
    let window = Slots::reserve(arguments.len() as u16);
    for index in 0..arguments.len() {
        window
            .set(index as u16, Value::int(signature.scalars.get(index).encode(arguments.get(index)) as i64));
    }
    window
}

#[inline(always)]
fn in_manner<R>(keeps_errno: bool, keeps_lock: bool, call: impl FnOnce() -> R) -> R {
    let mut code = keeps_errno.then(errno);
    let with_errno = || {
        code.map(replace_errno);
        let result = call();
        code = code.map(replace_errno);
        result
    };
    let result = if keeps_lock { with_errno() } else { turns::away(with_errno) };
    code.into_iter().for_each(set_errno);
    result
}

impl Permit {
    /// The bits of the result, of which those beyond its size have no meaning.
    #[inline]
    fn call_in_registers(self, signature: &Signature, address: u64, bits: impl Iterator<Item = u64>) -> u64 {
        let (mut words, mut floats) = ([0; Callee::MAX_ARGS], [0.0; Callee::MAX_FLOATS]);
        let (mut next_word, mut next_float) = (words.iter_mut(), floats.iter_mut());
        for (scalar, bits) in signature.scalars.iter().zip(bits) {
            match scalar.is_float() {
                true => *next_float.next().expect("the floats fit") = f64::from_bits(bits),
                false => *next_word.next().expect("the words fit") = bits,
            }
        }
        let gives_float = signature.result.is_float();
        // SAFETY: the permit vouches for the function.
        in_manner(signature.keeps_errno, signature.keeps_lock, || unsafe {
            if gives_float {
                call_c::<f64>(address, words, floats).to_bits()
            } else {
                call_c(address, words, floats)
            }
        })
    }

    fn call_by_libffi(self, signature: &Signature, address: u64, bits: &[u64], place: Option<u64>) -> u64 {
        let argument = |index: usize| match signature.is_by_address.get(index) {
            // SAFETY: the permit vouches for the address.
            true => Arg::new(unsafe { &*(bits[index] as *const u8) }),
            false => Arg::new(&bits[index]),
        };
        let arguments: SmallVec<[Arg; 8]> = (0..bits.len()).map(argument).collect();
        // libffi may store whole registers, past the end of a small structure.
        let mut result: SmallVec<[u128; 4]> = smallvec![0; signature.result_bytes / size_of::<u128>() + 1];
        let cif = signature.cif.lend();
        // SAFETY: the permit vouches for the function and for the place of its result.
        unsafe {
            let function = CodePtr::from_ptr(address as *const _);
            in_manner(signature.keeps_errno, signature.keeps_lock, || {
                cif.call_return_into(function, &arguments, Ret::new(&mut result[..]))
            });
            if let Some(place) = place {
                (place as *mut u8).copy_from(result.as_ptr().cast(), signature.result_bytes);
            }
        }
        result[0] as u64
    }

    #[tracewright_macros::has_twin]
    fn call_with_bits(self, signature: Gc<Signature>, address: u64, bits: Args, _lets_go: bool) -> u64 {
        let _doing = doing(Phase::Interpreting);
        self.call_in_registers(&signature, address, bits.iter().map(bits_of))
    }
}

fn bits_of(encoded: Value) -> u64 {
    encoded.as_int().expect("the argument has been encoded") as u64
}

#[twins]
impl Permit {
    fn call_with_bits(
        self,
        signature: Gc<Signature>,
        address: u64,
        bits: Args,
        lets_go: bool,
        row: &mut [Shadow],
        recorder: &mut Recorder,
    ) -> u64 {
        if let Some(result) = recorder.replay(&mut row[0]) {
            return result;
        }
        let result = self.call_with_bits(signature, address, bits, lets_go);
        if !recorder.is_recording() {
            return result;
        }
        let gives_float = signature.result.is_float();
        let mut operands: SmallVec<[OpId; 16]> = SmallVec::new();
        let go_between = if gives_float { go_between::<f64> } else { go_between::<u64> };
        if let Some(function) = go_between(signature.keeps_errno, lets_go) {
            operands.push(recorder.constant(function as u64));
        }
        operands.push(recorder.operand(row[3], address, Type::Word));
        for ((boxed, value), scalar) in
            bits.operands(recorder).into_iter().zip(bits.iter()).zip(signature.scalars.iter())
        {
            let word = recorder.emit(Op::new(Opcode::UnboxInt, &[boxed], Detail::None), bits_of(value));
            operands.push(recorder.convert(word, if scalar.is_float() { Type::Float } else { Type::Word }));
        }
        let call = recorder.call_c(&operands, gives_float, result);
        row[0] = recorder.shadow(call);
        result
    }
}

/// What a trace calls in place of the C function, if it cannot call that itself.
fn go_between<R>(keeps_errno: bool, lets_go: bool) -> Option<*const ()> {
    match (keeps_errno, lets_go) {
        (false, false) => None,
        (false, true) => Some(call_through::<R, false, false> as *const ()),
        (true, false) => Some(call_through::<R, true, true> as *const ()),
        (true, true) => Some(call_through::<R, true, false> as *const ()),
    }
}

#[rustfmt::skip]
extern "C" fn call_through<R, const KEEPS_ERRNO: bool, const KEEPS_LOCK: bool>(
    address: u64, a: u64, b: u64, c: u64, d: u64, e: u64, s: f64, t: f64, u: f64, v: f64, w: f64, x: f64, y: f64, z: f64,
) -> R {
    // SAFETY: the trace was recorded with a permit.
    let call = move || unsafe { call_c(address, [a, b, c, d, e, 0], [s, t, u, v, w, x, y, z]) };
    in_manner(KEEPS_ERRNO, KEEPS_LOCK, call)
}
