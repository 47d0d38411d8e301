//! Turns the tree into instructions. This file holds the state, and allocates registers and table entries.
//!
//! - Temporaries form a stack above the named registers. Whoever compiles a statement or an expression
//!   gives back those that it took.
//! - A named register is written only by the last instruction of an expression, so a variable keeps its old
//!   value while it may still be read, and if the expression raises.
//! - Every read of a local is checked here; `prune` removes the checks that cannot fail.
//! - The first error is kept and generation limps on, so that these functions need return nothing.

mod annotate;
mod assignment;
mod call;
mod condition;
mod control;
mod definition;
mod display;
mod expression;
mod generic;
mod library;
mod pattern;
mod statement;
mod variable;

use std::rc::Rc;

use hashbrown::HashMap;
use ruff_python_ast::Mod;
use ruff_text_size::{TextRange, TextSize};

use crate::assemble::{Assembler, Catch, Label, Pending};
use crate::scopes::{Kind, ScopeId, Scopes, Symbol, Variable};
use crate::source::Source;
use crate::{Code, Constant, Instr, Local, Mode, Reg, Resume, Site, SyntaxError, prune};

/// Leaves room to add a count of arguments to any register's number.
const MAX_REGISTERS: usize = 65_000;
/// In a whole file. A `finally` block is copied for each way out of it, so nested ones multiply.
const MAX_INSTRUCTIONS: usize = 1 << 23;

pub(crate) fn generate(source: &Source, scopes: &Scopes, tree: &Mod) -> Result<Rc<Code>, SyntaxError> {
    let mut generator = Generator {
        source,
        scopes,
        unit: Unit::default(),
        scope: ScopeId::MODULE,
        range: TextRange::default(),
        is_implied: false,
        statement: TextSize::new(0),
        emitted: 0,
        error: None,
    };
    let mut code =
        Code { name: "<module>".into(), qualified_name: "<module>".into(), first_line: 1, ..Code::default() };
    code.has_namespace = scopes.options.mode != Mode::Module;
    code.parameters.positional = code.has_namespace.into();
    let code = generator.code_object(ScopeId::MODULE, code, |this| match tree {
        Mod::Module(module) => {
            if scopes.options.mode != Mode::Single {
                this.store_docstring(&module.body);
            }
            this.annotate_scope(&module.body, "__annotate__");
            if scopes.options.mode == Mode::Single {
                this.body(&module.body)
            } else {
                this.documented_body(&module.body)
            }
        }
        Mod::Expression(expression) => this.return_value(Some(&expression.body)),
    });
    generator.error.map_or(Ok(code), Err)
}

struct Generator<'a> {
    source: &'a Source,
    scopes: &'a Scopes,
    unit: Unit<'a>,
    scope: ScopeId,
    /// The source of the instructions being emitted.
    range: TextRange,
    /// They stand for nothing that was written there, and take the line of what has run before them.
    is_implied: bool,
    /// Where the innermost statement starts.
    statement: TextSize,
    emitted: usize,
    error: Option<SyntaxError>,
}

/// The code object under construction.
#[derive(Default)]
struct Unit<'a> {
    code: Code,
    assembler: Assembler,
    /// The first free temporary.
    top: Reg,
    catch: Option<Catch>,
    /// The range of a decorated definition, and the part of it that its own instructions are shown at.
    heading: Option<(TextRange, TextRange)>,
    blocks: Vec<control::Block<'a>>,
    constants: HashMap<Constant, u32>,
    names: HashMap<String, u16>,
    /// The first site of each name, for attributes and for globals.
    first_sites: [HashMap<u16, u16>; 2],
}

