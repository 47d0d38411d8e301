//! Decides what each name means.
//!
//! A list, set or dict comprehension is a scope but not a code object: its variables are further registers
//! of its *host*, the nearest scope that is one. So are the type parameters of a definition.

mod collect;
mod export;

use std::collections::BTreeSet;

pub(crate) use export::export;
use hashbrown::HashMap;
use ruff_python_ast::{Identifier, Mod, Pattern};
use ruff_text_size::{TextRange, TextSize};

use crate::source::Source;
use crate::{Mode, Options, SyntaxError, is_own_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScopeId(usize);

impl ScopeId {
    pub const MODULE: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Module,
    Class,
    Function,
    GeneratorExpression,
    Comprehension,
    TypeParameters,
}

/// A symbol of a certain scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub scope: ScopeId,
    index: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Meaning {
    #[default]
    Global,
    /// Looked up in the namespace, then in the globals.
    Name,
    /// A register if the variable has the same host, and otherwise a cell of the closure.
    Variable(Variable),
}

#[derive(Default)]
pub(crate) struct Symbol {
    pub name: String,
    pub meaning: Meaning,
    pub register: usize,
    pub is_cell: bool,
    pub is_parameter: bool,
    pub is_deleted: bool,
    /// Where the statements start that rebind it in the middle of an expression.
    pub rebound_in: Vec<TextSize>,
    is_bound: bool,
    /// It is bound other than as a parameter or by an import.
    is_assigned: bool,
    is_imported: bool,
    is_used: bool,
    is_annotated: bool,
    /// A `:=` in this comprehension binds it further out.
    is_named: bool,
    is_global: bool,
    nonlocal: Option<TextRange>,
}

pub(crate) struct Scope {
    pub kind: Kind,
    /// That of the definition, alias or type parameter that it belongs to, if any, and where that starts.
    name: String,
    start: TextSize,
    pub host: ScopeId,
    pub parent: Option<ScopeId>,
    /// The enclosing class's name without leading underscores, which private names get.
    class_name: String,
    symbols: Vec<Symbol>,
    indices: HashMap<String, usize>,
    /// A host's named registers.
    pub registers: Vec<Variable>,
    /// A host's closure.
    pub free: Vec<Variable>,
    pub is_generator: bool,
    pub is_async: bool,
    /// It holds annotations that stand in a class body, whose names they may use.
    pub sees_class: bool,
    /// For a class, the attributes that its methods assign through `self`.
    pub static_attributes: BTreeSet<String>,
    /// What messages call a comprehension, or a scope that is evaluated on demand.
    noun: &'static str,
}

impl Scope {
    pub fn mangle(&self, name: &str) -> String {
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        if is_private && !self.class_name.is_empty() {
            format!("_{}{name}", self.class_name)
        } else {
            name.into()
        }
    }

    /// The symbol for an already mangled name.
    pub fn find(&self, name: &str) -> Option<&Symbol> {
        self.indices.get(name).map(|&index| &self.symbols[index])
    }

    fn declare(&mut self, name: &str) -> &mut Symbol {
        let index = *self.indices.entry_ref(name).or_insert(self.symbols.len());
        if index == self.symbols.len() {
            self.symbols.push(Symbol { name: name.into(), ..Symbol::default() });
        }
        &mut self.symbols[index]
    }
}

/// The name that a pattern binds itself, apart from those of its parts.
pub(crate) fn captured_name(pattern: &Pattern) -> Option<&Identifier> {
    match pattern {
        Pattern::MatchAs(pattern) => pattern.name.as_ref(),
        Pattern::MatchStar(pattern) => pattern.name.as_ref(),
        Pattern::MatchMapping(pattern) => pattern.rest.as_ref(),
        _ => None,
    }
}

// Each of these names passes `is_own_name`.

/// The first register of code that has a namespace.
const NAMESPACE: &str = "\u{FDD0}namespace";
/// A class body's own name for the cell that its methods call `__class__`.
pub(crate) const CLASS_CELL: &str = "\u{FDD0}class";
/// The same for the cell with its namespace, which annotations call [`CLASS_NAMESPACE`].
pub(crate) const NAMESPACE_CELL: &str = "\u{FDD0}classdict";
pub(crate) const CLASS_NAMESPACE: &str = "__classdict__";
/// The set of the positions of the annotations that a module or class body has reached, where that may not
/// be all of them. Its `__annotate__` calls it [`REACHED`].
pub(crate) const REACHED_CELL: &str = "\u{FDD0}reached";
pub(crate) const REACHED: &str = "\u{FDD0}<reached>";
/// The tuple of a definition's type parameters, in their scope.
pub(crate) const TYPE_PARAMETERS: &str = "\u{FDD0}<type parameters>";

pub(crate) struct Scopes {
    scopes: Vec<Scope>,
    by_range: HashMap<TextRange, ScopeId>,
    pub options: Options,
    /// The names in `global` statements, which are globals at the top level of text given to `exec` too.
    declared_global: BTreeSet<String>,
}

impl std::ops::Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }
}

impl std::ops::Index<Variable> for Scopes {
    type Output = Symbol;

    fn index(&self, variable: Variable) -> &Symbol {
        &self[variable.scope].symbols[variable.index]
    }
}

