//! `#[derive(Object)]` and `new!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, ExprStruct, Fields, GenericArgument, PathArguments, Result, Type};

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

/// The types that a field holds behind one of `std`'s pointers. `Native` tests its contents with an auto trait, which
/// these pointers have whatever they point to, so each of those types needs a test of its own.
fn behind_pointers(ty: &Type) -> Vec<&Type> {
    const POINTERS: [&str; 8] =
        ["Box", "Rc", "Arc", "BTreeMap", "BTreeSet", "LinkedList", "Sender", "Receiver"];
    // A signature may name values, but holds none.
    const HOLD_NO_ARGUMENT: [&str; 3] = ["Root", "TracedFn", "PhantomData"];
    let (inner, is_pointer): (Vec<&Type>, bool) = match ty {
        Type::Reference(reference) => (vec![&reference.elem], true),
        Type::Slice(syn::TypeSlice { elem, .. })
        | Type::Array(syn::TypeArray { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) => (vec![elem], false),
        Type::Tuple(tuple) => (tuple.elems.iter().collect(), false),
        Type::Path(path) => {
            let Some(syn::PathSegment { ident, arguments: PathArguments::AngleBracketed(list) }) =
                path.path.segments.last()
            else {
                return Vec::new();
            };
            if HOLD_NO_ARGUMENT.iter().any(|name| ident == name) {
                return Vec::new();
            }
            let types = list.args.iter().filter_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            });
            (types.collect(), POINTERS.iter().any(|name| ident == name))
        }
        _ => return Vec::new(),
    };
    let mut found: Vec<&Type> = inner.iter().flat_map(|ty| behind_pointers(ty)).collect();
    if is_pointer {
        found.extend(inner.into_iter().filter(|ty| !names_trait_object(ty.to_token_stream())));
    }
    found
}

/// Nothing is known of what a trait object holds, nor of a `RefCell` or the like that ends in one.
fn names_trait_object(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == "dyn",
        TokenTree::Group(group) => names_trait_object(group.stream()),
        _ => false,
    })
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        return Err(Error::new(input.ident.span(), "an object must be a struct with named fields"));
    };
    let private = quote!(::tracewright::__private);
    let name = &input.ident;
    let text = name.to_string();
    let names = fields.named.iter().map(|field| &field.ident);
    let fields_named = fields.named.iter().map(|syn::Field { ident: field, ty, .. }| {
        let text = format!("{name}::{}", field.to_token_stream());
        quote!(#private::FieldInfo {
            name: #text,
            offset: ::core::mem::offset_of!(Self, #field),
            scalar_bytes: <#ty as #private::Trace>::SCALAR_BYTES,
            reference_words: <#ty as #private::Trace>::REFERENCE_WORDS,
        })
    });
    let types: Vec<_> = fields.named.iter().map(|field| &field.ty).collect();
    let valueless = types.iter().flat_map(|ty| behind_pointers(ty));
    let valueless =
        valueless.map(|ty| quote_spanned!(ty.span()=> ::tracewright::__private::must_be_valueless::<#ty>();));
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

    let generics = &input.generics.params;
    let no_deref = crate::derive::forbid_deref(input);

    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters #private::Fields for #name #arguments #bounds {
            const HAS_POINTERS: bool = false #(| <#types as #private::Trace>::HAS_POINTERS)*;
            const FIELDS: &'static [#private::FieldInfo] = &[#(#fields_named),*];

            #[inline]
            fn trace_fields(&self, _marker: &mut #private::Marker) {
                #(#private::Trace::trace(&self.#names, _marker);)*
                #(#valueless)*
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

        ::tracewright::__twin::held_object!([#generics] #name #arguments #bounds);
        #no_deref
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
