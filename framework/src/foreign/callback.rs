//! Guest code that C can call.

use std::cell::{Cell, OnceCell};
use std::ffi::c_void;

use libffi::low::ffi_cif;
use libffi::middle::Closure;
use smallvec::SmallVec;

use super::{Permit, Scalar, Signature};
use crate::concurrency::{share, thread};
use crate::frame::Args;
use crate::heap::{Gc, Native, OutOfMemory, Value};
use crate::vm::{Mutator, mutator};
use crate::{Object, new};

/// A C function that calls into the VM. Its address is good for as long as this object is alive.
#[derive(Object)]
pub struct Callback {
    permit: Permit,
    signature: Gc<Signature>,
    body: Native<fn(Value, Args) -> Value>,
    state: Value,
    mutator: Native<Cell<*const Mutator>>,
    closure: Native<OnceCell<Closure<'static>>>,
}

impl Permit {
    /// A function with this signature, which calls `body` with `state` and its own arguments. Those and the result are as
    /// for [`call`](Permit::call). If `body` gives an empty value for a scalar, C gets zero.
    ///
    /// C may call it on any thread, which then takes the lock. A thread that the VM has not seen is one of its threads
    /// for that call. A panic in `body` aborts the process.
    pub fn callback(
        self,
        signature: Gc<Signature>,
        body: fn(Value, Args) -> Value,
        state: Value,
    ) -> Result<Gc<Callback>, OutOfMemory> {
        share();
        let (mutator, closure) = (Cell::new(std::ptr::from_ref(mutator())), OnceCell::new());
        let callback = new!(Callback { permit: self, signature, body, state, mutator, closure });
        // SAFETY: the object never moves, and the closure is dropped when it dies.
        let data: &'static Callback = unsafe { &*std::ptr::from_ref(&*callback) };
        let closure =
            Closure::try_new(signature.cif.lend().clone(), answer, data).map_err(|_| OutOfMemory)?;
        callback.closure.lend().get_or_init(|| closure);
        Ok(callback)
    }
}

impl Callback {
    /// The function's address.
    pub fn address(&self) -> u64 {
        *self.closure.lend().get().expect("the closure has been made").code_ptr() as usize as u64
    }

    /// `places` has the address of each argument.
    fn run(&self, places: &[u64], result: u64) {
        let (permit, signature) = (self.permit, self.signature);
        let argument = |(index, &place): (usize, &u64)| match signature.is_by_address.get(index) {
            true => Value::int(place as i64),
            false => permit.load(signature.scalars.get(index), place),
        };
        let place_of_result = (signature.result_bytes > 0).then(|| Value::int(result as i64));
        let values: SmallVec<[Value; 8]> =
            places.iter().enumerate().map(argument).chain(place_of_result).collect();
        let output = Args::with(&values, |arguments| (*self.body)(self.state, arguments));
        if signature.gives_scalar && !output.is_empty() {
            // libffi takes an integer as a whole word.
            let stored = if signature.result.is_float() { signature.result } else { Scalar::U64 };
            permit.store_bits(stored, result, signature.result.encode(output));
        }
        crate::heap::keep_alive(self);
    }
}

unsafe extern "C" fn answer(
    cif: &ffi_cif,
    result: &mut u8,
    places: *const *const c_void,
    callback: &Callback,
) {
    // SAFETY: libffi passes an address for each argument, and room for the result. The permit vouches that the callback
    // is alive, and so its VM. The fields that are read without the lock never change.
    unsafe {
        let places =
            if cif.nargs == 0 { &[] } else { std::slice::from_raw_parts(places.cast(), cif.nargs as usize) };
        let (result, signature) = (std::ptr::from_mut(result), callback.signature);
        let scalar_bytes = if signature.result == Scalar::F32 { 4 } else { 8 };
        result.write_bytes(0, if signature.gives_scalar { scalar_bytes } else { signature.result_bytes });
        // Taking the lock or running guest code may change it, and C does not expect that unless it has asked for it.
        let mut code = tracewright_os::libraries::replace_errno(0);
        thread::enter(&*callback.mutator.get(), &mut || {
            let outer = signature.keeps_errno.then(super::errno);
            outer.inspect(|_| super::set_errno(code));
            callback.run(places, result as u64);
            if let Some(outer) = outer {
                code = super::errno();
                super::set_errno(outer);
            }
        });
        tracewright_os::libraries::replace_errno(code);
    }
}
