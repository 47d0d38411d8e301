//! The framework's modules form layers, and each names only those below it.
//!
//! The code that the macros generate names `twin` wherever it is expanded. That is no import, and is not counted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// Lowest first. Modules that share a layer do not name each other.
const LAYERS: &[&[&str]] = &[
    &["options"],
    &["vm"],
    &["heap"],
    &["frame", "hints"],
    &["observe"],
    &["record"],
    &["twin"],
    &["collections", "private"],
    &["object"],
    &["driver"],
    &["check", "concurrency", "report"],
    &["foreign"],
    &["support"],
    &["parts"],
    &["tools"],
    &["launch"],
    &["testing"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn tokens(file: &Path) -> Vec<TokenTree> {
    std::fs::read_to_string(file).unwrap().parse::<TokenStream>().unwrap().into_iter().collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The first name of each path in `a::b` or `{a::b, c}`.
fn heads(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(group) = token else { return vec![token.to_string()] };
    let tokens: Vec<_> = group.stream().into_iter().collect();
    tokens.split(|token| token.to_string() == ",").filter_map(<[_]>::first).flat_map(heads).collect()
}

/// The names that `tokens` look up in the crate's root, from a module that is `depth` below it.
fn names_in_root(tokens: &[TokenTree], depth: usize) -> Vec<String> {
    let text: Vec<String> = tokens
        .iter()
        .map(|it| if let TokenTree::Group(_) = it { String::new() } else { it.to_string() })
        .collect();
    let ways_up = [vec!["crate", ":", ":"], vec!["tracewright", ":", ":"], ["super", ":", ":"].repeat(depth)];
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if ways_up.iter().any(|way| index >= way.len() && text[index - way.len()..index] == way[..]) {
            names.extend(heads(token));
        }
        if let TokenTree::Group(group) = token {
            let is_module = index >= 2 && text[index - 2] == "mod";
            if !(is_module && text[index - 1] == "tests") {
                names.extend(names_in_root(&Vec::from_iter(group.stream()), depth + usize::from(is_module)));
            }
        }
    }
    names
}

/// For each name that the root re-exports, the highest module that it comes from, or none for a macro.
fn origins(source: &Path) -> BTreeMap<String, Option<String>> {
    let mut origins = BTreeMap::new();
    for item in tokens(&source.join("lib.rs")).split(|token| token.to_string() == ";") {
        let Some(start) = item.iter().position(|token| token.to_string() == "use") else { continue };
        let module = Some(item[start + 1].to_string()).filter(|module| layer(module).is_some());
        for name in heads(item.last().unwrap()) {
            let origin: &mut Option<String> = origins.entry(name).or_default();
            if module.as_deref().and_then(layer) > origin.as_deref().and_then(layer) {
                origin.clone_from(&module);
            }
        }
    }
    origins
}

#[test]
fn each_module_names_only_those_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (origins, mut faults, mut imports) = (origins(&source), Vec::new(), 0);
    for file in files(&source).into_iter().filter(|file| file.extension().is_some_and(|it| it == "rs")) {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        let parts: Vec<&str> =
            path.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
        if parts == ["lib"] || parts.ends_with(&["tests"]) {
            continue;
        }
        let own = layer(parts[0]).unwrap_or_else(|| panic!("give the module `{}` a layer", parts[0]));
        for name in names_in_root(&tokens(&file), parts.len()) {
            let module = match origins.get(&name) {
                _ if layer(&name).is_some() => &name,
                Some(Some(module)) => module,
                Some(None) => continue,
                None if name == "__private" => "private",
                None if name == "__test_every_mode" => "testing",
                None if name.starts_with("__") => "twin",
                // The root has the heap's names by a glob.
                None => "heap",
            };
            imports += 1;
            if module != parts[0] && layer(module) >= Some(own) {
                faults.push(format!("{}.rs names `{name}`, of `{module}`", path.display()));
            }
        }
    }
    assert!(imports > 200, "only {imports} imports were found");
    assert!(faults.is_empty(), "these point upward:\n{}", faults.join("\n"));
}
