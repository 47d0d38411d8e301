//! The module `_codecs`.

mod escapes;
mod utf7;

use minipy_builtins::text::codec::convert::{decode_as, encode_as};
use minipy_builtins::text::codec::form::{Form, Order, UNDEFINED};
use minipy_builtins::text::codec::registry::{self, Direction};
use minipy_builtins::text::codec::{handlers, name_or_default};
use minipy_core::buffers::access::BytesLike;
use minipy_core::containers::dict::Dict;
use minipy_core::function;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::calls::call_method;
use minipy_core::runtime::convert::{NativeParameter, from_argument};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{NONE, new_tuple, pair, present};
use minipy_core::text::bytes::bytes_of;
use minipy_core::text::utf8;
use tracewright::{Gc, Str, Value};

const BYTE_ORDER_MARK: u32 = 0xFEFF;

/// The parameter for the name of an error handler, which may be None.
pub(crate) struct Errors(pub Option<Gc<Str>>);

impl NativeParameter for Errors {
    fn take(bound: &mut Bound) -> PyResult<Errors> {
        present(bound.take_named()).filter(|&name| name != NONE).map(from_argument).transpose().map(Errors)
    }
}

/// The parameter for a bytes-like object, or a string that stands for its UTF-8.
struct Data(Gc<Str>);

impl NativeParameter for Data {
    fn take(bound: &mut Bound) -> PyResult<Data> {
        let value = bound.take_named();
        let bytes = if plain(value).is::<Str>() { call_method(plain(value), "encode", &[])? } else { value };
        Ok(Data(BytesLike::of(bytes)?.0))
    }
}

/// What an encoder returns: the bytes, and how much of its input it took.
pub(crate) fn encoder_result(bytes: &[u8], taken: usize) -> PyResult {
    Ok(pair(bytes_of(Str::try_new(bytes)?), Value::int(taken as i64)))
}

pub(crate) fn decoder_result(text: Gc<Str>, taken: usize) -> Value {
    pair(Value::object(text), Value::int(taken as i64))
}

fn encoded(form: Form, text: Gc<Str>, errors: Errors) -> PyResult {
    let mut out = Vec::new();
    if matches!(form, Form::Utf16(Order::Unmarked) | Form::Utf32(Order::Unmarked)) {
        form.put(BYTE_ORDER_MARK, &mut out)?;
    }
    Ok(pair(bytes_of(encode_as(form, text, errors.0, out)?), Value::int(text.char_count() as i64)))
}

fn decoded(form: Form, data: BytesLike, errors: Errors, is_final: bool) -> PyResult {
    let (text, taken) = decode_as(form, data.0, 0, errors.0, is_final)?;
    Ok(decoder_result(text, taken))
}

fn order_of(number: Option<i64>) -> Order {
    match number.unwrap_or(0) {
        0 => Order::Unmarked,
        ..0 => Order::Little,
        _ => Order::Big,
    }
}

/// The text, how many bytes it took and the order, which a leading mark gives unless the caller has.
fn decode_marked(
    form: fn(Order) -> Form,
    data: BytesLike,
    errors: Errors,
    order: Order,
    is_final: bool,
) -> PyResult<[Value; 3]> {
    let (mut order, mut start) = (order, 0);
    for marked in [Order::Little, Order::Big] {
        let mut mark = Vec::new();
        form(marked).put(BYTE_ORDER_MARK, &mut mark)?;
        if order == Order::Unmarked && data.starts_with(&mark) {
            (order, start) = (marked, mark.len());
        }
    }
    let (text, taken) = decode_as(form(order), data.0, start, errors.0, is_final)?;
    Ok([Value::object(text), Value::int(taken as i64), Value::int(order as i64)])
}

fn charmap(table: Option<Value>) -> Form {
    table.filter(|&table| table != NONE).map_or(Form::Latin1, Form::Charmap)
}

