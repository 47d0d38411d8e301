//! Spells out indexing and assignment to a pattern, in a traced function itself and so in its twin too.
//!
//! Rust's `Index` must lend a reference, which a collection whose items change under a shared handle cannot do. So
//! `a[i]` becomes a call, and that is the only change that `#[traced]` makes to what a function means natively.

use crate::brackets::parse;
use crate::location::{self, quote};
use crate::names::{hidden, support};
use crate::twin::{assigns, without_brackets};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprIndex, Macro, Pat, Token};

pub struct Sugar;

impl VisitMut for Sugar {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if let Some(plain) = location::at(location::of(expression), || spell_out(expression)) {
            *expression = syn::parse2(plain).expect("this is an expression");
        }
        visit_mut::visit_expr_mut(self, expression);
    }

    fn visit_macro_mut(&mut self, invocation: &mut Macro) {
        let Some(name) = invocation.path.segments.last() else { return };
        // The messages of panics and all of `debug_assert!` run only natively, and may index any Rust type.
        let operands = match name.ident.to_string().as_str() {
            "assert" | "new" | "matches" => 1,
            "assert_eq" | "assert_ne" => 2,
            "format" => usize::MAX,
            _ => return,
        };
        if has_brackets(invocation.tokens.clone())
            && let Ok(tokens) = in_arguments(invocation.tokens.clone(), operands, name.ident == "matches")
        {
            invocation.tokens = tokens;
        }
    }

    // These are evaluated by the compiler, or have hints of their own.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }
}

fn has_brackets(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| {
        matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Bracket || has_brackets(it.stream()))
    })
}

/// Spells out a macro's first `count` arguments, and the guard of the pattern that may follow them.
fn in_arguments(mut rest: TokenStream, count: usize, has_pattern: bool) -> syn::Result<TokenStream> {
    fn operand(input: ParseStream) -> syn::Result<(TokenStream, TokenStream)> {
        let name = (input.peek(syn::Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]))
            .then(|| syn::Result::Ok((input.parse::<syn::Ident>()?, input.parse::<Token![=]>()?)))
            .transpose()?
            .map(|(name, equals)| quote!(#name #equals));
        let (mut operand, comma) = (input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?);
        crate::brackets::Brackets.visit_expr_mut(&mut operand);
        Sugar.visit_expr_mut(&mut operand);
        Ok((quote!(#name #operand #comma), input.parse()?))
    }

    fn guarded(input: ParseStream) -> syn::Result<TokenStream> {
        let (pattern, keyword) =
            (Pat::parse_multi_with_leading_vert(input)?, input.parse::<Option<Token![if]>>()?);
        let guard = if keyword.is_some() { operand(input)?.0 } else { input.parse()? };
        Ok(quote!(#pattern #keyword #guard))
    }

    let mut done = TokenStream::new();
    for _ in 0..count {
        if rest.is_empty() {
            break;
        }
        let (first, others) = parse(operand, rest)?;
        done.extend(first);
        rest = others;
    }
    done.extend(if has_pattern { parse(guarded, rest)? } else { rest });
    Ok(done)
}

fn spell_out(expression: &Expr) -> Option<TokenStream> {
    let (value, item) = (|| hidden("__assigned"), || hidden("__item"));
    match expression {
        // The twin refuses a range, with advice.
        Expr::Index(access) if matches!(without_brackets(&access.index), Expr::Range(_)) => None,
        // The item is a copy. Behind `&`, it cannot be changed in the belief that the collection changes too.
        Expr::Index(ExprIndex { expr, index, .. }) => {
            let support = support();
            Some(quote!((*&#support::index(#expr, #index))))
        }
        Expr::Assign(assign) => match without_brackets(&assign.left) {
            Expr::Index(target) => Some(store(target, &assign.right, |_, _| value().into_token_stream())),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_) | Expr::Struct(_) | Expr::Call(_) => {
                let mut assignments = Vec::new();
                let (pattern, whole) = (pattern(&assign.left, &mut assignments), &assign.right);
                Some(quote!({ let #pattern = #whole; #(#assignments;)* }))
            }
            _ => None,
        },
        Expr::Binary(binary) if assigns(binary.op) => {
            let Expr::Index(target) = without_brackets(&binary.left) else { return None };
            let (support, operator, value, item) = (support(), binary.op, value(), item());
            Some(store(
                target,
                &binary.right,
                |items, index| quote!({ let mut #item = #support::index(#items, #index); #item #operator #value; #item }),
            ))
        }
        _ => None,
    }
}

pub fn is_place(expression: &Expr) -> bool {
    match without_brackets(expression) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)) && is_place(&unary.expr),
        _ => false,
    }
}

/// Evaluates `right`, the collection and the index, in Rust's order, and stores what `item` makes of them.
fn store(
    target: &ExprIndex,
    right: &Expr,
    item: impl FnOnce(&TokenStream, &TokenStream) -> TokenStream,
) -> TokenStream {
    let (support, value, stored) = (support(), hidden("__assigned"), hidden("__stored"));
    let (base, position, index) = (&target.expr, &target.index, hidden("__index").into_token_stream());
    // The copy is not `mut`, so rustc refuses a store that would be lost with it.
    let copy = hidden("__a_copy_of_the_array");
    let (setup, items) = if is_place(base) {
        (None, quote!(#base))
    } else {
        (Some(quote!(let #copy = #base;)), quote!(#copy))
    };
    let item = item(&items, &index);
    let method = syn::Ident::new("__store", location::current().located_at(target.bracket_token.span.span()));
    quote!({
        #[allow(unused_imports)]
        use #support::stores::*;
        let #value = #right;
        #setup
        let #index = #position;
        let #stored = #item;
        #items.#method(#index, #stored)
    })
}

/// The pattern that the left side of an assignment stands for, with a new local for each place in it.
fn pattern(target: &Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
    let mut each = |parts: &mut dyn Iterator<Item = &Expr>| -> Vec<TokenStream> {
        parts.map(|part| pattern(part, assignments)).collect()
    };
    match without_brackets(target) {
        Expr::Infer(_) | Expr::Range(_) => target.to_token_stream(),
        Expr::Tuple(tuple) => {
            let parts = each(&mut tuple.elems.iter());
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = each(&mut array.elems.iter());
            quote!([#(#parts),*])
        }
        Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
            let (path, parts) = (&call.func, each(&mut call.args.iter()));
            quote!(#path(#(#parts),*))
        }
        Expr::Struct(record) => {
            let (path, rest) = (&record.path, record.dot2_token);
            let members = record.fields.iter().map(|field| &field.member);
            let parts = each(&mut record.fields.iter().map(|field| &field.expr));
            quote!(#path { #(#members: #parts,)* #rest })
        }
        place => {
            let part = hidden(&format!("__part{}", assignments.len()));
            // A call that is no constructor is no place either. rustc says so of a borrow.
            assignments.push(match place {
                Expr::Call(_) => quote!(*&#place = #part),
                _ => quote!(#place = #part),
            });
            part.into_token_stream()
        }
    }
}
