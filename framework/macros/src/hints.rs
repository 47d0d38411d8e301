//! `#[traced]`, `#[elidable]` and `#[opaque]`: each adds twins beside an item.

use crate::hiding;
use crate::location::{self, quote};
use crate::names::{hidden, is_capitalised, native_marker, support, twin_of};
use crate::overload::Overload;
use crate::sugar::Sugar;
use crate::twin::{self, Calls, Parameter, extra_parameters};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, ExprClosure, FnArg, GenericParam, ImplItem, Item, ItemFn, ItemImpl, ItemTrait,
    Meta, Pat, Signature, Token, TraitItem, Type, parse_quote,
};

#[derive(Clone)]
pub enum Hint {
    Traced { unroll: bool },
    Elidable,
    Opaque { writes: Option<Vec<syn::Path>> },
    Native,
}

impl Hint {
    pub fn parse(name: &str, arguments: TokenStream) -> syn::Result<Hint> {
        let word = |expected: &str, advice: &str, input: ParseStream| match input.parse::<Option<Ident>>()? {
            Some(found) if found != expected => Err(Error::new(found.span(), advice)),
            found => Ok(found.is_some()),
        };
        let parser = |input: ParseStream| match name {
            "traced" => Ok(Hint::Traced { unroll: word("unroll", "expected `unroll` or nothing", input)? }),
            "elidable" => Ok(Hint::Elidable),
            "native" => Ok(Hint::Native),
            _ if word("writes", "expected `writes(Type::field, ...)` or nothing", input)? => {
                let list;
                syn::parenthesized!(list in input);
                let writes = Punctuated::<syn::Path, Token![,]>::parse_terminated(&list)?;
                Ok(Hint::Opaque { writes: Some(writes.into_iter().collect()) })
            }
            _ => Ok(Hint::Opaque { writes: None }),
        };
        parser.parse2(arguments)
    }

    /// Removes a method's own hint from its attributes.
    fn take(attributes: &mut Vec<Attribute>, inherited: &Hint) -> syn::Result<Hint> {
        let name =
            |attribute: &Attribute| attribute.path().segments.last().map(|last| last.ident.to_string());
        let is_hint = |attribute: &mut Attribute| {
            matches!(name(attribute).as_deref(), Some("traced" | "elidable" | "opaque" | "native"))
        };
        match &attributes.extract_if(.., is_hint).collect::<Vec<_>>()[..] {
            [] => Ok(inherited.clone()),
            [hint] => {
                let arguments =
                    if let Meta::List(list) = &hint.meta { list.tokens.clone() } else { TokenStream::new() };
                Hint::parse(&name(hint).unwrap_or_default(), arguments)
            }
            [_, second, ..] => Err(Error::new_spanned(second, "a function takes one hint")),
        }
    }
}

