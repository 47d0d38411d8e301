//! Paths, and the other strings that pass between the program and the system.

use std::borrow::Cow;
use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;

use minipy_builtins::text::codec::convert::encode_as;
use minipy_builtins::text::codec::form_named;
use minipy_core::error;
use minipy_core::objects::descriptor::bind_descriptor;
use minipy_core::objects::exception::Exception;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::{class_of, plain, set_rare_field, versioned_of};
use minipy_core::protocol::calls::call0;
use minipy_core::protocol::conversions::try_index;
use minipy_core::runtime::convert::NativeParameter;
use minipy_core::runtime::errors::{PyResult, check_room, type_error_about, value_error};
use minipy_core::runtime::settings::from_os_string;
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{NONE, new_str, present, type_name};
use minipy_core::text::bytes::{Bytes, new_bytes};
use tracewright::{Gc, Str, Value, intern, opaque, traced};

use crate::arguments::{Folder, descriptor_number, given};
use crate::system::descriptors::file;
use crate::system::persisting;

#[traced]
fn is_text_or_bytes(value: Value) -> bool {
    let value = plain(value);
    value.is::<Str>() || value.is::<Bytes>()
}

/// `os.fspath`
#[traced]
pub(crate) fn file_system_path(value: Value) -> PyResult {
    if is_text_or_bytes(value) {
        return Ok(value);
    }
    let method = versioned_of(value).lookup(intern("__fspath__"));
    if method.is_empty() || method == NONE {
        return Err(type_error_about("expected str, bytes or os.PathLike object, not {}", value));
    }
    let path = call0(bind_descriptor(method, value, class_of(value))?)?;
    if is_text_or_bytes(path) { Ok(path) } else { Err(bad_answer(value, path)) }
}

#[opaque(writes())]
#[cold]
fn bad_answer(value: Value, path: Value) -> Gc<Exception> {
    let (class, found) = (type_name(value), type_name(path));
    error!(TypeError, "expected {class}.__fspath__() to return str or bytes, not {found}")
}

/// The bytes of a `str` or of a `bytes`, as the system takes them.
pub(crate) fn encoded(value: Value) -> PyResult<Gc<Str>> {
    match (plain(value).downcast::<Str>(), plain(value).downcast::<Bytes>()) {
        (Some(text), _) if text.len() == text.char_count() => Ok(text),
        (Some(text), _) => {
            let utf8 = form_named(None).expect("UTF-8 is built in");
            encode_as(utf8, text, Some(intern("surrogateescape")), Vec::new())
        }
        (_, Some(bytes)) => Ok(bytes.data),
        _ => Err(type_error_about("expected str or bytes, not {}", value)),
    }
}

pub(crate) fn c_string(bytes: &[u8]) -> PyResult<CString> {
    check_room(bytes.len())?;
    CString::new(bytes).map_err(|_| value_error("embedded null byte"))
}

pub(crate) fn decoded(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| from_os_string(OsStr::from_bytes(bytes)), new_str)
}

/// A `str`, a `bytes` or a path, as a C string.
pub(crate) struct Name(pub CString);

impl Name {
    pub fn of(value: Value) -> PyResult<CString> {
        c_string(encoded(file_system_path(value)?)?.as_bytes())
    }
}

impl NativeParameter for Name {
    fn take(bound: &mut Bound) -> PyResult<Name> {
        Name::of(bound.take_named()).map(Name)
    }
}

/// The path that a function has been given, or the descriptor in its place.
pub(crate) struct Path {
    /// What an error shows as its `filename`.
    pub shown: Value,
    pub place: Place,
}

/// What a system call needs of a path. It holds no guest value, so it may be used while other threads run.
#[derive(Default)]
pub(crate) struct Place {
    /// It is empty for a descriptor.
    pub name: CString,
    pub descriptor: Option<i32>,
}

impl Place {
    pub fn file(&self) -> Option<BorrowedFd<'static>> {
        self.descriptor.map(file)
    }
}

impl std::ops::Deref for Path {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl Path {
    pub fn of(value: Value, function: &str) -> PyResult<Path> {
        Path::called(value, function, "path")
    }

