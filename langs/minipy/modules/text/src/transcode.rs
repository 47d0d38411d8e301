//! The module `_transcode`: the native codecs, as the functions that `lib/_codecs.py` exports.

use minipy_builtins::text::codec::convert::{decode_as, encode_as};
use minipy_builtins::text::codec::form::{Form, Order};
use minipy_core::buffers::access::BytesLike;
use minipy_core::function;
use minipy_core::runtime::convert::{NativeParameter, from_argument};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::PyResult;
use minipy_core::runtime::signature::Bound;
use minipy_core::runtime::values::{NONE, new_tuple, pair, present};
use minipy_core::text::bytes::bytes_of;
use tracewright::{Gc, Str, Value};

const BYTE_ORDER_MARK: u32 = 0xFEFF;

/// The parameter for the name of an error handler, which may be None.
struct Errors(Option<Gc<Str>>);

impl NativeParameter for Errors {
    fn take(bound: &mut Bound) -> PyResult<Errors> {
        present(bound.take_named()).filter(|&name| name != NONE).map(from_argument).transpose().map(Errors)
    }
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
    Ok(pair(Value::object(text), Value::int(taken as i64)))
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

pub(crate) const TRANSCODE: ModuleDef = ModuleDef {
    name: "_transcode",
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
    },
};
