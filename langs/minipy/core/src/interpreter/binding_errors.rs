//! Explains why a call's arguments do not fit a function, in CPython's words and order.

use tracewright::{Args, Gc, Str, Value, opaque};

use crate::error;
use crate::interpreter::binding::default_for;
use crate::objects::exception::Exception;
use crate::objects::function::Function;
use crate::runtime::signature::Keywords;
use crate::runtime::values::{Tuple, text_of};

#[opaque]
#[cold]
pub(super) fn binding_error(function: Gc<Function>, args: Args, names: Option<Tuple>) -> Gc<Exception> {
    let (args, keywords) = Keywords::split(args, names);
    error!(TypeError, "{}() {}", function.qualified_name(), complaint(function, args.len(), keywords))
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

fn complaint(function: Gc<Function>, given: usize, keywords: Keywords) -> String {
    let code = function.code();
    let (positional, named) = (usize::from(code.positional), code.positional + code.keyword_only);
    let mut is_filled: Vec<bool> = (0..usize::from(named)).map(|at| at < given.min(positional)).collect();
    for (name, _) in keywords.iter() {
        match code.parameter_for(Value::object(name)).map(usize::from) {
            Some(at) if is_filled[at] => {
                return format!("got multiple values for argument '{}'", text_of(name));
            }
            Some(at) => is_filled[at] = true,
            None if code.has_star_keywords => {}
            None => return unexpected_keyword(function, name, keywords),
        }
    }
    if given > positional && !code.has_star_args {
        return too_many(function, given, is_filled[positional..].iter().filter(|&&filled| filled).count());
    }
    for (kind, registers) in [("positional", 0..code.positional), ("keyword-only", code.positional..named)] {
        let missing: Vec<String> = registers
            .filter(|&at| !is_filled[usize::from(at)] && default_for(function, code, at).is_none())
            .map(|at| format!("'{}'", text_of(code.parameter_name(at))))
            .collect();
        let list = match missing.as_slice() {
            [] => continue,
            [only] => only.clone(),
            [first, second] => format!("{first} and {second}"),
            [others @ .., last] => format!("{}, and {last}", others.join(", ")),
        };
        return format!(
            "missing {} required {kind} argument{}: {list}",
            missing.len(),
            plural(missing.len())
        );
    }
    "got arguments that it cannot take".to_owned()
}

fn unexpected_keyword(function: Gc<Function>, name: Gc<Str>, keywords: Keywords) -> String {
    let code = function.code();
    let misplaced: Vec<String> = (0..code.compiled().parameters.positional_only)
        .map(|register| code.parameter_name(register))
        .filter(|&parameter| keywords.iter().any(|(keyword, _)| keyword == parameter))
        .map(text_of)
        .collect();
    if misplaced.is_empty() {
        let allowed = code.compiled().parameters.positional_only..code.positional + code.keyword_only;
        let meant = closest(name.as_bytes(), allowed.map(|register| code.parameter_name(register)));
        let hint = meant.map(|meant| format!(". Did you mean '{}'?", text_of(meant))).unwrap_or_default();
        format!("got an unexpected keyword argument '{}'{hint}", text_of(name))
    } else {
        format!("got some positional-only arguments passed as keyword arguments: '{}'", misplaced.join(", "))
    }
}

/// The first of the names that are nearest to `wrong`, unless about a third of their letters would have to change.
fn closest(wrong: &[u8], names: impl Iterator<Item = Gc<Str>>) -> Option<Gc<Str>> {
    const LONGEST: usize = 80;
    let short = names.filter(|name| name.len().max(wrong.len()) <= LONGEST);
    let measured = short.map(|name| (edit_cost(wrong, name.as_bytes()), name));
    let near = measured.filter(|(cost, name)| *cost <= (wrong.len() + name.len() + 3) / 3);
    near.min_by_key(|(cost, _)| *cost).map(|(_, name)| name)
}

/// The edit distance, where a change of case costs 1 and any other edit 2.
fn edit_cost(from: &[u8], to: &[u8]) -> usize {
    let mut costs: Vec<usize> = (0..=to.len()).map(|length| 2 * length).collect();
    for old in from {
        let mut diagonal = costs[0];
        costs[0] += 2;
        for (at, new) in to.iter().enumerate() {
            let replaced = diagonal + usize::from(old != new) + usize::from(!old.eq_ignore_ascii_case(new));
            diagonal = costs[at + 1];
            costs[at + 1] = replaced.min(diagonal + 2).min(costs[at] + 2);
        }
    }
    costs[to.len()]
}

fn too_many(function: Gc<Function>, given: usize, keyword_only: usize) -> String {
    let most = usize::from(function.code().positional);
    let takes = match function.defaults.get().map_or(0, |defaults| defaults.len()) {
        0 => format!("{most} positional argument{}", plural(most)),
        optional => format!("from {} to {most} positional arguments", most.saturating_sub(optional)),
    };
    let got = match (given, keyword_only) {
        (1, 0) => "1 was".to_owned(),
        (_, 0) => format!("{given} were"),
        _ => format!(
            "{given} positional argument{} (and {keyword_only} keyword-only argument{}) were",
            plural(given),
            plural(keyword_only)
        ),
    };
    format!("takes {takes} but {got} given")
}
