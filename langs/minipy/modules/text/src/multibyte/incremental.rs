//! The incremental encoder and decoder, and the `Coder` that they and the streams each hold.

use minipy_builtins::text::codec::recovery::codec_error;
use minipy_core::buffers::access::BytesLike;
use minipy_core::numbers::big::from_limbs;
use minipy_core::objects::layout::{Class, derive_from, plain};
use minipy_core::protocol::calls::{attribute, call_method};
use minipy_core::protocol::conversions::exact_int;
use minipy_core::runtime::convert::from_argument;
use minipy_core::runtime::declare::TypeDef;
use minipy_core::runtime::errors::{PyResult, check_room, type_error, type_error_about};
use minipy_core::runtime::values::{Tuple, pair};
use minipy_core::text::bytes::{Bytes, bytes_of, new_bytes};
use minipy_core::text::shared::Text;
use minipy_core::text::string::empty_str;
use minipy_core::{error, getter, method, static_method};
use tracewright::{Gc, Mut, Object, Str, Value, intern, new};

use crate::catalogue;
use crate::multibyte::codec::Codec;
use crate::multibyte::scheme::State;
use crate::multibyte::{MultibyteCodec, as_text};

/// The most bytes of input that may be held back.
const MAX_PENDING: usize = 8;

/// A codec in the middle of a text.
#[derive(Object)]
pub(super) struct Coder {
    codec: Gc<MultibyteCodec>,
    pub errors: Mut<Gc<Str>>,
    /// The bytes of a `State`, least significant first.
    state: Mut<u64>,
    /// The input that has been held back.
    pub pending: Mut<Gc<Str>>,
}

impl Coder {
    /// The codec is an attribute of the class.
    pub fn new(class: Gc<Class>, errors: Option<Gc<Str>>, is_decoding: bool) -> PyResult<Gc<Coder>> {
        let codec = attribute(Value::object(class), "codec")?.downcast::<MultibyteCodec>();
        let codec = codec.ok_or_else(|| type_error("codec is unexpected type"))?;
        let state = u64::from_le_bytes(codec.codec.lend().scheme.first_state(is_decoding));
        let errors = errors.unwrap_or_else(|| intern("strict"));
        Ok(new!(Coder { codec: codec, errors: errors, state: state, pending: empty_str() }))
    }

    /// Runs `work` on a copy of the state, as an error handler may come back to this object.
    fn with_state<T>(&self, work: impl FnOnce(Codec, &mut State) -> T) -> T {
        let (codec, mut state) = (*self.codec.codec.lend(), self.state.get().to_le_bytes());
        let outcome = work(codec, &mut state);
        self.state.set(u64::from_le_bytes(state));
        outcome
    }

    fn after_pending(&self, input: Gc<Str>) -> PyResult<Gc<Str>> {
        let pending = self.pending.get();
        if pending.is_empty() {
            return Ok(input);
        }
        check_room(input.len())?;
        Ok(Str::try_new(&[pending.as_bytes(), input.as_bytes()].concat())?)
    }

    fn hold_back(&self, input: Gc<Str>) -> PyResult<()> {
        if input.len() > MAX_PENDING {
            let (name, object) = (self.codec.codec.lend().name, Text { data: input, is_str: false });
            return Err(codec_error(name, object, 0..input.len(), "pending buffer overflow"));
        }
        self.pending.set(input);
        Ok(())
    }

    /// The last part of a text is followed by the way back to ASCII.
    pub fn encode(&self, input: Gc<Str>, is_final: bool) -> PyResult<Gc<Str>> {
        let (text, errors, mut out) = (self.after_pending(input)?, Some(self.errors.get()), Vec::new());
        self.hold_back(
            self.with_state(|codec, state| codec.encode(state, text, errors, is_final, &mut out))?,
        )?;
        if is_final {
            self.with_state(|codec, state| codec.scheme.reset(state, &mut out));
        }
        Ok(Str::try_new(&out)?)
    }

    pub fn decode(&self, input: Gc<Str>, is_final: bool) -> PyResult<Gc<Str>> {
        let (data, errors) = (self.after_pending(input)?, Some(self.errors.get()));
        // A failure at the end leaves what was held back, as more may yet come.
        if !is_final {
            self.pending.set(empty_str());
        }
        let (text, rest) = self.with_state(|codec, state| codec.decode(state, data, errors, is_final))?;
        self.hold_back(rest).and(Ok(text))
    }

    pub fn reset(&self) {
        self.with_state(|codec, state| codec.scheme.reset(state, &mut Vec::new()));
        self.pending.set(empty_str());
    }

    pub fn set_errors(&self, name: Value) -> PyResult<()> {
        if name.is_empty() {
            return Err(error!(AttributeError, "cannot delete attribute"));
        }
        self.errors.set(plain(name).downcast().ok_or_else(|| type_error("errors must be a string"))?);
        Ok(())
    }
}

