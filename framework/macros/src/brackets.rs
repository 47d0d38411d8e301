//! Keeps the meaning of what `macro_rules` has substituted.
//!
//! In `$a * 2`, `$a` is in invisible brackets, which rustc ignores once they have been through a macro of ours.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen};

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
