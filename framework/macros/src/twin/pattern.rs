//! Patterns: the shadows of their bindings, and guards for the values that they test.
//!
//! The variant of an enum is always a constant, so only literals, ranges and constants need guards.

use super::{Binding, Twin, recorder};
use crate::location::{self, quote};
use crate::names::{self, is_capitalised, is_constant, shadow_of, support};
use proc_macro2::{Ident, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit, Pat, PatIdent, RangeLimits};

type Path = Vec<u64>;

/// Calls `visit` on a pattern and all those inside it, each with the keys that lead to it.
fn walk<'a>(pattern: &'a Pat, path: &mut Path, visit: &mut dyn FnMut(&'a Pat, &Path)) {
    visit(pattern, path);
    let parts: Vec<(Option<u64>, &Pat)> = match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => vec![(None, inner)],
        Pat::Paren(inner) => vec![(None, &inner.pat)],
        Pat::Reference(inner) => vec![(None, &inner.pat)],
        Pat::Type(inner) => vec![(None, &inner.pat)],
        Pat::Or(choice) => choice.cases.iter().map(|case| (None, case)).collect(),
        Pat::Tuple(tuple) => (0..).map(Some).zip(&tuple.elems).collect(),
        Pat::Slice(array) => (0..).map(Some).zip(&array.elems).collect(),
        Pat::TupleStruct(tuple) => (0..).map(Some).zip(&tuple.elems).collect(),
        Pat::Struct(record) => {
            record.fields.iter().map(|field| (Some(names::key(&field.member)), &*field.pat)).collect()
        }
        _ => Vec::new(),
    };
    for (key, part) in parts {
        let depth = path.len();
        path.extend(key);
        walk(part, path, visit);
        path.truncate(depth);
    }
}

/// Each binding once for every place that it may come from.
fn sources(pattern: &Pat) -> Vec<(&PatIdent, Path)> {
    let mut found: Vec<(&PatIdent, Path)> = Vec::new();
    walk(pattern, &mut Vec::new(), &mut |part, path| {
        if let Pat::Ident(binding) = part
            && !is_capitalised(&binding.ident)
            && !found.iter().any(|other| other.0.ident == binding.ident && other.1 == *path)
        {
            found.push((binding, path.clone()));
        }
    });
    found
}

/// A name that the alternatives of an or-pattern bind at different places, as in `(x, 0) | (0, x)`, so that its
/// shadow depends on which one matched. A name that occurs twice outside an or-pattern is two locals, which macro
/// hygiene keeps apart.
fn ambiguous(pattern: &Pat) -> Option<&PatIdent> {
    let mut found = None;
    walk(pattern, &mut Vec::new(), &mut |part, _| {
        let Pat::Or(choice) = part else { return };
        let first = sources(&choice.cases[0]);
        let has_moved = |(binding, path): &(&PatIdent, Path)| {
            !first.iter().any(|other| other.0.ident == binding.ident && other.1 == *path)
        };
        found = found.or(sources(part).into_iter().find(has_moved).map(|source| source.0));
    });
    found
}

/// The pattern of a match arm, split up if its cases bind a name from different places.
pub fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(choice) if ambiguous(pattern).is_some() => choice.cases.iter().collect(),
        _ => vec![pattern],
    }
}

/// Whether a path in a pattern is taken for a variant or a unit struct, which needs no guard.
fn names_variant(path: &syn::Path) -> bool {
    path.segments.last().is_some_and(|last| is_capitalised(&last.ident) && !is_constant(&last.ident))
}

