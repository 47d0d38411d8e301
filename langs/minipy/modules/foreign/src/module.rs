//! The module `_foreign`.

use std::ffi::CString;

use minipy_core::buffers::access::BytesLike;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::values::NONE;
use minipy_core::{constant, error, function};
use minipy_sys::PERMIT;
use tracewright::Value;
use tracewright::foreign::{Scalar, Type, errno, set_errno};

use crate::argument::identify;
use crate::callback::attach_callback;
use crate::data::{allocate, overlay, resize};
use crate::layout::{Bits, Layout, unsigned};
use crate::strings::terminated;
use crate::{catalogue, memory};

fn c_string(name: Value) -> PyResult<CString> {
    CString::new(&*BytesLike::of(name)?).map_err(|_| value_error("embedded null byte"))
}

fn open(name: Value, flags: i64) -> PyResult {
    let name = (name != NONE).then(|| c_string(name)).transpose()?;
    PERMIT.open(name.as_deref(), flags as i32).map(unsigned).map_err(|reason| error!(OSError, "{reason}"))
}

fn symbol(library: Bits, name: Value) -> PyResult {
    PERMIT.symbol(library.word, &c_string(name)?).map(unsigned).map_err(|reason| error!(OSError, "{reason}"))
}

fn close(library: Bits) -> PyResult<()> {
    PERMIT.close(library.word).map_err(|reason| error!(OSError, "{reason}"))
}

fn object_at(identity: Bits) -> PyResult {
    if identity.word == 0 { Err(value_error("PyObject is NULL")) } else { Ok(PERMIT.value_of(identity.word)) }
}

pub(crate) const FOREIGN: ModuleDef = ModuleDef {
    name: "_foreign",
    members: &[
        constant!("Layout", || class_on_demand(catalogue::LAYOUT)),
        constant!("Data", || class_on_demand(catalogue::DATA)),
        constant!("Argument", || class_on_demand(catalogue::ARGUMENT)),
        constant!("Plan", || class_on_demand(catalogue::PLAN)),
        constant!("I8", || Layout::new(Type::Scalar(Scalar::I8))),
        constant!("U8", || Layout::new(Type::Scalar(Scalar::U8))),
        constant!("I16", || Layout::new(Type::Scalar(Scalar::I16))),
        constant!("U16", || Layout::new(Type::Scalar(Scalar::U16))),
        constant!("I32", || Layout::new(Type::Scalar(Scalar::I32))),
        constant!("U32", || Layout::new(Type::Scalar(Scalar::U32))),
        constant!("I64", || Layout::new(Type::Scalar(Scalar::I64))),
        constant!("U64", || Layout::new(Type::Scalar(Scalar::U64))),
        constant!("POINTER", || Layout::new(Type::Scalar(Scalar::U64))),
        constant!("F32", || Layout::new(Type::Scalar(Scalar::F32))),
        constant!("F64", || Layout::new(Type::Scalar(Scalar::F64))),
        constant!("LONG_DOUBLE", || Layout::new(Type::LongDouble)),
        constant!("IS_X86_64", || cfg!(target_arch = "x86_64")),
        function!("allocate(cls, size, alignment, /)", traced allocate(class, size, alignment)),
        function!("overlay(cls, address, size, owner, /)", traced overlay(..)),
        function!("resize(data, size, alignment, /)", resize),
        function!("terminated(data, /)", traced terminated(data)),
        function!("read(address, count, /)", memory::read),
        function!("read_string(address, limit=, /)", memory::read_string),
        function!("write(address, data, /)", memory::write),
        function!("copy(target, source, count, /)", memory::copy),
        function!("address_of_view(view, /)", memory::address_of_view),
        function!("view_at(owner, address, format, dimensions, is_read_only, /)", memory::view_at),
        function!("identify(layout, object, /)", identify),
        function!("object_at(identity, /)", object_at),
        function!(
            "attach_callback(pointer, function, layouts, readers, result, writer, keeps_errno, /)",
            attach_callback
        ),
        function!("open(name, flags, /)", open),
        function!("symbol(library, name, /)", symbol),
        function!("close(library, /)", close),
        function!("get_errno()", || i64::from(errno())),
        function!("set_errno(code, /)", |code: i64| set_errno(code as i32)),
    ],
};
