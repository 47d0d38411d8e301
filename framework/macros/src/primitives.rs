//! `#[twins]`, by which the framework gives twins to functions whose native form is elsewhere.
//!
//! A function whose last parameter is the recorder is a twin already, and is only renamed. Any other is
//! translated. With a name, an impl block becomes an extension trait.
//!
//! The native form of a `pub` twin must be `#[has_twin]`, which is the mark of [`crate::hiding`]. Other twins have
//! their native form in the standard library or have none, so they wear the mark themselves.

use crate::hiding;
use crate::hints::{Hint, generated_attributes, twin_function};
use crate::names::{is_twin_only, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Block, Error, FnArg, ImplItem, Item, ItemFn, Signature, Visibility, parse_quote};

/// `owner` is the type or module that has the native function.
fn twin(
    visibility: &Visibility,
    signature: &Signature,
    body: &Block,
    name: Ident,
    owner: &TokenStream,
    errors: &mut Vec<Error>,
) -> syn::Result<ItemFn> {
    let twin = if signature.inputs.last().to_token_stream().to_string().ends_with("Recorder") {
        let signature = Signature { ident: name, ..signature.clone() };
        quote!(#signature #body)
    } else {
        twin_function(&Hint::Traced { unroll: true }, signature, Some(body), name, None, errors)
    };
    let mut twin: ItemFn = syn::parse2(quote!(#visibility #twin))?;
    if matches!(visibility, Visibility::Public(_)) {
        let (native, types) = (&signature.ident, signature.generics.type_params().map(|it| &it.ident));
        let arguments = twin.sig.inputs.iter().take(twin.sig.inputs.len() - 2).map(|input| match input {
            FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
            FnArg::Typed(typed) => typed.pat.to_token_stream(),
        });
        let call = quote!(#owner::#native::<#(#types),*>(#(#arguments),*));
        let check = hiding::require_mark(&call, native, "the native form of this twin needs #[has_twin]");
        let body = &twin.block;
        twin.block = parse_quote!({ #check #body });
    }
    Ok(twin)
}

pub fn expand(extension: Option<Ident>, item: &Item) -> syn::Result<TokenStream> {
    let (attributes, mut errors) = (generated_attributes(&[]), Vec::new());
    let mark = hiding::mark();
    let mark_unless_public =
        |visibility: &Visibility| (!matches!(visibility, Visibility::Public(_))).then_some(&mark);
    let expansion = match item {
        Item::Fn(ItemFn { vis, sig, block, .. }) => {
            let (name, twin_name) =
                (&sig.ident, Ident::new("needs_traced_elidable_or_opaque", sig.ident.span()));
            let twin = twin(vis, sig, block, twin_name, &quote!(crate), &mut errors)?;
            let mark = mark_unless_public(vis);
            quote!(#attributes #vis enum #name {} #attributes impl #name { #mark #twin })
        }
        Item::Impl(block) => {
            let (mut methods, mut marks) = (Vec::<ItemFn>::new(), Vec::new());
            for item in &block.items {
                let ImplItem::Fn(method) = item else { continue };
                let (visibility, name) = (&method.vis, twin_of(&method.sig.ident));
                methods.push(twin(visibility, &method.sig, &method.block, name, &quote!(Self), &mut errors)?);
                marks.push(mark_unless_public(visibility).filter(|_| !is_twin_only(&method.sig.ident)));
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
