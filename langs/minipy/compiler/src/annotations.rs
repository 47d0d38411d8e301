//! Finds the annotations of a definition. They become a function, `__annotate__`, that runs on demand.

use ruff_python_ast::{self as ast, Expr, Mod, Stmt};

/// Each annotation with its key in `__annotations__`, before mangling.
pub(crate) type Annotations<'a> = Vec<(&'a str, &'a Expr)>;

/// The parameter of `__annotate__`. Its register then holds the namespace of the enclosing class, if any.
pub(crate) const FORMAT: &str = ".format";
/// What `__annotate__` raises for a format that it does not know.
pub(crate) const REFUSAL: &str = "NotImplementedError";

pub(crate) fn of_function(function: &ast::StmtFunctionDef) -> Annotations<'_> {
    let parameters = function.parameters.iter().filter_map(|it| Some((it.name().as_str(), it.annotation()?)));
    parameters.chain(function.returns.as_deref().map(|result| ("return", result))).collect()
}

/// Those in nested blocks are left out, since whether they count depends on which blocks run.
pub(crate) fn of_class(class: &ast::StmtClassDef) -> Annotations<'_> {
    let statements = class.body.iter().filter_map(Stmt::as_ann_assign_stmt).filter(|it| it.simple);
    statements.filter_map(|it| Some((it.target.as_name_expr()?.id.as_str(), &*it.annotation))).collect()
}

/// Whether the file has `from __future__ import annotations`.
pub(crate) fn are_strings(tree: &Mod) -> bool {
    let Mod::Module(module) = tree else { return false };
    let imports = module.body.iter().filter_map(Stmt::as_import_from_stmt);
    let futures = imports.filter(|import| import.module.as_deref() == Some("__future__"));
    futures.flat_map(|import| &import.names).any(|alias| alias.name.as_str() == "annotations")
}
