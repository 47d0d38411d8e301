//! Finds the annotations of a definition. They become a function, `__annotate__`, that runs on demand.

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{self as ast, Expr, Mod, Stmt};
use ruff_text_size::{Ranged, TextRange};

/// Each annotation with its key in `__annotations__`, before mangling.
pub(crate) type Annotations<'a> = Vec<(&'a str, &'a Expr)>;

/// The parameter of `__annotate__`. Its register then holds the namespace of the enclosing class, if any.
pub(crate) const FORMAT: &str = "\u{FDD0}format";
/// What `__annotate__` raises for a format that it does not know.
pub(crate) const REFUSAL: &str = "NotImplementedError";

pub(crate) fn of_function(function: &ast::StmtFunctionDef) -> Annotations<'_> {
    let parameters = function.parameters.iter().filter_map(|it| Some((it.name().as_str(), it.annotation()?)));
    parameters.chain(function.returns.as_deref().map(|result| ("return", result))).collect()
}

/// Those of a class or module, with the ones in its nested blocks.
pub(crate) fn of_body(body: &[Stmt]) -> Annotations<'_> {
    struct Finder<'a>(Annotations<'a>);

    impl<'a> StatementVisitor<'a> for Finder<'a> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            match statement {
                Stmt::AnnAssign(assign) if assign.simple => {
                    self.0.extend(
                        assign.target.as_name_expr().map(|name| (name.id.as_str(), &*assign.annotation)),
                    );
                }
                Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
                _ => walk_stmt(self, statement),
            }
        }
    }

    let mut finder = Finder(Vec::new());
    finder.visit_body(body);
    finder.0
}

/// The key of the scope of a class's or module's `__annotate__`, if it has one.
pub(crate) fn key_of(annotations: &Annotations) -> Option<TextRange> {
    annotations.first().map(|(_, annotation)| TextRange::empty(annotation.start()))
}

/// Whether the file has `from __future__ import annotations`.
pub(crate) fn are_strings(tree: &Mod) -> bool {
    let Mod::Module(module) = tree else { return false };
    let imports = module.body.iter().filter_map(Stmt::as_import_from_stmt);
    let futures = imports.filter(|import| import.module.as_deref() == Some("__future__"));
    futures.flat_map(|import| &import.names).any(|alias| alias.name.as_str() == "annotations")
}

/// Leaves nothing for any `__annotate__` to give.
pub(crate) fn drop_all(tree: &mut Mod) {
    struct Dropper;

    impl Transformer for Dropper {
        fn visit_stmt(&self, statement: &mut Stmt) {
            match statement {
                Stmt::FunctionDef(function) => function.returns = None,
                Stmt::AnnAssign(assign) => {
                    (assign.simple, *assign.annotation) = (false, Expr::NoneLiteral(Default::default()));
                }
                _ => {}
            }
            transformer::walk_stmt(self, statement);
        }

        fn visit_parameter(&self, parameter: &mut ast::Parameter) {
            parameter.annotation = None;
        }
    }

    if let Mod::Module(module) = tree {
        Dropper.visit_body(&mut module.body);
    }
}
