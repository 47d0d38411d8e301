//! `#[traced]` on an impl of `From` or of an operator. The standard library's trait has no room for a twin, so the twin
//! goes into an impl of the framework's trait for that kind of operator.

use crate::location::quote;
use crate::names::{is_primitive, support};
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Error, ImplItem, ItemImpl, PathArguments, Type};

const BINARY: [(&str, &str); 10] = [
    ("Add", "add"),
    ("Sub", "sub"),
    ("Mul", "mul"),
    ("Div", "div"),
    ("Rem", "rem"),
    ("BitAnd", "bitand"),
    ("BitOr", "bitor"),
    ("BitXor", "bitxor"),
    ("Shl", "shl"),
    ("Shr", "shr"),
];

pub struct Overload {
    /// The one method that has a twin.
    method: String,
    /// The framework's trait, with its arguments.
    counterpart: TokenStream,
    /// What the impl says that `Self::Output` is.
    pub output: Option<Type>,
    /// What it converts from, if it is of `From`.
    source: Option<TokenStream>,
}

impl Overload {
    pub fn of(block: &ItemImpl) -> Option<Overload> {
        let implemented = block.trait_.as_ref()?.1.segments.last()?;
        let (name, support) = (implemented.ident.to_string(), support());
        let right = match &implemented.arguments {
            PathArguments::AngleBracketed(list) => list.args.first()?.to_token_stream(),
            _ => quote!(Self),
        };
        let output = block.items.iter().find_map(|item| match item {
            ImplItem::Type(alias) if alias.ident == "Output" => Some(alias.ty.clone()),
            _ => None,
        });
        let marker = |name: &str| {
            let name = Ident::new(name, implemented.ident.span());
            quote!(#support::operator::#name)
        };
        let (method, counterpart) = match name.as_str() {
            "From" => ("from".to_owned(), quote!(Convert<#right>)),
            "PartialEq" => ("eq".to_owned(), quote!(Equality<#right>)),
            "PartialOrd" => ("partial_cmp".to_owned(), quote!(Order<#right>)),
            "Neg" | "Not" => {
                let (marker, output) = (marker(&name), output.as_ref()?);
                (name.to_lowercase(), quote!(Unary<#marker, #output>))
            }
            _ => {
                let plain = name.strip_suffix("Assign").unwrap_or(&name);
                let (method, marker) = (BINARY.iter().find(|it| it.0 == plain)?.1, marker(plain));
                if plain == name {
                    let output = output.as_ref()?;
                    (method.to_owned(), quote!(Arithmetic<#marker, #right, #output>))
                } else {
                    (format!("{method}_assign"), quote!(Compound<#marker, #right>))
                }
            }
        };
        // Without that method, it is a trait of the author's that has the same name.
        block.items.iter().find(|item| matches!(item, ImplItem::Fn(it) if it.sig.ident == method))?;
        let source = (name == "From").then_some(right);
        Some(Overload { method, counterpart: quote!(#support::#counterpart), output, source })
    }

    pub fn check(&self, method: &Ident) -> syn::Result<()> {
        if *method == self.method {
            return Ok(());
        }
        let advice = format!("a trace works `{method}` out from `{}`; remove this method", self.method);
        Err(Error::new_spanned(method, advice))
    }

    /// The impls that hold `twin`.
    pub fn impls(&self, block: &ItemImpl, attributes: &TokenStream, twin: &TokenStream) -> TokenStream {
        let (ty, counterpart, support) = (&block.self_ty, &self.counterpart, support());
        let (parameters, _, bounds) = block.generics.split_for_impl();
        // Numbers have a twin of `from` already, and a second would make each call of it ambiguous.
        let is_number = matches!(&**ty, Type::Path(it) if it.path.get_ident().is_some_and(is_primitive));
        let by_name = self.source.iter().filter(|_| !is_number).map(
            |source| quote!(#attributes impl #parameters #support::FromTwin<#source> for #ty #bounds {}),
        );
        quote! {
            #attributes impl #parameters #counterpart for #ty #bounds { #[cold] #[inline(never)] #twin }
            #(#by_name)*
        }
    }
}