/// The pattern with `Variant {}` for `Variant`, which is an error if that is a constant or a binding.
pub fn checked(pattern: &Pat) -> Pat {
    struct Braces;

    impl VisitMut for Braces {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            let path = match pattern {
                Pat::Ident(binding) => binding.ident.clone().into(),
                Pat::Path(path) if path.qself.is_none() => path.path.clone(),
                _ => return visit_mut::visit_pat_mut(self, pattern),
            };
            if !names_variant(&path) {
                return visit_mut::visit_pat_mut(self, pattern);
            }
            *pattern = Pat::Verbatim(names::as_variant(&path, quote!({})));
        }
    }

    let mut pattern = pattern.clone();
    Braces.visit_pat_mut(&mut pattern);
    pattern
}

fn is_float(literal: &Lit) -> bool {
    matches!(literal, Lit::Float(_)) || literal.suffix().starts_with('f')
}

fn unsupported(pattern: &Pat) -> Option<&'static str> {
    let rest_before_end =
        |items: Vec<&Pat>| items.iter().rev().skip(1).any(|item| matches!(item, Pat::Rest(_)));
    let early_rest = "in traced code `..` must end its pattern; write `_` for each skipped field";
    match pattern {
        Pat::Slice(array) if rest_before_end(array.elems.iter().collect()) => Some(early_rest),
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) if matches!(**inner, Pat::Rest(_)) => {
            Some("the rest of an array cannot be bound in traced code; name each item, or index the array")
        }
        Pat::Macro(_) | Pat::Verbatim(_) => {
            Some("a macro in a pattern cannot be traced; write the pattern out")
        }
        Pat::Range(range)
            if range
                .start
                .iter()
                .chain(&range.end)
                .any(|bound| matches!(&**bound, Expr::Lit(bound) if is_float(&bound.lit))) =>
        {
            Some("a range of floats cannot be traced; compare with `<`")
        }
        Pat::Lit(literal) if is_float(&literal.lit) => {
            Some("a float pattern cannot be traced; compare with `==`")
        }
        Pat::Ident(binding) if binding.by_ref.is_some() && binding.mutability.is_some() => {
            Some("`ref mut` cannot be traced; bind a copy, and assign the whole value back")
        }
        Pat::Tuple(tuple) if rest_before_end(tuple.elems.iter().collect()) => Some(early_rest),
        Pat::TupleStruct(tuple) if rest_before_end(tuple.elems.iter().collect()) => Some(early_rest),
        _ => None,
    }
}

