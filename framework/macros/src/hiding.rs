//! Checks that no unannotated method hides a traced one: native code would call the first, and twins the second.
//!
//! Rust tries a receiver by value, then by reference, and only then dereferences it. A probe is a trait of our
//! own whose method applies at one of those earlier steps, so that any other which does is ambiguous.

use crate::location::{self, quote};
use crate::names::support;
use proc_macro2::{Ident, TokenStream};
use quote::format_ident;
use syn::ext::IdentExt;

/// A function for an inherent impl block, given its methods that take `&self` and those that take `&mut self`.
pub fn probes(shared: &[Ident], exclusive: &[Ident]) -> TokenStream {
    let all = [shared, exclusive].concat();
    let Some(first) = all.first() else { return TokenStream::new() };
    let name = format_ident!("__{}_is_not_hidden", first.unraw());
    let (by_value, by_reference) = (probe(&all, &all, &quote!(self)), probe(&all, exclusive, &quote!(&self)));
    quote!(#[allow(warnings, clippy::all, clippy::pedantic)] fn #name() { #by_value #by_reference })
}

/// Tries `methods` on the type's handle, and those that are `later` than this step on the type itself.
fn probe(methods: &[Ident], later: &[Ident], receiver: &TokenStream) -> TokenStream {
    let calls = methods.iter().map(|method| {
        location::at(method.span(), || {
            let support = support();
            let direct = later.contains(method).then(|| quote!(#support::any::<Self>().#method();));
            quote!(#direct #support::any::<<Self as #support::Held>::Handle>().#method();)
        })
    });
    quote!({
        trait AnotherTraitHidesThisTracedMethodSoRenameIt: Sized { #(fn #methods(#receiver) {})* }
        impl<Any> AnotherTraitHidesThisTracedMethodSoRenameIt for Any {}
        #(#calls)*
    })
}
