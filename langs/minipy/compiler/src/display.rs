//! The disassembler, and the text of a syntax error.

use std::fmt::{self, Display, Formatter};

use crate::{Code, Instr, SyntaxError};

/// What an instruction's index stands for.
#[derive(Clone, Copy)]
pub enum Subject {
    Constant(usize),
    Name(usize),
    Free(usize),
    Child(usize),
    Target(usize),
}

impl Code {
    fn comment(&self, pc: usize) -> Option<String> {
        Some(match self.subject(pc)? {
            Subject::Constant(index) => format!("{:?}", self.constants[index]),
            Subject::Name(index) => self.names[index].clone(),
            Subject::Free(index) => self.free_names[index].clone(),
            Subject::Child(index) => self.children[index].code().qualified_name.clone(),
            Subject::Target(pc) => format!("to {pc}"),
        })
    }

    pub fn subject(&self, pc: usize) -> Option<Subject> {
        use Instr::*;
        let name = |index: u16| Subject::Name(index.into());
        Some(match self.instructions[pc] {
            LoadConst { index, .. } => Subject::Constant(index as usize),
            CallKeywords { names, .. } => Subject::Constant(names.into()),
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
                Subject::Free(index.into())
            }
            MakeFunction { child, .. } => Subject::Child(child.into()),
            other => Subject::Target(other.target(pc)?),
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