/// The item with its twins. After an error the item still stands, so that only that error is reported.
pub fn expand(hint: &Hint, mut item: Item) -> TokenStream {
    let mut errors = Vec::new();
    let beside = match (&mut item, hint) {
        (Item::Fn(function), _) => free_function(hint, function, &mut errors),
        (Item::Impl(block), Hint::Traced { .. }) => impl_block(hint, block, &mut errors),
        (Item::Trait(definition), Hint::Traced { .. }) => trait_definition(hint, definition, &mut errors),
        _ => {
            let advice = "this hint goes on a function; only #[traced] also goes on an impl block or a trait";
            Error::new_spanned(&item, advice).into_compile_error()
        }
    };
    let errors = errors.iter().map(Error::to_compile_error);
    quote!(#item #beside #(#errors)*)
}

pub fn generated_attributes(original: &[Attribute]) -> TokenStream {
    let conditions = original.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote! {
        #(#conditions)*
        #[doc(hidden)]
        #[allow(warnings, unused, nonstandard_style, irrefutable_let_patterns, clippy::all, clippy::pedantic)]
    }
}

/// Prepares the native form of a function that has a hint.
fn prepare(hint: &Hint, attributes: &mut Vec<Attribute>, signature: &Signature, body: &mut Block) {
    if matches!(hint, Hint::Traced { .. }) {
        Sugar.visit_block_mut(body);
        // The receiver may be a frame, which stays in registers only as long as its address goes to no call.
        if signature.receiver().is_some_and(|receiver| is_borrowed(&receiver.ty)) {
            inline(attributes);
        }
    }
}

fn inline(attributes: &mut Vec<Attribute>) {
    let decides = |attribute: &Attribute| {
        let is_conditional = attribute.path().is_ident("cfg_attr");
        ["inline", "cold"].iter().any(|name| {
            attribute.path().is_ident(name)
                || is_conditional && hiding::mentions(attribute.to_token_stream(), name)
        })
    };
    if !attributes.iter().any(decides) {
        attributes.push(parse_quote!(#[inline(always)]));
    }
}

fn free_function(hint: &Hint, function: &mut ItemFn, errors: &mut Vec<Error>) -> TokenStream {
    if let Some(receiver) = function.sig.receiver() {
        errors.push(Error::new_spanned(
            receiver,
            "a method takes its hint inside a `#[traced] impl`; mark the block too",
        ));
        return TokenStream::new();
    }
    prepare(hint, &mut function.attrs, &function.sig, &mut function.block);
    let (name, visibility, attributes) =
        (&function.sig.ident, &function.vis, generated_attributes(&function.attrs));
    let twin_name = Ident::new("needs_traced_elidable_or_opaque", name.span());
    let twin =
        twin_function(hint, &function.sig, Some(&function.block), twin_name, Some(&quote!(#name)), errors);
    let mark = hiding::mark_function(&mut function.attrs, name, Some(&function.block));
    quote! {
        #attributes #visibility enum #name {}
        #attributes impl #name { #mark #[cold] #[inline(never)] #visibility #twin }
    }
}

/// Whether this is a method of `Frame` that is `#[native]` in the trait. An impl need not repeat that, since every
/// VM has one, and rustc's error for a forgotten `#[native]` would be obscure.
fn is_native_in_frame(implemented: &syn::Path, method: &Ident) -> bool {
    implemented.segments.last().is_some_and(|last| last.ident == "Frame")
        && !["step", "overflow", "interrupt", "returned", "out_of_memory", "arrived"]
            .iter()
            .any(|traced| method == traced)
}

fn overloading_block(
    inherited: &Hint,
    overload: &Overload,
    block: &mut ItemImpl,
    errors: &mut Vec<Error>,
) -> TokenStream {
    let implemented = block.trait_.as_ref().map(|implemented| implemented.1.clone());
    let mut twin = TokenStream::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let name = &method.sig.ident;
        let hint = match Hint::take(&mut method.attrs, inherited)
            .and_then(|hint| overload.check(name).map(|()| hint))
        {
            Ok(Hint::Native) => return TokenStream::new(),
            Ok(hint) => hint,
            Err(error) => {
                errors.push(error);
                continue;
            }
        };
        prepare(&hint, &mut method.attrs, &method.sig, &mut method.block);
        let mut signature = method.sig.clone();
        if let Some(output) = &overload.output {
            signature.output = parse_quote!(-> #output);
        }
        let (twin_name, native) = (Ident::new("__twin", name.span()), quote!(<Self as #implemented>::#name));
        twin = twin_function(&hint, &signature, Some(&method.block), twin_name, Some(&native), errors);
    }
    overload.impls(block, &generated_attributes(&block.attrs), &twin)
}

fn impl_block(inherited: &Hint, block: &mut ItemImpl, errors: &mut Vec<Error>) -> TokenStream {
    if let Some(overload) = Overload::of(block) {
        return overloading_block(inherited, &overload, block, errors);
    }
    let implemented = block.trait_.as_ref().map(|implemented| &implemented.1);
    let owner = implemented.map_or(quote!(Self), |implemented| quote!(<Self as #implemented>));
    let mut added = TokenStream::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let is_native =
            implemented.is_some_and(|implemented| is_native_in_frame(implemented, &method.sig.ident));
        let hint = Hint::take(&mut method.attrs, if is_native { &Hint::Native } else { inherited })
            .unwrap_or_else(|error| {
                errors.push(error);
                Hint::Native
            });
        prepare(&hint, &mut method.attrs, &method.sig, &mut method.block);
        if is_native && method.sig.ident == "position" {
            inline(&mut method.attrs);
        }
        let (name, visibility, attributes) =
            (&method.sig.ident, &method.vis, generated_attributes(&method.attrs));
        if matches!(hint, Hint::Native) {
            let marker = native_marker(name);
            let marker = location::at(name.span(), || quote!(const #marker: () = ();));
            if implemented.is_some() {
                added.extend(quote!(#attributes #marker));
            }
            continue;
        }
        let twin = twin_function(
            &hint,
            &method.sig,
            Some(&method.block),
            twin_of(name),
            Some(&quote!(#owner::#name)),
            errors,
        );
        // A call of a trait's method resolves to the declaration, so that has the mark.
        let mark = implemented
            .is_none()
            .then(|| hiding::mark_function(&mut method.attrs, name, Some(&method.block)));
        added.extend(quote!(#attributes #mark #[cold] #[inline(never)] #visibility #twin));
    }
    if implemented.is_some() {
        added.extend(quote!(
            #[doc(hidden)]
            const THIS_IMPL_NEEDS_THE_TRACED_ATTRIBUTE: () = ();
        ));
    }
    block.items.push(ImplItem::Verbatim(added));
    TokenStream::new()
}

fn trait_definition(inherited: &Hint, definition: &mut ItemTrait, errors: &mut Vec<Error>) -> TokenStream {
    let mut added = quote!(
        #[doc(hidden)]
        const THIS_IMPL_NEEDS_THE_TRACED_ATTRIBUTE: ();
    );
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let hint = Hint::take(&mut method.attrs, inherited).unwrap_or_else(|error| {
            errors.push(error);
            Hint::Native
        });
        if let Some(body) = &mut method.default {
            prepare(&hint, &mut method.attrs, &method.sig, body);
        }
        let (name, attributes) = (&method.sig.ident, generated_attributes(&method.attrs));
        let member = if matches!(hint, Hint::Native) {
            let marker = native_marker(name);
            quote!(const #marker: () = ();)
        } else {
            let body = method.default.as_ref();
            let twin =
                twin_function(&hint, &method.sig, body, twin_of(name), Some(&quote!(Self::#name)), errors);
            let mark = hiding::mark_function(&mut method.attrs, name, body);
            quote!(#mark #twin)
        };
        added.extend(quote!(#attributes #member));
    }
    definition.items.push(TraitItem::Verbatim(added));
    TokenStream::new()
}

fn reference(ty: &Type) -> Option<&syn::TypeReference> {
    match ty {
        Type::Reference(reference) => Some(reference),
        Type::Group(inner) => reference(&inner.elem),
        _ => None,
    }
}

pub fn is_borrowed(ty: &Type) -> bool {
    reference(ty).is_some_and(|reference| reference.mutability.is_some())
}

/// The twin, called `name`, of the function at the path `native`. Without a path, `body` never runs natively.
pub fn twin_function(
    hint: &Hint,
    original: &Signature,
    body: Option<&Block>,
    name: Ident,
    native: Option<&TokenStream>,
    errors: &mut Vec<Error>,
) -> TokenStream {
    let mut signature = Signature { ident: name, constness: None, ..original.clone() };
    let calls = if native.is_some() { Calls::Checked } else { Calls::Unchecked };
    let body = location::at(original.ident.span(), || match (hint, body) {
        _ if original.asyncness.is_some() => Err(Error::new_spanned(
            original.asyncness,
            "an `async` function cannot take a hint; suspend a `Frame` with `Slots::save` instead",
        )),
        (_, None) => Ok(quote!(;)),
        // A constant with a lower-case name would be taken for a binding in a pattern, and get no guard.
        (Hint::Traced { unroll }, Some(body)) => twin::translate(&parameters(original), body, *unroll, calls)
            .map(|body| quote!({ #![deny(non_upper_case_globals, unfulfilled_lint_expectations)] #body })),
        _ => residual_call(
            hint,
            &mut signature,
            &original.ident,
            native.expect("a residual call has a callee"),
        ),
    });
    let body = body.unwrap_or_else(|error| {
        errors.push(error);
        quote!({ ::core::unreachable!() })
    });
    let (support, (shadows, recorder)) = (support(), extra_parameters());
    signature.inputs.push(parse_quote!(#shadows: &mut [#support::Shadow]));
    signature.inputs.push(parse_quote!(#recorder: &mut #support::Recorder));
    quote!(#signature #body)
}

fn parameters(signature: &Signature) -> Vec<Parameter<'_>> {
    let parameters = signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => Parameter::Receiver {
            token: Ident::new("self", receiver.self_token.span),
            borrowed: is_borrowed(&receiver.ty),
            mutable: receiver.mutability.is_some(),
        },
        FnArg::Typed(typed) => Parameter::Typed { pattern: &typed.pat, borrowed: is_borrowed(&typed.ty) },
    });
    parameters.collect()
}

/// The body of a twin that records a call of the function in place of its actions.
fn residual_call(
    hint: &Hint,
    signature: &mut Signature,
    name: &Ident,
    native: &TokenStream,
) -> syn::Result<TokenStream> {
    let support = support();
    let (mut values, mut pattern, mut arguments) = (quote!(()), quote!(()), Vec::new());
    for (index, input) in signature.inputs.iter_mut().enumerate().rev() {
        let parameter = hidden(&format!("__argument{index}"));
        let (value, ty) = match input {
            FnArg::Receiver(receiver) => (receiver.self_token.to_token_stream(), &*receiver.ty),
            FnArg::Typed(typed) => {
                *typed.pat = parse_quote!(#parameter);
                // The only text that a trace holds is static. Other text comes by way of `twin::text`.
                if reference(&typed.ty).is_some_and(|it| it.elem.to_token_stream().to_string() == "str")
                    && !is_borrowed(&typed.ty)
                {
                    *typed.ty = syn::parse_quote_spanned!(typed.ty.span()=> &'static str);
                }
                (quote!(#parameter), &*typed.ty)
            }
        };
        let is_static = |reference: &&syn::TypeReference| {
            reference.lifetime.as_ref().is_some_and(|it| it.ident == "static")
        };
        let passed = quote_spanned!(ty.span()=> ::tracewright::__twin::passed::<#ty>);
        let (value, argument) = match reference(ty).filter(|reference| !is_static(reference)) {
            Some(reference) if reference.mutability.is_some() => {
                let advice = "a trace cannot lend `&mut` to a call; pass the value and return the new one";
                return Err(Error::new_spanned(ty, advice));
            }
            Some(reference) => {
                let held = &reference.elem;
                let held = quote_spanned!(ty.span()=> <#held as ::tracewright::__twin::Held>);
                (quote!(#held::carry(#value)), quote!(#held::uncarry(&#parameter)))
            }
            None => (quote!(#passed(#value)), quote!(#parameter)),
        };
        (values, pattern) = (quote!((#value, #values)), quote!((#parameter, #pattern)));
        arguments.insert(0, argument);
    }
    let effects = match hint {
        Hint::Opaque { writes: Some(writes) } => {
            let (writes, list) = (writes.iter().map(written), hidden("__aliases"));
            quote!(Writes(|#list| { #(#writes(#list);)* }))
        }
        Hint::Opaque { writes: None } => quote!(Anything),
        _ => quote!(Elidable),
    };
    let generics = signature.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let (shadows, recorder) = extra_parameters();
    let hinted = hinted(name, &effects);
    Ok(quote!({
        #support::residual(#values, |#pattern| #native::<#(#generics),*>(#(#arguments),*), #hinted, #shadows, #recorder)
    }))
}

/// The description of a function that stays a call in a trace.
pub fn hinted(name: &Ident, effects: &TokenStream) -> TokenStream {
    let (support, text) = (support(), name.to_string());
    let place = quote_spanned!(name.span()=> ::core::concat!(::core::file!(), ":", ::core::line!()));
    quote!(&const { #support::Hinted { name: #text, place: #place, declared: #support::Declared::#effects } })
}

/// A function that adds the aliases of one entry of `writes(...)` to a list.
fn written(path: &syn::Path) -> TokenStream {
    let mut owner = path.clone();
    match owner.segments.pop().map(|last| last.into_value().ident) {
        Some(field) if !is_capitalised(&field) && !owner.segments.is_empty() => {
            owner.segments.pop_punct();
            quote_spanned! {path.span()=>
                ::tracewright::__twin::writes_field(::core::mem::offset_of!(#owner, #field), |it: &#owner| &it.#field)
            }
        }
        _ => quote_spanned!(path.span()=> ::tracewright::__twin::writes_all::<#path>),
    }
}

/// `traced_fn!`: a closure and its twin, as a constant.
pub fn traced_fn(mut closure: ExprClosure) -> syn::Result<TokenStream> {
    Sugar.visit_expr_mut(&mut closure.body);
    let (patterns, types): (Vec<&Pat>, Vec<TokenStream>) =
        closure.inputs.iter().map(twin::split_type).unzip();
    let (pattern, body, output): (Pat, _, _) =
        (parse_quote!((#(#patterns,)*)), &closure.body, &closure.output);
    let parameters = [Parameter::Typed { pattern: &pattern, borrowed: false }];
    let twin = twin::translate(&parameters, &parse_quote!({ #body }), false, Calls::Checked)?;
    let apart = hiding::apart();
    let (support, (shadows, recorder), attributes) =
        (support(), extra_parameters(), generated_attributes(&[]));
    let attributes = Attribute::parse_outer.parse2(attributes)?.pop();
    Ok(quote!(#support::traced_fn(&const {
        #support::Pair {
            #apart
            native: |#pattern: (#(#types,)*)| #output { #body },
            #attributes
            #[deny(unfulfilled_lint_expectations)]
            twin: |#pattern: (#(#types,)*), #shadows, #recorder| #output #twin,
        }
    })))
}
