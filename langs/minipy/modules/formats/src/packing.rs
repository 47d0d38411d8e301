//! The functions of `struct`. Reading a format is about as quick as looking it up, so none is cached.

use minipy_builtins::numbers::complex::complex_parts;
use minipy_core::buffers::access::{BytesLike, WritableBytes, native_bytes};
use minipy_core::buffers::scalar::Scalar;
use minipy_core::buffers::view::view_of;
use minipy_core::containers::sequence::subscript;
use minipy_core::numbers::complex::new_complex;
use minipy_core::numbers::convert::to_float;
use minipy_core::objects::exception::{Exception, to_exception};
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::{call1, lookup_special};
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::convert::{NativeParameter, from_argument};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, memory_error, type_error_about, unless_raised};
use minipy_core::runtime::family;
use minipy_core::runtime::lazy::library;
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::special::Special;
use minipy_core::runtime::values::{Tuple, new_str};
use minipy_core::text::bytes::{Bytes, bytes_of, new_bytes};
use minipy_core::{error, function};
use tracewright::{Args, Buffer, Frozen, Gc, Str, Value};

/// A `struct.error`.
#[cold]
fn refusal(message: std::fmt::Arguments) -> Gc<Exception> {
    let error = library("_struct", "error").and_then(|class| call1(class, new_str(&message.to_string())));
    error.and_then(to_exception).unwrap_or_else(|error| error)
}

macro_rules! refuse {
    ($($format:tt)+) => { refusal(format_args!($($format)+)) };
}

#[derive(Clone, Copy)]
enum Kind {
    Scalar(Scalar),
    /// Two floats.
    Complex(Scalar),
    /// A string, which starts with its length if the code is `p`.
    Text,
}

#[derive(Clone, Copy)]
struct Field {
    code: u8,
    kind: Kind,
    offset: usize,
    size: usize,
}

#[derive(Clone, Copy)]
struct Format {
    text: Gc<Str>,
    size: usize,
    count: usize,
}

/// Calls `visit` with the first of each run of like fields and their number, and gives the total size.
fn walk(text: &[u8], mut visit: impl FnMut(Field, usize) -> PyResult<()>) -> PyResult<usize> {
    let too_long = || refuse!("total struct size too long");
    let is_native = !matches!(text, [b'=' | b'<' | b'>' | b'!', ..]);
    let (mut offset, mut repeat) = (0_usize, None::<usize>);
    for &code in &text[usize::from(!is_native || text.starts_with(b"@"))..] {
        if code.is_ascii_digit() {
            let tens = repeat.unwrap_or(0).checked_mul(10);
            repeat = Some(tens.and_then(|tens| tens.checked_add((code - b'0').into())).ok_or_else(too_long)?);
            continue;
        } else if repeat.is_none() && matches!(code, b' ' | b'\t'..=b'\r') {
            continue;
        }
        let repeat = repeat.take().unwrap_or(1);
        let (kind, alignment, size, count) = match (code, Scalar::of(code, is_native)) {
            (_, Some(scalar)) => (Kind::Scalar(scalar), scalar.size(), scalar.size(), repeat),
            (b's' | b'p' | b'x', _) => (Kind::Text, 1, repeat, 1),
            (b'F', _) => (Kind::Complex(Scalar::F32), 4, 8, repeat),
            (b'D', _) => (Kind::Complex(Scalar::F64), 8, 16, repeat),
            (0, _) => return Err(refuse!("embedded null character")),
            _ => return Err(refuse!("bad char in struct format")),
        };
        let start = if is_native { offset.next_multiple_of(alignment) } else { offset };
        let end = size.checked_mul(count).and_then(|length| length.checked_add(start));
        offset = end.filter(|&end| end <= isize::MAX as usize).ok_or_else(too_long)?;
        if code != b'x' {
            visit(Field { code, kind, offset: start, size }, count)?;
        }
    }
    if repeat.is_some() { Err(refuse!("repeat count given without format specifier")) } else { Ok(offset) }
}

