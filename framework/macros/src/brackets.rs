//! Keeps the meaning of what `macro_rules` has substituted.
//!
//! In `$a * 2`, `$a` is in invisible brackets, which rustc ignores once they have been through a macro of ours.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen};

/// Parses tokens that may hold `$label: loop {}`, which syn refuses while the label is in its brackets.
pub fn parse<T>(parser: fn(ParseStream) -> syn::Result<T>, tokens: TokenStream) -> syn::Result<T> {
    parser.parse2(tokens.clone()).or_else(|_| parser.parse2(free_labels(tokens)))
}

/// Removes the invisible brackets around labels. This rebuilds the tokens inside other macros' calls too, where
/// rustc would then ignore the invisible brackets of an operand, so those become parentheses.
fn free_labels(tokens: TokenStream) -> TokenStream {
    let free = |token: TokenTree| {
        let TokenTree::Group(group) = token else { return token.into() };
        let (delimiter, inside) = (group.delimiter(), free_labels(group.stream()));
        let delimiter = match delimiter {
            Delimiter::None if syn::parse2::<syn::Lifetime>(inside.clone()).is_ok() => return inside,
            Delimiter::None => match syn::parse2(inside.clone()) {
                Ok(Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_)) => Delimiter::Parenthesis,
                _ => delimiter,
            },
            _ => delimiter,
        };
        let mut freed = Group::new(delimiter, inside);
        freed.set_span(group.span());
        TokenStream::from(TokenTree::from(freed))
    };
    tokens.into_iter().flat_map(free).collect()
}

/// Makes visible those brackets that matter.
pub struct Brackets;

impl VisitMut for Brackets {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let Expr::Group(group) = expression else { return };
        if !matches!(*group.expr, Expr::Lit(_) | Expr::Path(_) | Expr::Block(_) | Expr::Paren(_)) {
            let span = proc_macro2::Span::call_site().located_at(group.group_token.span);
            let (attrs, expr) = (std::mem::take(&mut group.attrs), group.expr.clone());
            *expression = Expr::Paren(ExprParen { attrs, paren_token: syn::token::Paren(span), expr });
        }
    }
}
