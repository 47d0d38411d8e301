//! Calls of the VM's own Python modules, which do the work of the rarer syntax.

use ruff_python_ast as ast;
use ruff_text_size::TextRange;

use super::Generator;
use crate::{Constant, Instr, Reg};

/// The module of helpers that only compiled code calls.
pub(super) const SYNTAX: &str = "_syntax";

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

    /// A string that holds U+FFFD, which may stand for a surrogate.
    pub(super) fn doubtful_string(&mut self, dst: Reg, string: &ast::ExprStringLiteral) {
        let parts = string
            .value
            .iter()
            .map(|part| self.literal_text(&part.value, part.range, part.flags.prefix().is_raw()));
        let text = parts.collect::<Vec<_>>().concat();
        self.load_text(dst, text);
    }

    /// The text of a literal, with its surrogates.
    pub(super) fn literal_text(&self, value: &str, range: TextRange, is_raw: bool) -> Vec<u8> {
        crate::surrogates::restore(value, if is_raw { "" } else { &self.source.text[range] })
    }

    pub(super) fn load_text(&mut self, dst: Reg, text: Vec<u8>) {
        let constant = String::from_utf8(text)
            .map_or_else(|error| Constant::LooseStr(error.into_bytes()), Constant::Str);
        self.load_constant(dst, constant);
    }
}
