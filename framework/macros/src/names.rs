//! Naming conventions that generated code and the framework agree on.
//!
//! A macro sees no types, so letter case tells types and constants from functions and locals.

use crate::location::{self, quote};
use proc_macro2::{Ident, Span, TokenStream};
use quote::format_ident;
use syn::Member;
use syn::ext::IdentExt;

/// The path of the framework's support for generated code.
pub fn support() -> TokenStream {
    quote!(::tracewright::__twin)
}

/// A local of generated code, which the author's code can neither see nor hide.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(location::current()))
}

/// The twin of a method or associated function. The name is the advice in rustc's "no method" error.
pub fn twin_of(method: &Ident) -> Ident {
    format_ident!("{}__needs_traced_elidable_or_opaque", method.unraw(), span = method.span())
}

/// Whether this is one of the methods that have only a twin, which combinators are turned into.
pub fn is_twin_only(method: &Ident) -> bool {
    ["__success", "__succeed", "__fail"].iter().any(|it| method == it)
}

/// The constant by which a trait and its impls agree that a method has no twin.
pub fn native_marker(method: &Ident) -> Ident {
    format_ident!("{}__must_be_native_in_both_the_trait_and_the_impl", method.unraw(), span = method.span())
}

/// The shadow of a local. It has the local's hygiene.
pub fn shadow_of(local: &Ident) -> Ident {
    format_ident!("__shadow_{}", local.unraw(), span = local.span())
}

/// The twin of a local closure. It has the local's hygiene.
pub fn closure_twin(local: &Ident) -> Ident {
    format_ident!("__twin_{}", local.unraw(), span = local.span())
}

/// The local that says where `break` to this label leaves its shadow. It has the label's hygiene.
pub fn target_of(label: &syn::Lifetime) -> Ident {
    format_ident!("__target_{}", label.ident.unraw(), span = label.ident.span())
}

/// `path { fields }`, as an expression or a pattern. rustc refuses that if `path` is a function or a constant, and then
/// names the macro that is put round it here.
pub fn as_variant(path: &syn::Path, fields: TokenStream) -> TokenStream {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let is_standard =
        names.next().is_some_and(|last| ["Some", "None", "Ok", "Err", "Self"].iter().any(|it| last == it));
    if is_standard || names.next().is_some_and(is_capitalised) {
        return quote!(#path #fields);
    }
    quote!(::tracewright::__twin::name_functions_in_lower_case_and_constants_in_upper_case!(#path #fields))
}

pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn is_constant(name: &Ident) -> bool {
    is_capitalised(name) && !name.to_string().contains(char::is_lowercase)
}

pub fn is_primitive(name: &Ident) -> bool {
    const PRIMITIVES: [&str; 13] =
        ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f64", "bool", "char"];
    PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// What names a field in the shadow of an aggregate: its position, or a hash of its name.
pub fn key(member: &Member) -> u64 {
    match member {
        Member::Unnamed(index) => index.index.into(),
        Member::Named(name) => {
            let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, mix)
        }
    }
}
