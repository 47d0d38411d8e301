//! `#[twins]`, by which the framework gives twins to functions whose native form is elsewhere.
//!
//! A function whose last parameter is the recorder is a twin already, and is only renamed. Any other is
//! translated. With a name, an impl block becomes an extension trait.
//!
//! The native forms are out of reach, so the twins wear the marks of [`crate::hiding`].

use crate::hiding;
use crate::hints::{Hint, generated_attributes, twin_function};
use crate::names::{is_twin_only, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Block, Error, ImplItem, Item, ItemFn, Signature};

fn twin(signature: &Signature, body: &Block, name: Ident, errors: &mut Vec<Error>) -> TokenStream {
    if signature.inputs.last().to_token_stream().to_string().ends_with("Recorder") {
        let signature = Signature { ident: name, ..signature.clone() };
        return quote!(#signature #body);
    }
    twin_function(&Hint::Traced { unroll: true }, signature, Some(body), name, None, errors)
}

pub fn expand(extension: Option<Ident>, item: &Item) -> syn::Result<TokenStream> {
    let (attributes, mut errors) = (generated_attributes(&[]), Vec::new());
    let mark = hiding::mark();
    let expansion = match item {
        Item::Fn(ItemFn { vis, sig, block, .. }) => {
            let (name, twin_name) =
                (&sig.ident, Ident::new("needs_traced_elidable_or_opaque", sig.ident.span()));
            let twin = twin(sig, block, twin_name, &mut errors);
            quote!(#attributes #vis enum #name {} #attributes impl #name { #mark #vis #twin })
        }
        Item::Impl(block) => {
            let (mut methods, mut marks) = (Vec::<ItemFn>::new(), Vec::new());
            for item in &block.items {
                let ImplItem::Fn(method) = item else { continue };
                let (visibility, twin) =
                    (&method.vis, twin(&method.sig, &method.block, twin_of(&method.sig.ident), &mut errors));
                methods.push(syn::parse2(quote!(#visibility #twin))?);
                marks.push((!is_twin_only(&method.sig.ident)).then_some(&mark));
            }
            let (ty, (parameters, arguments, _)) = (&block.self_ty, block.generics.split_for_impl());
            let signatures = methods.iter().map(|method| &method.sig);
            match extension {
                Some(name) => quote! {
                    #attributes pub trait #name #parameters: Sized { #(#marks #signatures;)* }
                    #attributes impl #parameters #name #arguments for #ty { #(#methods)* }
                },
                None => quote!(#attributes impl #parameters #ty { #(#marks #methods)* }),
            }
        }
        _ => return Err(Error::new_spanned(item, "expected a function or an impl block")),
    };
    errors.into_iter().next().map_or(Ok(expansion), Err)
}