/// The number that has these bytes, least significant first.
fn number_of(bytes: &[u8]) -> Value {
    let limb = |chunk: &[u8]| chunk.iter().rev().fold(0, |limb, &byte| limb << 8 | u64::from(byte));
    from_limbs(false, &Vec::from_iter(bytes.chunks(8).map(limb)))
}

fn bytes_of_number<const COUNT: usize>(number: Value) -> PyResult<[u8; COUNT]> {
    let number =
        exact_int(number).ok_or_else(|| type_error_about("a state must be an int, not {}", number))?;
    let bytes =
        call_method(number, "to_bytes", &[Value::int(COUNT as i64), Value::object(intern("little"))])?;
    Ok(*BytesLike::of(bytes)?.first_chunk().expect("there are as many bytes as were asked for"))
}

#[derive(Object)]
#[object(family = catalogue::MULTIBYTE_ENCODER)]
struct Encoder {
    coder: Gc<Coder>,
}

/// One number holds the length of the pending text, its UTF-8, and the codec's state.
fn encoder_state(this: Gc<Encoder>) -> Value {
    let pending = this.coder.pending.get();
    number_of(&[&[pending.len() as u8], pending.as_bytes(), &this.coder.state.get().to_le_bytes()].concat())
}

fn set_encoder_state(this: Gc<Encoder>, number: Value) -> PyResult<()> {
    let [length, bytes @ ..] = bytes_of_number::<{ 1 + MAX_PENDING + size_of::<State>() }>(number)?;
    if usize::from(length) > MAX_PENDING {
        let (name, object) = (this.coder.codec.codec.lend().name, Text { data: empty_str(), is_str: true });
        return Err(codec_error(name, object, 0..0, "pending buffer too large"));
    }
    let (pending, state) = bytes.split_at(length.into());
    this.coder.pending.set(from_argument(call_method(new_bytes(pending), "decode", &[])?)?);
    this.coder
        .state
        .set(u64::from_le_bytes(*state.first_chunk().expect("the state follows the longest text")));
    Ok(())
}

pub(crate) const ENCODER: TypeDef = TypeDef::new(
    "MultibyteIncrementalEncoder",
    &[
        static_method!("__new__(cls, /, errors=)", |class, errors| {
            Coder::new(class, errors, false)
                .map(|coder| derive_from(class, Value::object(new!(Encoder { coder: coder }))))
        }),
        method!("__init__(*args, **kwargs)", |_: Value| ()),
        method!("encode(input, final=)", |this: Gc<Encoder>, input, is_final| {
            this.coder.encode(as_text(input)?, is_final).map(bytes_of)
        }),
        method!("getstate()", encoder_state),
        method!("setstate(state, /)", set_encoder_state),
        method!("reset()", |this: Gc<Encoder>| this.coder.reset()),
        getter!("errors", |this: Gc<Encoder>| this.coder.errors.get(), |this: Gc<Encoder>, name| this
            .coder
            .set_errors(name)),
    ],
)
.subclassable()
.module("_multibytecodec");

#[derive(Object)]
#[object(family = catalogue::MULTIBYTE_DECODER)]
struct Decoder {
    coder: Gc<Coder>,
}

fn set_decoder_state(this: Gc<Decoder>, state: Tuple) -> PyResult<()> {
    let &[pending, number] = state.as_slice() else {
        return Err(type_error("setstate(): illegal state argument"));
    };
    let (pending, state) = (from_argument::<Gc<Bytes>>(pending)?, bytes_of_number(number)?);
    this.coder.hold_back(pending.data)?;
    this.coder.state.set(u64::from_le_bytes(state));
    Ok(())
}

pub(crate) const DECODER: TypeDef = TypeDef::new(
    "MultibyteIncrementalDecoder",
    &[
        static_method!("__new__(cls, /, errors=)", |class, errors| {
            Coder::new(class, errors, true)
                .map(|coder| derive_from(class, Value::object(new!(Decoder { coder: coder }))))
        }),
        method!("__init__(*args, **kwargs)", |_: Value| ()),
        method!("decode(input, final=)", |this: Gc<Decoder>, input: BytesLike, is_final| this
            .coder
            .decode(input.0, is_final)),
        method!("getstate()", |this: Gc<Decoder>| {
            pair(bytes_of(this.coder.pending.get()), number_of(&this.coder.state.get().to_le_bytes()))
        }),
        method!("setstate(state, /)", set_decoder_state),
        method!("reset()", |this: Gc<Decoder>| this.coder.reset()),
        getter!("errors", |this: Gc<Decoder>| this.coder.errors.get(), |this: Gc<Decoder>, name| this
            .coder
            .set_errors(name)),
    ],
)
.subclassable()
.module("_multibytecodec");
