//! The disassembler, and the text of a syntax error.

use std::fmt::{self, Display, Formatter};

use crate::{Code, Instr, SyntaxError};

impl Code {
    /// What an instruction's indices stand for.
    fn comment(&self, pc: usize) -> Option<String> {
        use Instr::*;
        let name = |index: u16| self.names[usize::from(index)].clone();
        Some(match self.instructions[pc] {
            LoadConst { index, .. } => format!("{:?}", self.constants[index as usize]),
            CallKeywords { names, .. } => format!("{:?}", self.constants[usize::from(names)]),
            LoadGlobal { site, .. } | StoreGlobal { site, .. } => name(self.global_sites[usize::from(site)]),
            LoadAttr { site, .. }
            | StoreAttr { site, .. }
            | LoadMethod { site, .. }
            | LoadSuperMethod { site, .. } => name(self.attribute_sites[usize::from(site)]),
            CheckBound { name: index, .. }
            | DeleteGlobal { name: index }
            | LoadName { name: index, .. }
            | ProbeName { name: index, .. }
            | StoreName { name: index, .. }
            | DeleteName { name: index }
            | LoadCell { name: index, .. }
            | DeleteAttr { name: index, .. }
            | Import { name: index, .. }
            | ImportFrom { name: index, .. } => name(index),
            LoadFree { index, .. } | StoreFree { index, .. } | LoadClosure { index, .. } => {
                self.free_names[usize::from(index)].clone()
            }
            MakeFunction { child, .. } => self.children[usize::from(child)].code().qualified_name.clone(),
            other => format!("to {}", other.target(pc)?),
        })
    }
}

/// Lists the code and then its children, an instruction a line: position, source line, instruction.
impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let locals: Vec<_> = self.locals.iter().map(|local| local.name.as_str()).collect();
        writeln!(f, "{} [{}], {} registers", self.qualified_name, locals.join(" "), self.register_count)?;
        for (pc, (instruction, position)) in self.instructions.iter().zip(&self.positions).enumerate() {
            write!(f, "{pc:5} {:5}  {instruction:?}", position.line)?;
            match self.comment(pc) {
                Some(comment) => writeln!(f, "  # {comment}")?,
                None => writeln!(f)?,
            }
        }
        self.handlers.iter().try_for_each(|handler| writeln!(f, "  {handler:?}"))?;
        self.children.iter().try_for_each(|child| write!(f, "\n{}", child.code()))
    }
}

impl Display for SyntaxError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {}, column {})", self.message, self.line, self.column)
    }
}

impl std::error::Error for SyntaxError {}
