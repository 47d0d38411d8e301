//! What the rest of the library needs from Rust: regular expressions, clocks, chance and raw bytes.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;
use std::time::{Instant, UNIX_EPOCH};

use fancy_regex::{BytesMode, Regex, RegexBuilder, RegexInput};

use super::lists::element_index;
use super::*;

pub const PATTERN: Rows = builtins! {
    "init" => compile(0, 1),
};

pub const FUNCTIONS: Rows = builtins! {
    "match_groups" => groups[true](0, 1, 2),
    "search_groups" => groups[false](0, 1, 2),
    "wall_clock" => wall_clock(),
    "monotonic_clock" => monotonic_clock(),
    "random" => random(),
    "float_bits" => float_bits(0),
    "bits_float" => bits_float(0),
    "vm_path" => vm_path(),
    "unsupported" => refuse(0),
};

/// What a `Pattern` keeps in its hidden slot.
#[derive(Object)]
struct Compiled {
    regex: Native<Regex>,
}

#[opaque]
fn compile(pattern: Gc<Instance>, source: Gc<Str>) -> Attempt<()> {
    // The engine takes patterns as text, so other bytes are spelled as escapes.
    let spell =
        |&byte: &u8| if byte.is_ascii() { char::from(byte).to_string() } else { format!("\\x{byte:02x}") };
    let mut builder = RegexBuilder::new(&source.as_bytes().iter().map(spell).collect::<String>());
    let regex = builder.bytes_mode(BytesMode::Ascii).multi_line(true).dot_matches_new_line(true).build();
    let regex = regex.map_err(|error| raise_text("VM", format!("Cannot compile the pattern: {error}.")))?;
    pattern.attributes.set_hidden(NULL, Value::object(new!(Compiled { regex })));
    Ok(())
}

/// The start and end of each group of a match, which are both -1 for a group that took no part.
#[opaque(writes())]
fn groups(is_anchored: bool, pattern: Gc<Instance>, text: Gc<Str>, start: Option<i64>) -> Attempt<Gc<List>> {
    let Some(compiled) = pattern.attributes.get_hidden(NULL).downcast::<Compiled>() else {
        return Err(type_error("Pattern", Value::object(pattern)));
    };
    let start = start.map_or(Ok(0), |start| element_index(start, text.len()))?;
    let regex = compiled.regex.lend();
    let found = regex.captures_input(RegexInput::new(text.as_bytes()).from_pos(start).anchored(is_anchored));
    let found = found
        .map_err(|error| raise_text("VM", format!("Cannot match the pattern: {error}.")))?
        .ok_or(Stop::Fail)?;
    let spans =
        found.iter().map(|group| group.map_or([-1, -1], |group| [group.start() as i64, group.end() as i64]));
    List::collect(spans.map(|span| Value::object(List::of(&span.map(Value::int)))))
}

/// Nanoseconds since the Unix epoch. `monotonic_clock` counts nanoseconds too.
#[opaque(writes())]
fn wall_clock() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64
}

#[opaque(writes())]
fn monotonic_clock() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}

#[opaque(writes())]
fn random() -> i64 {
    (RandomState::new().hash_one(0) >> 1) as i64
}

#[opaque(writes())]
fn float_bits(value: Value) -> Attempt<i64> {
    Ok(crate::operators::number(value)?.to_bits() as i64)
}

#[opaque(writes())]
fn bits_float(bits: i64) -> Value {
    Value::float(f64::from_bits(bits as u64))
}

#[opaque(writes())]
fn vm_path() -> Value {
    string(std::env::current_exe().unwrap_or_default().as_os_str().as_bytes())
}

#[opaque(writes())]
fn refuse(feature: Gc<Str>) -> Attempt<()> {
    Err(unsupported(&feature.to_string()))
}
