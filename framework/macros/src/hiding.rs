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
    let by_value = probe(&all, &quote!(self), true);
    let by_reference = (!exclusive.is_empty()).then(|| probe(exclusive, &quote!(&self), false));
    quote!(#[allow(warnings, clippy::all, clippy::pedantic)] fn #name() { #by_value #by_reference })
}

fn probe(methods: &[Ident], receiver: &TokenStream, includes_handle: bool) -> TokenStream {
    let calls = methods.iter().map(|method| {
        location::at(method.span(), || {
            let support = support();
            let handle =
                includes_handle.then(|| quote!(let _ = <<Self as #support::Held>::Handle>::#method;));
            quote!(#support::any::<Self>().#method(); #handle)
        })
    });
    quote!({
        trait AnotherTraitHidesThisTracedMethodSoRenameIt: Sized { #(fn #methods(#receiver) {})* }
        impl<Any> AnotherTraitHidesThisTracedMethodSoRenameIt for Any {}
        #(#calls)*
    })
}
