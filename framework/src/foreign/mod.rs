//! Calls to C, by signatures that are known only at run time. It needs the crate's feature `foreign`.
//!
//! A guest that can name an address can break any rule of Rust's. So a VM makes one promise, by making a [`Permit`], and
//! all else here is safe and may be traced.
//!
//! ```
//! use tracewright::foreign::{Permit, Scalar, Signature, Type};
//! use tracewright::{Args, Value};
//!
//! // SAFETY: the one call is of a function that has this signature.
//! const PERMIT: Permit = unsafe { Permit::new() };
//!
//! let labs = PERMIT.symbol(PERMIT.open(None, 0).unwrap(), c"labs").unwrap();
//! let long = Type::Scalar(Scalar::I64);
//! let signature = Signature::new(&[long.clone()], Some(long), Default::default()).unwrap();
//! let result = Args::with(&[Value::int(-7)], |arguments| PERMIT.call(signature, labs, arguments));
//! assert_eq!(result.as_int(), Some(7));
//! ```

mod call;
mod callback;
mod memory;
mod signature;

pub use call::{errno, set_errno};
pub use callback::Callback;
pub use memory::address_of;
pub use signature::{Manner, Scalar, Signature, SignatureError, Type};

use std::ffi::CStr;

use tracewright_os::libraries;

use crate::Traced;

/// The right to call C functions and to use raw addresses.
#[derive(Clone, Copy, Traced)]
pub struct Permit {
    _promise: (),
}

impl Permit {
    /// Makes the promise.
    ///
    /// # Safety
    /// Every address that the permit's methods are given is valid for what is done with it, and every function has the
    /// signature that it is called by. A VM that lets its guest choose them passes this duty on to the guest's author.
    pub const unsafe fn new() -> Permit {
        Permit { _promise: () }
    }

    /// Loads a shared library, or with no name the program itself, and gives its handle. `flags` are those of `dlopen`.
    pub fn open(self, name: Option<&CStr>, flags: i32) -> Result<u64, String> {
        // SAFETY: the permit vouches for the library.
        unsafe { libraries::open(name, flags) }
    }

    /// The address of a function or a variable in a library.
    pub fn symbol(self, library: u64, name: &CStr) -> Result<u64, String> {
        // SAFETY: the permit vouches for the handle.
        unsafe { libraries::symbol(library, name) }
    }

    /// Undoes one [`open`](Permit::open).
    pub fn close(self, library: u64) -> Result<(), String> {
        // SAFETY: the permit vouches for the handle.
        unsafe { libraries::close(library) }
    }
}
