//! Finding the twin of a function that is called by its path, and wording the error if it has none.
//!
//! A free function's hint declares a type of the same name, which holds the twin. For a function without a hint, rustc
//! would say that it is no module. So a call of `f` imports it under an alias:
//!
//! ```text
//! use tracewright::__twin::WithoutHint as __Callee;       // once in each twin
//! ({ use f as __Callee; __Callee::needs_traced_elidable_or_opaque })(..)
//! ```
//!
//! If `f` is only a function, the inner import hides no type, and the call reaches the outer one, whose twin is our
//! error. An import is stricter than a call, though: it refuses a name that a glob or a macro has put over one of an outer
//! scope. A name for which that could be so is called directly.

use super::call::is_generated;
use crate::location::{self, quote};
use crate::names::{hidden, is_capitalised, is_primitive, support, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{ExprPath, PathSegment};

/// The lower-case names of functions, types and tools that every module has, but for those of `is_primitive`.
const PRELUDE: &str = "drop size_of size_of_val align_of align_of_val str i128 u128 f16 f32 f128 core alloc test \
                       proc_macro rustfmt clippy diagnostic miri rust_analyzer";

/// The import that each twin starts with.
pub(super) fn fallback() -> TokenStream {
    let (support, alias) = (support(), hidden("__Callee"));
    quote!(use #support::WithoutHint as #alias;)
}

/// Whether the macro's item may be inside a function. A macro is not told, but such an item is indented.
pub(super) fn may_be_nested() -> bool {
    proc_macro::Span::call_site().column() > 1
}

/// Whether the crate that is being compiled depends on one of this name. A macro runs inside rustc, and shares its arguments.
fn is_dependency(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        let arguments: Vec<String> =
            std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
        let crates = arguments.windows(2).filter(|pair| pair[0] == "--extern");
        crates.filter_map(|pair| Some(pair[1].split('=').next()?.rsplit(':').next()?.to_owned())).collect()
    });
    NAMES.iter().any(|it| it == name)
}

fn may_be_ambiguous(path: &syn::Path) -> bool {
    let first = &path.segments[0].ident;
    let name = first.unraw().to_string();
    path.leading_colon.is_none()
        && (is_primitive(first) || PRELUDE.split(' ').any(|it| it == name) || is_dependency(&name))
}

/// The twin of the function at `path`. That of `T::f` is another function of `T`. `is_in_block` tells whether a block
/// round the call may declare or import anything.
pub(super) fn twin_path(mut path: ExprPath, is_in_block: bool) -> TokenStream {
    let segments = &mut path.path.segments;
    let owner = segments.iter().rev().nth(1).map(|owner| &owner.ident);
    let associated =
        path.qself.is_some() || owner.is_some_and(|owner| is_capitalised(owner) || is_primitive(owner));
    let last = segments.last_mut().expect("a path has a segment");
    if associated {
        last.ident = twin_of(&last.ident);
        return path.into_token_stream();
    }
    let span = last.ident.span();
    let twin = PathSegment {
        ident: Ident::new("needs_traced_elidable_or_opaque", span),
        arguments: std::mem::take(&mut last.arguments),
    };
    if is_generated(&path.path) {
        return quote!(#path::#twin);
    }
    if is_in_block || may_be_ambiguous(&path.path) {
        return quote!((::tracewright::__twin::the_callee_needs_traced_elidable_or_opaque!(#path::#twin)));
    }
    location::at(span, || {
        let alias = hidden("__Callee");
        quote!(({ use #path as #alias; #alias::#twin }))
    })
}