impl NativeParameter for Format {
    fn take(bound: &mut Bound) -> PyResult<Format> {
        let value = bound.take_named();
        let text = plain(value).downcast::<Str>().or_else(|| Some(plain(value).downcast::<Bytes>()?.data));
        let complaint = "Struct() argument 1 must be a str or bytes object, not {}";
        let (text, mut count) = (text.ok_or_else(|| type_error_about(complaint, value))?, 0);
        let size = walk(text.as_bytes(), |_, fields| {
            count += fields;
            Ok(())
        })?;
        Ok(Format { text, size, count })
    }
}

impl Format {
    fn each_field(self, mut visit: impl FnMut(Field) -> PyResult<()>) -> PyResult<()> {
        let visit_run = |first: Field, count: usize| {
            (0..count).try_for_each(|nth| visit(Field { offset: first.offset + nth * first.size, ..first }))
        };
        walk(self.text.as_bytes(), visit_run).map(drop)
    }

    fn is_big_endian(self) -> bool {
        matches!(self.text.as_bytes(), [b'>' | b'!', ..])
    }

    fn put(self, target: &mut [u8], bits: u64) {
        target.copy_from_slice(&bits.to_le_bytes()[..target.len()]);
        if self.is_big_endian() {
            target.reverse();
        }
    }

    fn get(self, source: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.is_big_endian() { source.iter().fold(0, append) } else { source.iter().rev().fold(0, append) }
    }

    fn pack(self, values: Args, caller: &str) -> PyResult<Vec<u8>> {
        if values.len() != self.count {
            return Err(refuse!("{caller} expected {} items for packing (got {})", self.count, values.len()));
        }
        let (mut out, mut taken) = (Vec::new(), 0);
        out.try_reserve_exact(self.size)
            .ok()
            .filter(|()| self.size <= u32::MAX as usize)
            .ok_or_else(memory_error)?;
        out.resize(self.size, 0);
        self.each_field(|field| {
            let (target, value) = (&mut out[field.offset..][..field.size], values.get(taken));
            taken += 1;
            match field.kind {
                Kind::Scalar(scalar) => self.put(target, encode(field.code, scalar, value)?),
                Kind::Text => put_text(field.code, target, value)?,
                Kind::Complex(scalar) => {
                    let parts = unless_raised(Exc::TypeError, complex_parts(value))?;
                    let (real, imaginary) =
                        parts.ok_or_else(|| refuse!("required argument is not a complex"))?;
                    for (target, part) in target.chunks_mut(scalar.size()).zip([real, imaginary]) {
                        self.put(target, encode(b'f', scalar, Value::distinct_float(part))?);
                    }
                }
            }
            Ok(())
        })?;
        Ok(out)
    }

    /// `data` has exactly the format's size.
    fn unpack(self, data: &[u8]) -> PyResult<Tuple> {
        let values = Buffer::try_with_capacity(self.count)?;
        self.each_field(|field| {
            let source = &data[field.offset..][..field.size];
            values.push(match (field.kind, source) {
                (Kind::Scalar(scalar), _) => scalar.decode(self.get(source))?,
                (Kind::Text, [length, rest @ ..]) if field.code == b'p' => {
                    new_bytes(&rest[..rest.len().min((*length).into())])
                }
                (Kind::Text, _) => new_bytes(source),
                (Kind::Complex(scalar), _) => {
                    let (real, imaginary) = source.split_at(scalar.size());
                    let part = |bytes| from_argument::<f64>(scalar.decode(self.get(bytes))?);
                    new_complex(part(real)?, part(imaginary)?)
                }
            });
            Ok(())
        })?;
        Ok(Frozen::try_copy_of(values, 0..values.len())?)
    }
}

