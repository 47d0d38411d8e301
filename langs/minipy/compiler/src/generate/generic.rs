//! Type parameters and `type` statements.
//!
//! As a comprehension's variables do, type parameters take registers of the enclosing frame.

use ruff_python_ast::{self as ast, Expr, TypeParam};

use super::Generator;
use crate::scopes::TYPE_PARAMETERS;
use crate::{Constant, Instr, Reg};

/// The library module that makes the objects.
pub(super) const GENERICS: &str = "_type_parameters";

impl<'a> Generator<'a> {
    /// Emits `define` with the type parameters, if there are any, in scope.
    pub(super) fn generic(
        &mut self,
        parameters: Option<&'a ast::TypeParams>,
        define: impl FnOnce(&mut Self),
    ) {
        let Some(parameters) = parameters else { return define(self) };
        let scopes = self.scopes;
        let outer = std::mem::replace(&mut self.scope, scopes.opened_at(parameters.range));
        let symbols: Vec<_> = scopes.own_variables(self.scope).map(|variable| &scopes[variable]).collect();
        for reg in symbols.iter().filter(|symbol| symbol.is_cell).map(|symbol| symbol.register as Reg) {
            self.emit(Instr::Clear { dst: reg });
            self.emit(Instr::MakeCell { reg });
        }
        self.within(parameters.range, |this| {
            let items = this.temporaries(parameters.len());
            parameters
                .iter()
                .zip(items..Reg::MAX)
                .for_each(|(parameter, dst)| this.type_parameter(dst, parameter));
            this.emit(Instr::BuildTuple { dst: items, items, count: parameters.len() as u16 });
            this.store_name(TYPE_PARAMETERS, items);
        });
        define(self);
        symbols.iter().for_each(|symbol| self.emit(Instr::Clear { dst: symbol.register as Reg }));
        self.scope = outer;
    }

    fn type_parameter(&mut self, dst: Reg, parameter: &'a TypeParam) {
        let (maker, bound) = match parameter {
            TypeParam::TypeVar(variable) => match variable.bound.as_deref() {
                constraints @ Some(Expr::Tuple(_)) => ("constrained_variable", constraints),
                bound => ("variable", bound),
            },
            TypeParam::TypeVarTuple(_) => ("variable_tuple", None),
            TypeParam::ParamSpec(_) => ("parameter_specification", None),
        };
        let name = parameter.name();
        self.call_library(dst, GENERICS, maker, |this| {
            this.push_constant(Constant::Str(name.to_string()));
            match parameter.default() {
                Some(default) => _ = this.lazy_function(name, default),
                None => this.push_constant(Constant::None),
            }
            bound.into_iter().for_each(|bound| _ = this.lazy_function(name, bound));
        });
        self.store_name(name, dst);
    }

    pub(super) fn push_type_parameters(&mut self) -> Reg {
        let dst = self.temporary();
        self.load_name(dst, TYPE_PARAMETERS);
        dst
    }

    pub(super) fn type_alias(&mut self, alias: &'a ast::StmtTypeAlias) {
        let Expr::Name(ast::ExprName { id: name, .. }) = &*alias.name else {
            return self.fail("invalid syntax");
        };
        let dst = self.temporary();
        self.generic(alias.type_params.as_deref(), |this| {
            this.call_library(dst, GENERICS, "alias", |this| {
                this.push_constant(Constant::Str(name.to_string()));
                this.lazy_function(name, &alias.value);
                if alias.type_params.is_some() {
                    this.push_type_parameters();
                }
            });
        });
        self.store_name(name, dst);
    }
}