    /// One whose parameter has another name.
    pub fn called(value: Value, function: &str, parameter: &str) -> PyResult<Path> {
        Path::convert(value, function, parameter, "string, bytes or os.PathLike")
    }

    pub fn or_descriptor(value: Value, function: &str) -> PyResult<Path> {
        Path::convert_any(value, function, "string, bytes, os.PathLike or integer")
    }

    /// The same, with the current folder as the default.
    pub fn or_current(value: Value, function: &str) -> PyResult<Path> {
        match given(value) {
            Some(value) => Path::convert_any(value, function, "string, bytes, os.PathLike, integer or None"),
            None => Ok(Path { shown: NONE, place: Place { name: c".".into(), descriptor: None } }),
        }
    }

    fn convert_any(value: Value, function: &str, allowed: &str) -> PyResult<Path> {
        if is_text_or_bytes(value) || try_index(value)?.is_none() {
            return Path::convert(value, function, "path", allowed);
        }
        Ok(Path {
            shown: value,
            place: Place { name: CString::default(), descriptor: Some(descriptor_number(value)?) },
        })
    }

    fn convert(value: Value, function: &str, parameter: &str, allowed: &str) -> PyResult<Path> {
        let method = || present(versioned_of(value).lookup(intern("__fspath__")));
        if !is_text_or_bytes(value) && method().is_none_or(|method| method == NONE) {
            return Err(error!(
                TypeError,
                "{function}: {parameter} should be {allowed}, not {}",
                type_name(value)
            ));
        }
        let shown = file_system_path(value)?;
        let bytes = encoded(shown)?;
        if bytes.as_bytes().contains(&0) {
            return Err(error!(ValueError, "{function}: embedded null character in {parameter}"));
        }
        Ok(Path { shown, place: Place { name: c_string(bytes.as_bytes())?, descriptor: None } })
    }

    pub fn as_os_str(&self) -> &OsStr {
        OsStr::from_bytes(self.name.as_bytes())
    }

    /// A path to the same file that needs no `dir_fd`, for finding the dropped resources that concern it.
    pub fn within(&self, folder: Folder) -> Cow<'_, OsStr> {
        if folder == Folder::CURRENT || self.name.as_bytes().starts_with(b"/") {
            return self.as_os_str().into();
        }
        let mut path = OsString::from(format!("/proc/self/fd/{}/", folder.0));
        path.push(self.as_os_str());
        path.into()
    }

    /// Refuses the options that mean nothing with a descriptor.
    pub fn check_options(&self, function: &str, folder: Folder, follows_links: bool) -> PyResult<()> {
        match self.descriptor {
            Some(_) if folder != Folder::CURRENT => {
                Err(error!(ValueError, "{function}: can't specify both dir_fd and fd"))
            }
            Some(_) if !follows_links => {
                Err(error!(ValueError, "{function}: cannot use fd and follow_symlinks together"))
            }
            _ => Ok(()),
        }
    }

    pub fn is_bytes(&self) -> bool {
        plain(self.shown).is::<Bytes>()
    }

    /// A name that the system gave, as `bytes` if this path was.
    pub fn alike(&self, name: &[u8]) -> Value {
        if self.is_bytes() { new_bytes(name) } else { decoded(name) }
    }

    /// Makes a call that is about this path.
    pub fn call<T, E: Into<io::Error>>(
        &self,
        mut call: impl FnMut(&Place) -> Result<T, E> + Send,
    ) -> PyResult<T> {
        let place = &self.place;
        self.blame(persisting(|| call(place)))
    }

    pub fn blame<T>(&self, outcome: PyResult<T>) -> PyResult<T> {
        self.blame_as("filename", outcome)
    }

    pub fn blame_as<T>(&self, field: &'static str, outcome: PyResult<T>) -> PyResult<T> {
        if let Err(error) = outcome
            && error.is(Exc::OSError)
            && error.traceback.get().is_none()
        {
            // One that has a traceback came from a signal's handler.
            set_rare_field(Value::object(error), field, self.shown);
        }
        outcome
    }
}
