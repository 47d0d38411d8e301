//! Loads, stores and deletes variables.

use super::Generator;
use crate::annotations::REFUSAL;
use crate::scopes::{CLASS_NAMESPACE, Kind, Meaning, Symbol, Variable};
use crate::{Instr, Reg};

/// Where a variable lives, as the current code object sees it.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Global,
    Name,
    Local(Reg, &'a Symbol),
    Cell(Reg),
    Free(u16),
}

impl<'a> Generator<'a> {
    pub(super) fn place_of_variable(&self, variable: Variable) -> Place<'a> {
        let (host, symbol) = (self.scopes[self.scope].host, &self.scopes[variable]);
        match self.scopes[host].free.iter().position(|&free| free == variable) {
            Some(index) => Place::Free(index as u16),
            None if symbol.is_cell => Place::Cell(symbol.register as Reg),
            None => Place::Local(symbol.register as Reg, symbol),
        }
    }

    pub(super) fn place_of(&self, name: &str) -> Place<'a> {
        let scope = &self.scopes[self.scope];
        match scope.find(&scope.mangle(name)).map(|symbol| symbol.meaning) {
            Some(Meaning::Variable(variable)) => self.place_of_variable(variable),
            Some(Meaning::Global) => Place::Global,
            Some(Meaning::Name) => Place::Name,
            // A name that the compiler itself stores, such as `__doc__`.
            None if self.unit.code.has_namespace => Place::Name,
            None => Place::Global,
        }
    }

    pub(super) fn check_bound(&mut self, src: Reg, symbol: &Symbol) {
        if !symbol.is_parameter || symbol.is_deleted {
            let name = self.name(&symbol.name);
            self.emit(Instr::CheckBound { src, name });
        }
    }

    pub(super) fn load_name(&mut self, dst: Reg, name: &str) {
        let instruction = match self.place_of(name) {
            Place::Local(src, symbol) => {
                self.check_bound(src, symbol);
                return self.copy(dst, src);
            }
            Place::Global => {
                let name = self.mangled_name(name);
                Instr::LoadGlobal { dst, site: self.global_site(name) }
            }
            Place::Name => Instr::LoadName { dst, name: self.mangled_name(name) },
            Place::Cell(cell) => Instr::LoadCell { dst, cell, name: self.mangled_name(name) },
            Place::Free(index) if self.scopes[self.scope].kind == Kind::Class => {
                return self.load_through_class(dst, name, Instr::LoadFree { dst, index });
            }
            Place::Free(index) => Instr::LoadFree { dst, index },
        };
        if self.sees_class_namespace()
            && name != CLASS_NAMESPACE
            && name != REFUSAL
            && !self.scopes.is_own_type_parameter(self.scope, name)
        {
            return self.load_through_class(dst, name, instruction);
        }
        self.emit(instruction);
    }

    pub(super) fn store_name(&mut self, name: &str, src: Reg) {
        let instruction = match self.place_of(name) {
            Place::Local(dst, _) => return self.copy(dst, src),
            Place::Global => {
                let name = self.mangled_name(name);
                Instr::StoreGlobal { src, site: self.global_site(name) }
            }
            Place::Name => Instr::StoreName { src, name: self.mangled_name(name) },
            Place::Cell(cell) => Instr::StoreCell { cell, src },
            Place::Free(index) => Instr::StoreFree { index, src },
        };
        self.emit(instruction);
    }

    /// The register in which to compute a value that `store_name` will get.
    pub(super) fn register_for(&mut self, name: &str) -> Reg {
        match self.place_of(name) {
            Place::Local(register, _) => register,
            _ => self.temporary(),
        }
    }

    pub(super) fn delete_name(&mut self, name: &str) {
        let instruction = match self.place_of(name) {
            Place::Global => Instr::DeleteGlobal { name: self.mangled_name(name) },
            Place::Name => Instr::DeleteName { name: self.mangled_name(name) },
            Place::Local(..) | Place::Cell(_) | Place::Free(_) => {
                let old = self.register_for(name);
                self.load_name(old, name);
                return self.unbind_name(name);
            }
        };
        self.emit(instruction);
    }

    /// Deletes a variable that may already be unbound.
    pub(super) fn unbind_name(&mut self, name: &str) {
        self.within(self.range, |this| {
            let dst = this.register_for(name);
            let is_in_mapping = matches!(this.place_of(name), Place::Global | Place::Name);
            this.emit(if is_in_mapping { Instr::LoadNone { dst } } else { Instr::Clear { dst } });
            this.store_name(name, dst);
            if is_in_mapping {
                this.delete_name(name);
            }
        });
    }
}