impl Scopes {
    pub fn analyse(source: &Source, tree: &Mod, options: Options) -> Result<Self, SyntaxError> {
        let mut scopes = collect::collect(source, tree, options)?;
        for id in (0..scopes.scopes.len()).map(ScopeId) {
            for index in 0..scopes[id].symbols.len() {
                let variable = Variable { scope: id, index };
                let meaning = scopes.resolve(variable, options.mode);
                if let (Some(range), Meaning::Global | Meaning::Name) = (scopes[variable].nonlocal, meaning) {
                    let message = format!("no binding for nonlocal '{}' found", scopes[variable].name);
                    return Err(source.error(range, message));
                }
                scopes.symbol_mut(variable).meaning = meaning;
                match meaning {
                    Meaning::Variable(owner) if owner == variable => scopes.allocate(variable),
                    Meaning::Variable(owner) => scopes.capture(id, owner),
                    Meaning::Global | Meaning::Name => {}
                }
            }
        }
        // A closure is in the order of its names, which programs that build one rely on.
        for id in (0..scopes.scopes.len()).map(ScopeId) {
            let mut free = std::mem::take(&mut scopes.scopes[id.0].free);
            free.sort_by_key(|&variable| scopes.visible_name(variable));
            scopes.scopes[id.0].free = free;
        }
        Ok(scopes)
    }

    /// What a program sees the variable called.
    pub fn visible_name(&self, variable: Variable) -> &str {
        match self[variable].name.as_str() {
            CLASS_CELL => "__class__",
            NAMESPACE_CELL => CLASS_NAMESPACE,
            name => name,
        }
    }

    /// The scope that the function, class, lambda or comprehension at `range` opens.
    pub fn opened_at(&self, range: TextRange) -> ScopeId {
        self.by_range[&range]
    }

    /// The variables that belong to the scope itself.
    pub fn own_variables(&self, scope: ScopeId) -> impl Iterator<Item = Variable> {
        let all = (0..self[scope].symbols.len()).map(move |index| Variable { scope, index });
        all.filter(|&variable| self[variable].meaning == Meaning::Variable(variable))
    }

    /// Whether `name`, in the function `id`, is a type parameter of the definition that `id` belongs to.
    pub fn is_own_type_parameter(&self, id: ScopeId, name: &str) -> bool {
        let parent = self[id].parent.map(|parent| &self[parent]).filter(|it| it.kind == Kind::TypeParameters);
        parent.and_then(|parent| parent.find(&parent.mangle(name))).is_some_and(|symbol| symbol.is_bound)
    }

    fn symbol_mut(&mut self, variable: Variable) -> &mut Symbol {
        &mut self.scopes[variable.scope.0].symbols[variable.index]
    }

    fn allocate(&mut self, variable: Variable) {
        let host = self[variable.scope].host;
        self.symbol_mut(variable).register = self[host].registers.len();
        self.scopes[host.0].registers.push(variable);
    }

    fn resolve(&self, variable: Variable, mode: Mode) -> Meaning {
        let (scope, symbol) = (&self[variable.scope], &self[variable]);
        let by_name = scope.kind == Kind::Class || (scope.kind == Kind::Module && mode != Mode::Module);
        let fallback = if by_name { Meaning::Name } else { Meaning::Global };
        if symbol.is_global || scope.kind == Kind::Module && self.declared_global.contains(&symbol.name) {
            return Meaning::Global;
        } else if is_own_name(&symbol.name) && symbol.is_bound {
            return Meaning::Variable(variable);
        } else if symbol.is_bound && symbol.nonlocal.is_none() {
            let has_variables = !matches!(scope.kind, Kind::Module | Kind::Class);
            return if has_variables { Meaning::Variable(variable) } else { fallback };
        }
        for id in std::iter::successors(scope.parent, |&id| self[id].parent) {
            let outer = &self[id];
            let name = match outer.kind {
                Kind::Class if symbol.name == "__class__" && id != scope.host => CLASS_CELL,
                Kind::Class if symbol.name == CLASS_NAMESPACE && scope.sees_class => NAMESPACE_CELL,
                Kind::Class | Kind::Module if symbol.name == REACHED => REACHED_CELL,
                // The bases of a generic class see the class around it.
                Kind::Class
                    if scope.kind == Kind::TypeParameters
                        && id == scope.host
                        && outer
                            .find(&symbol.name)
                            .is_some_and(|found| found.is_bound && found.nonlocal.is_none()) =>
                {
                    return Meaning::Name;
                }
                Kind::Class => continue,
                // A comprehension in text given to `exec` sees that text's variables.
                Kind::Module if id == scope.host && mode != Mode::Module => return Meaning::Name,
                Kind::Module => break,
                _ => &symbol.name,
            };
            let Some(&index) = outer.indices.get(name) else { continue };
            let found = &outer.symbols[index];
            if found.is_global {
                break;
            } else if found.is_bound && found.nonlocal.is_none() {
                return Meaning::Variable(Variable { scope: id, index });
            }
        }
        fallback
    }

    /// Puts `variable` in the closure of every code object from `user` up to its owner.
    fn capture(&mut self, user: ScopeId, variable: Variable) {
        let mut host = self[user].host;
        while host != self[variable.scope].host {
            self.symbol_mut(variable).is_cell = true;
            if !self[host].free.contains(&variable) {
                self.scopes[host.0].free.push(variable);
            }
            host = self[self[host].parent.expect("the owner encloses the user")].host;
        }
    }
}
