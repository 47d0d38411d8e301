//! What `UnicodeEncodeError`, `UnicodeDecodeError` and `UnicodeTranslateError` add to other exceptions.

use tracewright::{Args, Gc, Str, Value};

use crate::buffers::access::BytesLike;
use crate::objects::exception::{Exception, initialise_exception};
use crate::objects::layout::{rare_field, set_rare_field};
use crate::protocol::conversions::{index, to_str};
use crate::runtime::convert::{Parameter, from_argument};
use crate::runtime::declare::Member;
use crate::runtime::errors::{PyResult, type_error};
use crate::runtime::signature::Keywords;
use crate::runtime::values::{NONE, present};
use crate::text::bytes::bytes_of;
use crate::text::quote::escape;
use crate::text::shared::Text;
use crate::text::utf8;
use crate::{error, getter, method, rare_attribute};

type E = Gc<Exception>;

/// Keeps the arguments as fields. An error of translation has no encoding.
fn initialise(error: E, args: Args, keywords: Keywords, verb: &str) -> PyResult<()> {
    initialise_exception(error, args, keywords)?;
    let fields = &["encoding", "object", "start", "end", "reason"][usize::from(verb == "translate")..];
    if args.len() != fields.len() {
        return Err(error!(
            TypeError,
            "function takes exactly {} arguments ({} given)",
            fields.len(),
            args.len()
        ));
    }
    for (&field, given) in fields.iter().zip(args.iter()) {
        let value = match field {
            "start" | "end" => Value::int(index(given)?),
            "object" if verb == "decode" => bytes_of(BytesLike::of(given)?.0),
            _ => from_argument::<Gc<Str>>(given).map(|_| given)?,
        };
        set_rare_field(Value::object(error), field, value);
    }
    Ok(())
}

fn describe(error: Value, verb: &str) -> PyResult<String> {
    let field = |name| rare_field(error, name).unwrap_or(NONE);
    if rare_field(error, "object").is_none() {
        return Ok(String::new());
    }
    let codec =
        if verb == "translate" { String::new() } else { format!("'{}' codec ", to_str(field("encoding"))?) };
    let reason = to_str(field("reason"))?;
    let object = Text::from_value(field("object")).ok().filter(|object| object.is_str == (verb != "decode"));
    let wanted = if verb == "decode" { "bytes" } else { "string" };
    let object =
        object.ok_or_else(|| error!(TypeError, "UnicodeError 'object' attribute must be a {wanted}"))?;
    let [start, end] = [field("start"), field("end")].map(|position| position.as_int().unwrap_or(0));
    let last = end.wrapping_sub(1);
    let culprit = match usize::try_from(start).ok().filter(|&at| at < object.unit_count() && start == last) {
        Some(at) if object.is_str => {
            let code = utf8::code_points(&object.bytes()[object.offset_of(at)..]).next().unwrap_or(0);
            format!("character '{}' in position {start}", escape(code))
        }
        Some(at) => format!("byte 0x{:02x} in position {start}", object.bytes()[at]),
        None => format!("{} in position {start}-{last}", if object.is_str { "characters" } else { "bytes" }),
    };
    Ok(format!("{codec}can't {verb} {culprit}: {reason}"))
}

macro_rules! position {
    ($name:literal) => {
        getter!(
            $name,
            |this: Value| rare_field(this, $name).unwrap_or(Value::int(0)),
            |this: Value, value: Value| {
                match present(value) {
                    Some(value) => {
                        index(value).map(|position| set_rare_field(this, $name, Value::int(position)))
                    }
                    None => Err(type_error("can't delete numeric/char attribute")),
                }
            }
        )
    };
}

macro_rules! members {
    ($verb:literal) => {
        &[
            method!("__init__(*args, **kwargs)", |error, args, keywords| initialise(
                error, args, keywords, $verb
            )),
            method!("__str__()", |error| describe(error, $verb)),
            rare_attribute!("encoding", Exception, |_: E| NONE),
            rare_attribute!("object", Exception, |_: E| NONE),
            rare_attribute!("reason", Exception, |_: E| NONE),
            position!("start"),
            position!("end"),
        ]
    };
}

pub(crate) const ENCODE_ERROR: &[Member] = members!("encode");
pub(crate) const DECODE_ERROR: &[Member] = members!("decode");
pub(crate) const TRANSLATE_ERROR: &[Member] = members!("translate");