impl Generator<'_> {
    /// Completes `code` with the instructions that `body` emits.
    fn code_object(&mut self, id: ScopeId, mut code: Code, body: impl FnOnce(&mut Self)) -> Rc<Code> {
        let (scopes, scope) = (self.scopes, &self.scopes[id]);
        code.is_generator = scope.is_generator;
        code.is_async = scope.is_async;
        code.is_function = !matches!(scope.kind, Kind::Module | Kind::Class);
        code.string_annotations = scopes.options.string_annotations;
        code.is_nested = self.unit.code.is_nested || self.unit.code.is_function;
        code.is_method = code.is_function && scopes[scopes[self.scope].host].kind == Kind::Class;
        let local = |&variable: &Variable| {
            let Symbol { ref name, is_cell, .. } = scopes[variable];
            Local { name: name.clone(), is_cell, is_inner: variable.scope != id }
        };
        code.locals = scope.registers.iter().map(local).collect();
        code.free_names = scope.free.iter().map(|&variable| scopes.visible_name(variable).into()).collect();

        let outer_unit = std::mem::replace(&mut self.unit, Unit { code, ..Unit::default() });
        let outer_scope = std::mem::replace(&mut self.scope, id);
        self.temporaries(self.unit.code.locals.len());
        self.narrow(scope.free.len(), "captured variables");
        if self.error.is_none() {
            for symbol in
                scopes.own_variables(id).map(|variable| &scopes[variable]).filter(|symbol| symbol.is_cell)
            {
                self.emit_implied(Instr::MakeCell { reg: symbol.register as Reg });
            }
            self.implying(false, body);
            self.emit_implied(Instr::ReturnNone);
        }
        self.scope = outer_scope;
        let Unit { mut code, assembler, .. } = std::mem::replace(&mut self.unit, outer_unit);
        if self.error.is_none() {
            assembler.finish(&mut code, self.source);
            prune::prune(&mut code);
        }
        Rc::new(code)
    }

    fn fail(&mut self, message: impl Into<String>) {
        self.error.get_or_insert_with(|| self.source.error(self.range, message));
    }

    /// Attributes what `body` emits to `range`, and frees the temporaries that it takes.
    fn within(&mut self, range: TextRange, body: impl FnOnce(&mut Self)) {
        let (outer, top) = (std::mem::replace(&mut self.range, range), self.unit.top);
        self.implying(self.is_implied && range == outer, body);
        (self.range, self.unit.top) = (outer, top);
    }

    fn implying(&mut self, is_implied: bool, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_implied, is_implied);
        body(self);
        self.is_implied = outer;
    }

    fn emit_implied(&mut self, instruction: Instr) {
        self.implying(true, |this| this.emit(instruction));
    }

    fn push(&mut self, instruction: Instr, target: Option<Label>) {
        self.emitted += 1;
        if self.emitted > MAX_INSTRUCTIONS {
            return self
                .fail(format!("too much code in one file (the limit is {MAX_INSTRUCTIONS} instructions)"));
        }
        self.unit.assembler.pending.push(Pending {
            instruction,
            target,
            range: self.unit.heading.filter(|heading| heading.0 == self.range).map_or(self.range, |it| it.1),
            is_implied: self.is_implied || matches!(instruction, Instr::Jump { .. } | Instr::Loop { .. }),
            catch: self.unit.catch,
        });
    }

    fn emit(&mut self, instruction: Instr) {
        self.push(instruction, None);
    }

    /// Emits a jump of any kind, whose own `target` or `skip` is ignored.
    fn branch(&mut self, instruction: Instr, label: Label) {
        self.push(instruction, Some(label));
    }

    fn jump(&mut self, label: Label) {
        self.branch(Instr::Jump { target: 0 }, label);
    }

    fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Instr::Move { dst, src });
        }
    }

    fn label(&mut self) -> Label {
        self.unit.assembler.label()
    }

    fn place(&mut self, label: Label) {
        self.unit.assembler.place(label);
    }

    fn here(&self) -> u32 {
        self.unit.assembler.pending.len() as u32
    }

    /// Takes `count` consecutive temporaries.
    fn temporaries(&mut self, count: usize) -> Reg {
        let first = self.unit.top;
        if usize::from(first) + count > MAX_REGISTERS {
            self.fail(format!("too many variables in one function (the limit is {MAX_REGISTERS})"));
            return 0;
        }
        self.unit.top += count as Reg;
        self.unit.code.register_count = self.unit.code.register_count.max(self.unit.top);
        first
    }

    fn temporary(&mut self) -> Reg {
        self.temporaries(1)
    }

    fn is_temporary(&self, register: Reg) -> bool {
        usize::from(register) >= self.unit.code.locals.len()
    }

    /// A register for intermediate results on the way to `dst`.
    fn scratch(&mut self, dst: Reg) -> Reg {
        if self.is_temporary(dst) { dst } else { self.temporary() }
    }

    /// `count` consecutive registers for intermediate results on the way to `dst`.
    fn window(&mut self, dst: Reg, count: usize) -> Reg {
        if count > 0 && self.is_temporary(dst) && dst + 1 == self.unit.top {
            self.unit.top = dst;
        }
        self.temporaries(count)
    }

    fn narrow(&mut self, index: usize, what: &str) -> u16 {
        u16::try_from(index).unwrap_or_else(|_| {
            self.fail(format!("too many {what} in one function or module (the limit is {})", u16::MAX));
            0
        })
    }

    fn constant(&mut self, constant: Constant) -> u32 {
        let constants = &mut self.unit.code.constants;
        *self.unit.constants.entry(constant).or_insert_with_key(|constant| {
            constants.push(constant.clone());
            constants.len() as u32 - 1
        })
    }

    fn load_constant(&mut self, dst: Reg, constant: Constant) {
        let instruction = match constant {
            Constant::None => Instr::LoadNone { dst },
            Constant::Bool(value) => Instr::LoadBool { dst, value },
            Constant::Int(value) if let Ok(value) = i32::try_from(value) => Instr::LoadInt { dst, value },
            _ => Instr::LoadConst { dst, index: self.constant(constant) },
        };
        self.emit(instruction);
    }

    fn name(&mut self, name: &str) -> u16 {
        if let Some(&index) = self.unit.names.get(name) {
            return index;
        }
        let index = self.narrow(self.unit.code.names.len(), "names");
        self.unit.code.names.push(name.into());
        self.unit.names.insert(name.into(), index);
        index
    }

    fn mangled_name(&mut self, name: &str) -> u16 {
        self.name(&self.scopes[self.scope].mangle(name))
    }

    /// Each use of an attribute has its own cache, until half of the numbers are gone.
    fn attribute_site(&mut self, name: &str) -> u16 {
        let name = self.mangled_name(name);
        let count = self.unit.code.attribute_sites.len();
        if let Some(&site) = self.unit.first_sites[0].get(&name).filter(|_| count > usize::from(u16::MAX / 2))
        {
            return site;
        }
        let site = self.narrow(count, "attributes");
        self.unit.code.attribute_sites.push(name);
        self.unit.first_sites[0].entry(name).or_insert(site);
        site
    }

    /// All uses of a global find the same thing, so they share a cache.
    fn global_site(&mut self, name: u16) -> u16 {
        let sites = &mut self.unit.code.global_sites;
        *self.unit.first_sites[1].entry(name).or_insert_with(|| {
            sites.push(name);
            (sites.len() - 1) as u16
        })
    }

    fn site(&mut self, pc: u32, resume: Option<Resume>) -> u16 {
        self.unit.code.sites.push(Site { pc, resume });
        self.narrow(self.unit.code.sites.len() - 1, "loops and yields")
    }
}