/// Inverts a table for decoding.
fn build_charmap(table: Gc<Str>) -> PyResult<Gc<Dict>> {
    if table.is_empty() {
        return Err(type_error("bad argument type for built-in operation"));
    }
    let inverse = Dict::new();
    for (byte, code) in
        (0..256).zip(utf8::code_points(table.as_bytes())).filter(|&(_, code)| code != UNDEFINED)
    {
        inverse.set(Value::int(code.into()), Value::int(byte))?;
    }
    Ok(inverse)
}

macro_rules! codec_module {
    (fixed: $($name:literal $form:expr,)* ; marked: $($wide:literal $wide_form:expr,)* ; $($row:expr,)*) => {
        &[
            $(
                function!(concat!($name, "_encode(str, errors=, /)"), |text, errors| encoded($form, text, errors)),
                function!(concat!($name, "_decode(data, errors=, final=, /)"), |data, errors, is_final| {
                    decoded($form, data, errors, is_final)
                }),
            )*
            $(
                function!(concat!($wide, "_encode(str, errors=, byteorder=, /)"), |text, errors, order| {
                    encoded($wide_form(order_of(order)), text, errors)
                }),
                function!(concat!($wide, "_decode(data, errors=, final=, /)"), |data, errors, is_final| {
                    decode_marked($wide_form, data, errors, Order::Unmarked, is_final).map(|all| new_tuple(&all[..2]))
                }),
                function!(concat!($wide, "_ex_decode(data, errors=, byteorder=, final=, /)"), |data, errors, order, is_final| {
                    decode_marked($wide_form, data, errors, order_of(order), is_final).map(|all| new_tuple(&all))
                }),
            )*
            $($row,)*
        ]
    };
}

pub(crate) const CODECS: ModuleDef = ModuleDef {
    name: "_codecs",
    members: codec_module! {
        fixed:
            "utf_8" Form::Utf8,
            "ascii" Form::Ascii,
            "latin_1" Form::Latin1,
            "utf_16_le" Form::Utf16(Order::Little),
            "utf_16_be" Form::Utf16(Order::Big),
            "utf_32_le" Form::Utf32(Order::Little),
            "utf_32_be" Form::Utf32(Order::Big),
        ;
        marked: "utf_16" Form::Utf16, "utf_32" Form::Utf32,;
        function!("charmap_encode(str, errors=, mapping=, /)", |text, errors, table| encoded(charmap(table), text, errors)),
        function!("charmap_decode(data, errors=, mapping=, /)", |data, errors, table| decoded(charmap(table), data, errors, true)),
        function!("charmap_build(map, /)", build_charmap),
        function!("readbuffer_encode(data, errors=, /)", |data: Data, _: Errors| encoder_result(data.0.as_bytes(), data.0.len())),
        function!("escape_encode(data, errors=, /)", escapes::encode_bytes),
        function!("escape_decode(data, errors=, /)", escapes::decode_bytes),
        function!("unicode_escape_encode(str, errors=, /)", escapes::encode_text),
        function!("unicode_escape_decode(data, errors=, final=, /)", escapes::decode_text),
        function!("raw_unicode_escape_encode(str, errors=, /)", escapes::encode_raw),
        function!("raw_unicode_escape_decode(data, errors=, final=, /)", escapes::decode_raw),
        function!("utf_7_encode(str, errors=, /)", utf7::encode),
        function!("utf_7_decode(data, errors=, final=, /)", utf7::decode),
        function!("register(search_function, /)", registry::register),
        function!("unregister(search_function, /)", registry::unregister),
        function!("lookup(encoding, /)", registry::lookup),
        function!("encode(obj, encoding=, errors=)", |object, name, errors: Errors| {
            registry::convert(Direction::Encode, object, name_or_default(name), errors.0)
        }),
        function!("decode(obj, encoding=, errors=)", |object, name, errors: Errors| {
            registry::convert(Direction::Decode, object, name_or_default(name), errors.0)
        }),
        function!("register_error(errors, handler, /)", handlers::register_error),
        function!("_unregister_error(errors, /)", handlers::unregister_error),
        function!("lookup_error(name, /)", handlers::lookup_error),
    },
};
