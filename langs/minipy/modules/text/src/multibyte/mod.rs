//! The Chinese, Japanese and Korean codecs: `_multibytecodec`, and the modules that hand each codec to `encodings`.

mod charsets;
mod chinese;
mod codec;
pub(crate) mod incremental;
mod iso2022;
mod japanese;
mod korean;
mod scheme;
pub(crate) mod streams;
mod table;

use minipy_core::buffers::access::BytesLike;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::to_str;
use minipy_core::runtime::bootstrap::class_on_demand;
use minipy_core::runtime::declare::{ModuleDef, TypeDef};
use minipy_core::runtime::errors::{PyResult, type_error};
use minipy_core::{constant, error, function, method};
use tracewright::{Gc, Native, Object, Str, Value, new};

use crate::catalogue;
use crate::codecs::{Errors, decoder_result, encoder_result};
use crate::multibyte::charsets::{
    BIG5, BIG5_HKSCS, CP_949, CP_950, GB_2312, GBK, JIS_X_0213_2000, JIS_X_0213_2004,
};
use crate::multibyte::codec::Codec;
use crate::multibyte::japanese::{Cp932, EucJp, ShiftJis};
use crate::multibyte::scheme::DoubleByte;

#[derive(Object)]
#[object(family = catalogue::MULTIBYTE_CODEC)]
struct MultibyteCodec {
    codec: Native<Codec>,
}

/// These codecs take any object, and encode its `str`.
fn as_text(value: Value) -> PyResult<Gc<Str>> {
    plain(value).downcast().map_or_else(|| to_str(value), Ok)
}

fn encode(this: Gc<MultibyteCodec>, input: Value, errors: Errors) -> PyResult {
    let (codec, text) = (*this.codec.lend(), as_text(input)?);
    let (mut state, mut out) = (codec.scheme.first_state(false), Vec::new());
    codec.encode(&mut state, text, errors.0, true, &mut out)?;
    codec.scheme.reset(&mut state, &mut out);
    encoder_result(&out, text.char_count())
}

fn decode(this: Gc<MultibyteCodec>, input: BytesLike, errors: Errors) -> PyResult {
    let codec = *this.codec.lend();
    let (text, _) = codec.decode(&mut codec.scheme.first_state(true), input.0, errors.0, true)?;
    Ok(decoder_result(text, input.len()))
}

pub(crate) const CODEC: TypeDef = TypeDef::new(
    "MultibyteCodec",
    &[method!("encode(input, errors=)", encode), method!("decode(input, errors=)", decode)],
)
.module("_multibytecodec");

pub(crate) const MULTIBYTE: ModuleDef = ModuleDef {
    name: "_multibytecodec",
    members: &[
        constant!("MultibyteIncrementalEncoder", || class_on_demand(catalogue::MULTIBYTE_ENCODER)),
        constant!("MultibyteIncrementalDecoder", || class_on_demand(catalogue::MULTIBYTE_DECODER)),
        constant!("MultibyteStreamReader", || class_on_demand(catalogue::MULTIBYTE_READER)),
        constant!("MultibyteStreamWriter", || class_on_demand(catalogue::MULTIBYTE_WRITER)),
    ],
};

fn find_codec(codecs: &[Codec], name: Value) -> PyResult<Gc<MultibyteCodec>> {
    let name: Gc<Str> =
        plain(name).downcast().ok_or_else(|| type_error("encoding name must be a string."))?;
    let codec = codecs.iter().find(|codec| codec.name.as_bytes() == name.as_bytes());
    let codec = *codec.ok_or_else(|| error!(LookupError, "no such codec is supported."))?;
    class_on_demand(catalogue::MULTIBYTE_CODEC)?;
    Ok(new!(MultibyteCodec { codec: codec }))
}

macro_rules! modules {
    ($($constant:ident $module:literal { $($name:literal => $scheme:expr,)* })*) => {$(
        pub(crate) const $constant: ModuleDef = ModuleDef {
            name: $module,
            members: &[function!("getcodec(name, /)", |name| {
                static CODECS: &[Codec] = &[$(Codec { name: $name, scheme: &$scheme },)*];
                find_codec(CODECS, name)
            })],
        };
    )*};
}

modules! {
    CHINA "_codecs_cn" {
        "gb2312" => DoubleByte(&GB_2312),
        "gbk" => DoubleByte(&GBK),
        "gb18030" => chinese::Gb18030,
        "hz" => chinese::Hz,
    }
    TAIWAN "_codecs_tw" {
        "big5" => DoubleByte(&BIG5),
        "cp950" => DoubleByte(&CP_950),
    }
    HONG_KONG "_codecs_hk" {
        "big5hkscs" => DoubleByte(&BIG5_HKSCS),
    }
    KOREA "_codecs_kr" {
        "euc_kr" => korean::EucKr,
        "johab" => DoubleByte(&korean::JOHAB),
        "cp949" => DoubleByte(&CP_949),
    }
    JAPAN "_codecs_jp" {
        "cp932" => Cp932,
        "euc_jp" => EucJp(None),
        "euc_jisx0213" => EucJp(Some(&JIS_X_0213_2000)),
        "euc_jis_2004" => EucJp(Some(&JIS_X_0213_2004)),
        "shift_jis" => ShiftJis(None),
        "shift_jisx0213" => ShiftJis(Some(&JIS_X_0213_2000)),
        "shift_jis_2004" => ShiftJis(Some(&JIS_X_0213_2004)),
    }
    ISO_2022 "_codecs_iso2022" {
        "iso2022_kr" => iso2022::KR,
        "iso2022_jp" => iso2022::JP,
        "iso2022_jp_1" => iso2022::JP_1,
        "iso2022_jp_2" => iso2022::JP_2,
        "iso2022_jp_2004" => iso2022::JP_2004,
        "iso2022_jp_3" => iso2022::JP_3,
        "iso2022_jp_ext" => iso2022::JP_EXT,
    }
}
