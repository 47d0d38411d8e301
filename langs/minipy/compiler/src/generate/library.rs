//! Calls of the VM's own Python modules, which do the work of the rarer syntax.

use ruff_python_ast as ast;

use super::Generator;
use crate::{Constant, Instr, Reg};

impl<'a> Generator<'a> {
    pub(super) fn load_library(&mut self, dst: Reg, module: &str, name: &str) {
        let (module, name) = (self.name(module), self.name(name));
        self.emit(Instr::LoadLibrary { dst, module, name });
    }

    /// Calls `module.name` with the temporaries that `arguments` takes and keeps.
    pub(super) fn call_library(
        &mut self,
        dst: Reg,
        module: &str,
        name: &str,
        arguments: impl FnOnce(&mut Self),
    ) {
        self.within(self.range, |this| {
            let callee = this.temporaries(2);
            let args = callee + 2;
            arguments(this);
            let count = this.unit.top.saturating_sub(args) as u8;
            this.load_library(callee, module, name);
            this.emit(Instr::Call { dst, callee, args, count });
        });
    }

    pub(super) fn push_constant(&mut self, constant: Constant) {
        let dst = self.temporary();
        self.load_constant(dst, constant);
    }

    pub(super) fn push_expression(&mut self, expression: &'a ast::Expr) {
        let dst = self.temporary();
        self.expression(dst, expression);
    }

    pub(super) fn push_copy(&mut self, src: Reg) {
        let dst = self.temporary();
        self.copy(dst, src);
    }
}