/// What a pattern asks of the number at its own place.
fn test(pattern: &Pat) -> Option<TokenStream> {
    let support = support();

    match pattern {
        Pat::Lit(literal) if !matches!(literal.lit, Lit::Str(_)) => {
            Some(quote!(#support::Test::Is((#literal) as i128 as u64)))
        }
        Pat::Ident(name) if is_constant(&name.ident) => Some(quote!(#support::Local::test(#name))),
        Pat::Path(path) if path.qself.is_some() || !names_variant(&path.path) => {
            Some(quote!(#support::Local::test(#path)))
        }
        Pat::Range(range) => {
            let excluded = u64::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
            let word = |bound: &Expr| match bound {
                Expr::Lit(_) => quote!(((#bound) as i128 as u64)),
                _ => quote!(#support::bound(#bound)),
            };
            Some(match (range.start.as_deref().map(word), range.end.as_deref().map(word)) {
                (Some(low), Some(high)) => {
                    quote!(#support::Test::Within(#low, #high.wrapping_sub(#excluded)))
                }
                (Some(low), None) => quote!(#support::Test::Below(#low)),
                (None, high) => quote!(#support::Test::Below(#high.wrapping_add(1 - #excluded))),
            })
        }
        _ => None,
    }
}

fn has_struct(pattern: &Pat) -> bool {
    let mut found = false;
    walk(pattern, &mut Vec::new(), &mut |part, _| found |= matches!(part, Pat::Struct(_)));
    found
}

/// `value`, which must not be a heap object, as a pattern would read its fields with no record.
fn destructured(value: &TokenStream) -> TokenStream {
    let helper = Twin::helper("destructured");
    quote!(#helper(#value))
}

impl Twin {
    /// `value`, guarded so that each of `patterns` matches it, or not, whenever the trace runs.
    pub(super) fn scrutinee(&mut self, value: &Expr, patterns: &[&Pat], at: usize) -> TokenStream {
        let mut tests: Vec<(Path, Vec<TokenStream>)> = Vec::new();
        for pattern in patterns {
            walk(pattern, &mut Vec::new(), &mut |part, path| match (
                test(part),
                tests.iter_mut().find(|each| each.0 == *path),
            ) {
                (Some(test), Some(group)) => group.1.push(test),
                (Some(test), None) => tests.push((path.clone(), vec![test])),
                (None, _) => {}
            });
        }
        let (place, mut value) = (location::of(value), self.expression(value, at));
        if patterns.iter().any(|pattern| has_struct(pattern)) {
            value = location::at(place, || destructured(&value));
        }
        let (support, temp, recorder) = (support(), self.temp(at), super::recorder_here());
        tests.iter().fold(value, |value, (path, tests)| {
            quote!(#support::probe(#value, #temp, &[#(#path),*], &[#(#tests),*], #recorder))
        })
    }

    /// Brings a pattern's bindings into scope, and gives their names and where they come from.
    fn introduce<'a>(&mut self, pattern: &'a Pat) -> Vec<(&'a PatIdent, Path)> {
        walk(pattern, &mut Vec::new(), &mut |part, _| {
            if let Some(advice) = unsupported(part) {
                self.reject(part, advice);
            }
        });
        let sources = sources(pattern);
        if let Some(binding) = ambiguous(pattern) {
            self.reject(
                binding,
                "in traced code a name must come from one place in a pattern; use one match arm for each",
            );
        }
        for (binding, _) in &sources {
            let kind = if binding.mutability.is_some() { Binding::Mutable } else { Binding::Fixed };
            self.locals.push((binding.ident.clone(), kind));
        }
        sources
    }

    /// The names of the shadows of a pattern's bindings, and their values, given the shadow of the whole.
    pub(super) fn bindings(&mut self, pattern: &Pat, whole: &TokenStream) -> (Vec<Ident>, Vec<TokenStream>) {
        let recorder = recorder();
        let shadow = |(binding, path): (&PatIdent, Path)| {
            let name = &binding.ident;
            let shadow = path.iter().fold(whole.clone(), |shadow, key| quote!(#recorder.part(#shadow, #key)));
            location::at(name.span(), || {
                let helper = Twin::helper("bind");
                (shadow_of(name), quote!(#helper(&#name, #shadow)))
            })
        };
        self.introduce(pattern).into_iter().map(shadow).unzip()
    }

    pub(super) fn bind(&mut self, pattern: &Pat, whole: &TokenStream) -> TokenStream {
        let (names, shadows) = self.bindings(pattern, whole);
        quote!(#(let mut #names = #shadows;)*)
    }

    pub(super) fn bind_parameter(&mut self, pattern: &Pat, incoming: &Ident) -> TokenStream {
        walk(pattern, &mut Vec::new(), &mut |part, _| match part {
            Pat::Ident(binding) if is_capitalised(&binding.ident) => {
                self.reject(part, "traced code takes this name for a constant; write it in lower case");
            }
            Pat::Struct(_) => {
                self.reject(part, "a struct pattern cannot be traced in a parameter; destructure with `let`");
            }
            _ => {}
        });
        self.bind(pattern, &quote!(*#incoming))
    }

    /// The shadows of bindings that are assigned later.
    pub(super) fn declare(&mut self, pattern: &Pat) -> TokenStream {
        let (support, outer) = (support(), self.locals.len());
        let names: Vec<Ident> =
            self.introduce(pattern).iter().map(|source| shadow_of(&source.0.ident)).collect();
        for local in &mut self.locals[outer..] {
            local.1 = Binding::Mutable;
        }
        quote!(#(let mut #names = #support::CONST;)*)
    }
}