fn encode(code: u8, scalar: Scalar, value: Value) -> PyResult<u64> {
    let code = char::from(code);
    if scalar.is_float() {
        let number = to_float(value).map_err(|_| refuse!("required argument is not a float"))?;
        let overflows = scalar == Scalar::F32 && number.is_finite() && (number as f32).is_infinite();
        let bits = scalar.encode(Value::distinct_float(number))?.filter(|_| !overflows);
        return bits.ok_or_else(|| match exact_int(value) {
            Some(_) => refuse!("int too large to convert"),
            None => error!(OverflowError, "float too large to pack with {code} format"),
        });
    } else if let Some(bits) = scalar.encode_quickly(value) {
        return Ok(bits);
    } else if scalar == Scalar::Byte {
        let bits = scalar.encode(value).ok().flatten();
        return bits.ok_or_else(|| refuse!("char format requires a bytes object of length 1"));
    } else if scalar != Scalar::Bool && lookup_special(value, Special::Index).is_none() {
        return Err(refuse!("required argument is not an integer"));
    }
    let (least, most) = scalar.limits();
    // An address may be given as a negative number.
    let bits = scalar.encode(value)?.or(Scalar::I64.encode_quickly(value).filter(|_| code == 'P'));
    bits.ok_or_else(|| refuse!("'{code}' format requires {least} <= number <= {most}"))
}

fn put_text(code: u8, target: &mut [u8], value: Value) -> PyResult<()> {
    let is_text = matches!(plain(value).family(), family::BYTES | family::BYTE_ARRAY);
    let data = native_bytes(value)?.filter(|_| is_text);
    let data = data.ok_or_else(|| refuse!("argument for '{}' must be a bytes object", char::from(code)))?;
    let (prefix, body) = target.split_at_mut(usize::from(code == b'p').min(target.len()));
    let length = data.len().min(body.len());
    prefix.fill(length.min(255) as u8);
    body[..length].copy_from_slice(&data.as_bytes()[..length]);
    Ok(())
}

/// Where `size` bytes start that are `offset` from the start of a buffer, or from its end.
fn place(size: usize, offset: i64, length: usize, verb: &str, caller: &str) -> PyResult<usize> {
    let (wide, start) = (size as i128, i128::from(offset) + if offset < 0 { length as i128 } else { 0 });
    if offset < 0 && i128::from(offset) + wide > 0 {
        let lack = if verb == "pack" { "no space" } else { "not enough data" };
        Err(refuse!("{lack} to {verb} {size} bytes at offset {offset}"))
    } else if start < 0 {
        Err(refuse!("offset {offset} out of range for {length}-byte buffer"))
    } else if start + wide > length as i128 {
        Err(refuse!(
            "{caller} requires a buffer of at least {} bytes for {verb}ing {size} bytes at offset {start} \
             (actual buffer size is {length})",
            start + wide
        ))
    } else {
        Ok(start as usize)
    }
}

fn pack(format: Format, values: Args) -> PyResult {
    Ok(bytes_of(Str::try_new(&format.pack(values, "pack")?)?))
}

fn pack_into(format: Format, buffer: WritableBytes, offset: Value, values: Args) -> PyResult<()> {
    let offset = subscript(offset)?.map_or_else(|| index(offset), Ok)?;
    let start = place(format.size, offset, buffer.len(), "pack", "pack_into")?;
    buffer.write(start, &format.pack(values, "pack_into")?)
}

fn unpack(format: Format, data: BytesLike) -> PyResult<Tuple> {
    if data.len() != format.size {
        return Err(refuse!("unpack requires a buffer of {} bytes", format.size));
    }
    format.unpack(&data)
}

/// Of a mutable buffer, only the part that is read is copied.
fn unpack_from(format: Format, buffer: Value, offset: Option<i64>) -> PyResult<Tuple> {
    let start = |length| place(format.size, offset.unwrap_or(0), length, "unpack", "unpack_from");
    if !buffer.is::<Bytes>()
        && let Some(view) = view_of(buffer)?.filter(|view| view.is_contiguous())
    {
        let start = start(view.byte_count())?;
        let mut data = vec![0; format.size];
        view.read(start, &mut data)?;
        view.release()?;
        return format.unpack(&data);
    }
    let data = BytesLike::of(buffer)?;
    format.unpack(&data[start(data.len())?..][..format.size])
}

/// `lib/_struct.py` has the rest.
pub(crate) const PACKING: ModuleDef = ModuleDef {
    name: "_packing",
    members: &[
        function!("calcsize(format, /)", |format: Format| format.size),
        function!("pack(format, /, *values)", pack),
        function!("pack_into(format, buffer, offset, /, *values)", pack_into),
        function!("unpack(format, buffer, /)", unpack),
        function!("unpack_from(format, /, buffer, offset=)", unpack_from),
    ],
};
