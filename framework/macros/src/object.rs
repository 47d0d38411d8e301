//! `#[derive(Object)]` and `new!`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, ExprStruct, Fields, Result};

/// The expression in `#[object(family = ...)]`, if there is one.
fn family(input: &DeriveInput) -> Result<Option<Expr>> {
    let mut family = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("object")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("family") {
                return Err(meta.error("expected `family = ...`"));
            }
            family = Some(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(family)
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        return Err(Error::new(input.ident.span(), "an object must be a struct with named fields"));
    };
    let private = quote!(::tracewright::__private);
    let name = &input.ident;
    let text = name.to_string();
    let names = fields.named.iter().map(|field| &field.ident);
    let types: Vec<_> = fields.named.iter().map(|field| &field.ty).collect();
    let (parameters, arguments, bounds) = input.generics.split_for_impl();

    let family = match family(input)? {
        Some(family) => quote! {
            const {
                let family: u8 = #family;
                assert!(family >= ::tracewright::family::FIRST_FREE, "families start at `family::FIRST_FREE`");
                family
            }
        },
        None => quote!(::tracewright::family::OBJECT),
    };
    // Only a static has one address, and so one kind. A generic type cannot have a static of its own.
    let downcastable = input.generics.params.is_empty();
    let header = if downcastable {
        quote! {
            static INFO: #private::TypeInfo = <#name as #private::Fields>::INFO;
            INFO.header(#family)
        }
    } else {
        quote!(#private::TypeInfo::header(const { &<Self as #private::Fields>::INFO }, #family))
    };

    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters #private::Fields for #name #arguments #bounds {
            const HAS_POINTERS: bool = false #(| <#types as #private::Trace>::HAS_POINTERS)*;

            #[inline]
            fn trace_fields(&self, _marker: &mut #private::Marker) {
                #(#private::Trace::trace(&self.#names, _marker);)*
            }
        }

        #[automatically_derived]
        unsafe impl #parameters #private::Object for #name #arguments #bounds {
            const NAME: &'static str = #text;
            const HEAP_ONLY: bool = false #(| <#types as #private::Field>::HEAP_ONLY)*;
            const DOWNCASTABLE: bool = #downcastable;

            #[inline(always)]
            fn header() -> u64 {
                #header
            }
        }

        #[automatically_derived]
        impl #parameters #private::ObjectsMustNotImplementDrop for #name #arguments #bounds {}
    })
}

pub fn new(literal: &ExprStruct) -> Result<TokenStream> {
    if let Some(dots) = &literal.dot2_token {
        return Err(Error::new(dots.span(), "`new!` needs a value for every field"));
    }
    let path = &literal.path;
    let token = quote!(unsafe { ::tracewright::__private::Token::new() });
    let fields = literal.fields.iter().map(|field| {
        let (attributes, member, value) = (&field.attrs, &field.member, &field.expr);
        let init = quote_spanned!(value.span()=> ::tracewright::__private::Field::init);
        quote!(#(#attributes)* #member: #init(#value, #token))
    });
    Ok(quote!(::tracewright::__private::allocate_object(#path { #(#fields),* })))
}

/// The heap's half of `#[derive(Traced)]`: `Trace`, and `Word` for a fieldless enum.
pub fn storable(input: &DeriveInput) -> Result<TokenStream> {
    let private = quote!(::tracewright::__private);
    let name = &input.ident;
    let variants: Vec<(TokenStream, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let path = |name: &syn::Ident| quote!(Self::#name);
            data.variants.iter().map(|variant| (path(&variant.ident), &variant.fields)).collect()
        }
        Data::Union(_) => return Err(Error::new(name.span(), "a union cannot be traced")),
    };
    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(syn::parse_quote!(#private::Trace)));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let mut types: Vec<_> = variants.iter().flat_map(|(_, fields)| *fields).map(|field| &field.ty).collect();
    let mut seen = std::collections::HashSet::new();
    types.retain(|ty| seen.insert(quote!(#ty).to_string()));
    let arms = variants.iter().map(|(path, fields)| {
        let members = fields.members();
        let names: Vec<_> = (0..fields.len()).map(|index| quote::format_ident!("field{index}")).collect();
        quote!(#path { #(#members: ref #names),* } => { #(#private::Trace::trace(#names, _marker);)* })
    });
    let mut output = quote! {
        #[automatically_derived]
        unsafe impl #parameters #private::Trace for #name #arguments #bounds {
            const HAS_POINTERS: bool = false #(| <#types as #private::Trace>::HAS_POINTERS)*;

            #[inline]
            fn trace(&self, _marker: &mut #private::Marker) {
                match *self { #(#arms)* }
            }
        }
    };
    let is_fieldless = variants.iter().all(|(_, fields)| matches!(fields, Fields::Unit));
    if matches!(input.data, Data::Enum(_)) && is_fieldless && variants.len() > 1 {
        output.extend(quote! {
            #[automatically_derived]
            unsafe impl #private::Word for #name {
                const REPR: #private::Repr = #private::unsigned_repr::<Self>();

                #[inline(always)]
                fn to_word(self) -> u64 {
                    unsafe { #private::unsigned_to_word(self) }
                }

                #[inline(always)]
                unsafe fn from_word(word: u64) -> Self {
                    unsafe { ::core::mem::transmute_copy(&word) }
                }
            }
        });
    }
    Ok(output)
}
