//! `#[derive(Traced)]`: how a `Copy` struct or enum is flattened into words and shadowed.
//!
//! A struct is its fields in order. An enum is the fields of its variant, padded to the longest, and then
//! the variant's number. An enum without fields is one word, as it lies in memory.

use crate::names::{key, support};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Type, parse_quote};

struct Variant<'a> {
    /// Both a pattern and a constructor, over `names`.
    shape: TokenStream,
    names: Vec<Ident>,
    types: Vec<&'a Type>,
    keys: Vec<u64>,
    /// Where each field's words start, and last where they end.
    starts: Vec<TokenStream>,
    fields: &'a Fields,
}

impl Variant<'_> {
    fn new(path: TokenStream, fields: &Fields) -> Variant<'_> {
        let names: Vec<Ident> = (0..fields.len()).map(|index| format_ident!("field{index}")).collect();
        let types: Vec<&Type> = fields.iter().map(|field| &field.ty).collect();
        let sizes: Vec<_> = types
            .iter()
            .map(|ty| quote_spanned!(ty.span()=> <#ty as ::tracewright::Traced>::WORDS))
            .collect();
        let start = |index: usize| {
            let before = &sizes[..index];
            quote!((0 #(+ #before)*))
        };
        let members = fields.members();
        Variant {
            shape: quote!(#path { #(#members: #names),* }),
            keys: fields.members().map(|member| key(&member)).collect(),
            starts: (0..=types.len()).map(start).collect(),
            names,
            types,
            fields,
        }
    }
}

/// A field access through the author's `Deref` would run code that has no twin.
pub fn forbid_deref(input: &DeriveInput) -> TokenStream {
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    quote_spanned! {proc_macro2::Span::call_site().located_at(name.span())=>
        const _: () = {
            #[allow(dead_code)]
            trait TracedTypesMustNotImplementDerefWriteATracedMethodInstead {}
            impl<T: ::core::ops::Deref> TracedTypesMustNotImplementDerefWriteATracedMethodInstead for T {}
            impl #parameters TracedTypesMustNotImplementDerefWriteATracedMethodInstead for #name #arguments #bounds {}
        };
    }
}

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, support) = (&input.ident, support());
    let variants: Vec<Variant> = match &input.data {
        Data::Struct(data) => vec![Variant::new(quote!(Self), &data.fields)],
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            let no_deref = forbid_deref(input);
            return Ok(quote!(#support::fieldless_enum!(#name); #no_deref));
        }
        Data::Enum(data) => {
            let variants = data.variants.iter();
            variants
                .map(|syn::Variant { ident, fields, .. }| Variant::new(quote!(Self::#ident), fields))
                .collect()
        }
        Data::Union(_) => return Err(Error::new_spanned(name, "a union cannot be traced; use an enum")),
    };
    let is_enum = matches!(input.data, Data::Enum(_));
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::tracewright::Traced));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let mut types: Vec<&Type> = Vec::new();
    let mut lengths: Vec<String> = Vec::new();
    let mut ends = Vec::new();
    for variant in &variants {
        let end = &variant.starts[variant.types.len()];
        if !lengths.contains(&end.to_string()) {
            lengths.push(end.to_string());
            ends.push(end);
            types.extend(&variant.types);
        }
    }
    let tag_words = usize::from(is_enum);
    let tag = |number: usize| is_enum.then(|| quote!(words[Self::WORDS - 1] = #number as u64;));
    let read_tag = if is_enum { quote!(words[Self::WORDS - 1] as usize) } else { quote!(0) };
    let arms = |body: &dyn Fn(usize, &Variant) -> TokenStream| -> TokenStream {
        let arm = |(number, variant): (usize, &Variant)| {
            let (shape, body) = (&variant.shape, body(number, variant));
            quote!(#shape => { #body })
        };
        variants.iter().enumerate().map(arm).collect()
    };
    let trace = arms(&|_, Variant { names, .. }| quote!(#(#support::Trace::trace(#names, marker);)*));
    let write = arms(&|number, Variant { names, starts, .. }| {
        let tag = tag(number);
        quote!(#(::tracewright::Traced::write(#names, &mut words[#starts..]);)* #tag)
    });
    let lower = arms(
        &|_, Variant { names, starts, keys, .. }| quote!(#(::tracewright::Traced::lower(#names, recorder.part(shadow, #keys), &mut words[#starts..], recorder);)*),
    );
    let lift = arms(&|_, Variant { names, starts, keys, .. }| {
        quote! {
            let parts = [#(::tracewright::Traced::lift(#names, &words[#starts..], recorder)),*];
            recorder.aggregate(&[#(#keys),*], &parts)
        }
    });
    let fix_tag = is_enum.then(|| quote!(recorder.fix(words[Self::WORDS - 1]);));
    let read = variants.iter().enumerate().map(|(number, Variant { shape, names, starts, .. })| {
        quote!(#number => { #(let #names = unsafe { ::tracewright::Traced::read(&words[#starts..]) };)* #shape })
    });

    let Variant { shape, names, keys, starts, fields, types: first_types } = &variants[0];
    let is_green = |index: &usize| {
        fields
            .iter()
            .nth(*index)
            .is_some_and(|field| field.attrs.iter().any(|it| it.path().is_ident("green")))
    };
    let green = (0..if is_enum { 0 } else { names.len() }).map(|index| {
        let (start, end, ty) = (&starts[index], &starts[index + 1], first_types[index]);
        match is_green(&index) {
            true => quote!(((1 << #end) - (1 << #start))),
            false => quote!((<#ty as ::tracewright::Traced>::GREEN << #start)),
        }
    });
    let memory = if is_enum {
        quote!(#support::layout_unknown!();)
    } else {
        quote! {
            const STORABLE: bool = true #(&& <#first_types as #support::Held>::STORABLE)*;

            fn load(&self, owner: #support::Shadow, recorder: &mut #support::Recorder) -> #support::Shadow {
                let #shape = self;
                let parts = [#(#support::Held::load(#names, owner, recorder)),*];
                recorder.aggregate(&[#(#keys),*], &parts)
            }

            fn initialise(&self, owner: #support::Shadow, shadow: #support::Shadow, recorder: &mut #support::Recorder) {
                let #shape = self;
                #(#support::Held::initialise(#names, owner, recorder.part(shadow, #keys), recorder);)*
            }
        }
    };
    let slots_field = (!is_enum).then(|| {
        quote! {
            #[inline(always)]
            fn slots_field(self) -> ::core::option::Option<::tracewright::Slots> {
                let #shape = self;
                #(if const { <#first_types as ::tracewright::Traced>::SLOTS > 0 } {
                    return ::tracewright::Traced::slots_field(#names);
                })*
                ::core::option::Option::None
            }
        }
    });
    let no_deref = forbid_deref(input);

    Ok(quote! {
        #[allow(warnings, unused, clippy::all, clippy::pedantic)]
        const _: () = {
            #no_deref

            unsafe impl #parameters #support::Trace for #name #arguments #bounds {
                const HAS_POINTERS: bool = false #(|| <#types as #support::Trace>::HAS_POINTERS)*;

                fn trace(&self, marker: &mut #support::Marker) {
                    match self { #trace }
                }
            }

            impl #parameters #support::Local for #name #arguments #bounds {}
            impl #parameters #support::Destructure for #name #arguments #bounds {}

            unsafe impl #parameters #support::Held for #name #arguments #bounds {
                #support::carried_by_value!();
                #memory
            }

            unsafe impl #parameters ::tracewright::Traced for #name #arguments #bounds {
                const WORDS: usize = #support::longest(&[#(#ends),*]) + #tag_words;
                const GREEN: u64 = 0 #(| #green)*;
                const SLOTS: usize = 0 #(+ <#types as ::tracewright::Traced>::SLOTS)*;
                const HOLDS_ARGS: bool = false #(|| <#types as ::tracewright::Traced>::HOLDS_ARGS)*;

                #slots_field

                #[inline]
                fn write(self, words: &mut [u64]) {
                    match self { #write }
                }

                #[inline]
                unsafe fn read(words: &[u64]) -> Self {
                    match #read_tag { #(#read)* _ => #support::wrong_arity() }
                }

                fn lower(self, shadow: #support::Shadow, words: &mut [#support::Shadow], recorder: &mut #support::Recorder) {
                    match self { #lower }
                }

                fn lift(self, words: &[#support::Shadow], recorder: &mut #support::Recorder) -> #support::Shadow {
                    #fix_tag
                    match self { #lift }
                }
            }
        };
    })
}
