//! What the framework's own debugger and coverage ask of a frame.

use minipy_compiler::{Code as Compiled, is_own_name};
use tracewright::{Frozen, Gc, Location, Value, opaque, tools};

use crate::containers::list::List;
use crate::interpreter::code::Code;
use crate::numbers::big::to_big;
use crate::objects::exception::Exception;
use crate::objects::function::Variable;
use crate::runtime::family;
use crate::runtime::values::{FALSE, NONE, TRUE, text_of, type_name};

const WORDS: [(&str, Value); 3] = [("None", NONE), ("True", TRUE), ("False", FALSE)];
/// The most items of a list or a tuple that are shown, and how deeply they may nest.
const MOST_ITEMS: usize = 20;
const DEEPEST: usize = 2;

pub(crate) fn variables(code: &Compiled) -> Vec<(String, u16)> {
    let shown = code.locals.iter().zip(0..).filter(|(local, _)| !is_own_name(&local.name));
    shown.map(|(local, register)| (local.name.clone(), register)).collect()
}

pub(crate) fn lines(code: &Compiled) -> Vec<u32> {
    let own = code.positions.iter().filter(|position| !position.is_implied).map(|position| position.line);
    let inner = code.children.iter().map(|child| child.code()).filter(|child| child.name != "__annotate__");
    own.chain(inner.flat_map(|child| lines(&child))).collect()
}

pub(crate) fn describe(value: Value) -> String {
    describe_within(value.downcast::<Variable>().map_or(value, |cell| cell.get()), DEEPEST)
}

fn describe_within(value: Value, depth: usize) -> String {
    let items = |count: usize, item: &dyn Fn(usize) -> Value| {
        let shown = if depth == 0 { 0 } else { count.min(MOST_ITEMS) };
        let texts = (0..shown).map(|index| describe_within(item(index), depth - 1));
        texts.chain((shown < count).then(|| "...".to_owned())).collect::<Vec<_>>().join(", ")
    };
    match value.family() {
        _ if value.is_empty() => "<unbound>".to_owned(),
        _ if let Some(word) = WORDS.iter().find(|word| word.1 == value) => word.0.to_owned(),
        family::INT | family::FLOAT | family::STR => tools::describe_literal(value),
        family::BIG_INT => to_big(value).to_string(),
        _ if let Some(list) = value.downcast::<List>() => {
            format!("[{}]", items(list.len(), &|at| list.get(at).unwrap_or(NONE)))
        }
        _ if let Some(tuple) = value.downcast::<Frozen<Value>>() => {
            format!("({})", items(tuple.len(), &|at| tuple.get(at)))
        }
        _ => format!("<{} object>", type_name(value)),
    }
}

pub(crate) fn assigned(text: &str, old: Value) -> Option<Value> {
    let value = WORDS
        .iter()
        .find(|word| word.0 == text.trim())
        .map(|word| word.1)
        .or_else(|| tools::parse_literal(text))?;
    let Some(cell) = old.downcast::<Variable>() else { return Some(value) };
    cell.set(value);
    Some(old)
}

#[opaque]
#[cold]
pub(crate) fn report_exception(code: Gc<Code>, pc: u32, error: Gc<Exception>) {
    let compiled = code.compiled();
    let place =
        Location::new(&compiled.qualified_name, text_of(code.file), compiled.positions[pc as usize].line);
    tools::report_exception(Value::object(error), &place);
}
