//! The attributes and derives of Tracewright. Use them through the `tracewright` crate.

mod object;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::visit_mut::VisitMut;

struct StripHints;

impl VisitMut for StripHints {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        let hints = ["traced", "elidable", "opaque", "native"];
        attributes.retain(|attribute| !hints.iter().any(|hint| attribute.path().is_ident(hint)));
    }
}

/// Marks code that traces inline.
#[proc_macro_attribute]
pub fn traced(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = syn::parse_macro_input!(item as syn::Item);
    StripHints.visit_item_mut(&mut item);
    item.into_token_stream().into()
}

/// Marks a function whose result depends on its arguments alone.
#[proc_macro_attribute]
pub fn elidable(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Marks a function that traces call.
#[proc_macro_attribute]
pub fn opaque(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Lets traced code hold values of a `Copy` struct or enum.
#[proc_macro_derive(Traced, attributes(green))]
pub fn derive_traced(item: TokenStream) -> TokenStream {
    object::storable(&syn::parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct with named fields live in the heap. `#[object(family = N)]` sets what `Value::family` gives.
#[proc_macro_derive(Object, attributes(object))]
pub fn derive_object(item: TokenStream) -> TokenStream {
    object::derive(&syn::parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Allocates an object: `new!(Point { x: 1, y })`. A `Mut`, `Quasi` or `Native` field is given its plain value.
#[proc_macro]
pub fn new(literal: TokenStream) -> TokenStream {
    object::new(&syn::parse_macro_input!(literal)).unwrap_or_else(syn::Error::into_compile_error).into()
}
