//! The texts that the JIT's report quotes, where it cannot read them from a file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use tracewright::{Gc, Native, Object, Str, Vector, new, quotes_sources};

use crate::runtime::embedded;
use crate::runtime::state::module_state;
use crate::runtime::values::text_of;

/// Many texts may have one name, such as `<string>`. So each has a string of its own for that name, by whose address it
/// is found.
#[derive(Object)]
struct Sources {
    /// It keeps those addresses in use.
    files: Gc<Vector<Gc<Str>>>,
    index: Native<RefCell<Index>>,
}

#[derive(Default)]
struct Index {
    /// For each name and text, its place in `files`.
    places: HashMap<String, HashMap<String, usize>>,
    /// For each address, a name that no other text has, and the text.
    texts: HashMap<usize, (String, String)>,
}

fn sources() -> Gc<Sources> {
    module_state(|| new!(Sources { files: Vector::new(), index: Default::default() }))
}

/// Keeps a text that is being compiled, if a report is wanted. Its code must have the result for its file.
pub fn keep(file: Gc<Str>, text: &[u8]) -> Gc<Str> {
    if !quotes_sources() {
        return file;
    }
    let (sources, name, text) = (sources(), text_of(file), String::from_utf8_lossy(text).into_owned());
    let Index { places, texts } = &mut *sources.index.borrow_mut();
    let namesakes = places.entry(name.clone()).or_default();
    let label = if namesakes.is_empty() { name } else { format!("{name} ({})", namesakes.len() + 1) };
    let place = *namesakes.entry(text).or_insert_with_key(|text| {
        let own = Str::new(file.as_bytes());
        texts.insert(Gc::address(own), (label, text.clone()));
        sources.files.push(own);
        sources.files.len() - 1
    });
    sources.files.get(place).unwrap_or(file)
}

fn kept(file: Gc<Str>, part: fn(&(String, String)) -> &String) -> Option<String> {
    let sources = quotes_sources().then(sources)?;
    sources.index.borrow().texts.get(&Gc::address(file)).map(part).cloned()
}

/// What the report calls a code's file.
pub(crate) fn label(file: Gc<Str>) -> String {
    kept(file, |kept| &kept.0).unwrap_or_else(|| text_of(file))
}

pub(crate) fn text(file: Gc<Str>) -> Option<String> {
    let embedded =
        || Some(String::from_utf8_lossy(embedded::contents(Path::new(&text_of(file)))?).into_owned());
    kept(file, |kept| &kept.1).or_else(embedded)
}
