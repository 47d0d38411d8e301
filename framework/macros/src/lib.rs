//! The attributes and derives of Tracewright. Use them through the `tracewright` crate.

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
pub fn derive_traced(_: TokenStream) -> TokenStream {
    TokenStream::new()
}
