//! What the analysis has found, as plain data for `symtable`.

use super::{Kind, Meaning, Scope, Scopes, Symbol};
use crate::source::Source;
use crate::{Constant, Tree, is_own_name};

fn text(text: &str) -> Tree {
    Tree::Constant(Constant::Str(text.into()))
}

fn number(number: usize) -> Tree {
    Tree::Constant(Constant::Int(number as i64))
}

fn kind_of(scope: &Scope) -> &'static str {
    match scope.kind {
        Kind::Module => "module",
        Kind::Class => "class",
        Kind::Function if scope.noun.is_empty() => "function",
        Kind::Function => "deferred",
        Kind::GeneratorExpression => "generator",
        Kind::Comprehension => "comprehension",
        Kind::TypeParameters => "type parameters",
    }
}

/// Its name, the scope whose variable it is or else None, and the words that hold of it.
fn describe(symbol: &Symbol) -> Tree {
    let owner = match symbol.meaning {
        Meaning::Variable(variable) => number(variable.scope.0),
        Meaning::Global | Meaning::Name => Tree::Constant(Constant::None),
    };
    let facts = [
        ("parameter", symbol.is_parameter),
        ("assigned", symbol.is_assigned),
        ("imported", symbol.is_imported),
        ("used", symbol.is_used),
        ("annotated", symbol.is_annotated),
        ("named", symbol.is_named),
        ("global", symbol.is_global),
        ("nonlocal", symbol.nonlocal.is_some()),
    ];
    let facts = facts.iter().filter(|fact| fact.1).map(|fact| text(fact.0));
    Tree::List(vec![text(&symbol.name), owner, Tree::List(facts.collect())])
}

/// Whether annotations are strings, and then for each scope, outer ones first: its kind, name, line, parent's position,
/// and the symbols that the source names.
pub(crate) fn export(source: &Source, scopes: &Scopes) -> Tree {
    let describe_scope = |scope: &Scope| {
        let symbols = scope.symbols.iter().filter(|symbol| !is_own_name(&symbol.name)).map(describe);
        Tree::List(vec![
            text(kind_of(scope)),
            text(&scope.name),
            number(source.line_of(scope.start) as usize),
            scope.parent.map_or(Tree::Constant(Constant::None), |parent| number(parent.0)),
            Tree::List(symbols.collect()),
        ])
    };
    let all = Tree::List(scopes.scopes.iter().map(describe_scope).collect());
    Tree::List(vec![Tree::Constant(Constant::Bool(scopes.options.string_annotations)), all])
}
