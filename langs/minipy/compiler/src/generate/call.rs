//! Calls, in the cheapest form that their arguments allow.

use hashbrown::HashSet;
use ruff_python_ast::{self as ast, Expr, Keyword};

use super::Generator;
use super::display::Collection;
use super::variable::Place;
use crate::scopes::Kind;
use crate::{Constant, Instr, Reg};

impl<'a> Generator<'a> {
    pub(super) fn call(&mut self, dst: Reg, call: &'a ast::ExprCall) {
        let ast::Arguments { args, keywords, .. } = &call.arguments;
        if self.is_implicit_super(call) {
            let base = self.super_arguments(dst, call);
            return self.emit(Instr::Super { dst, base });
        }
        if !self.fits_registers(0, args, keywords) {
            let base = self.window(dst, 1);
            self.expression(base, &call.func);
            return self.call_unpacked(dst, base, 0, args, keywords);
        }
        if let Expr::Attribute(attribute) = &*call.func {
            let base = self.window(dst, 1);
            self.load_method(base, attribute);
            self.temporary();
            self.point_at(attribute);
            self.call_method(dst, base, 0, args, keywords);
        } else if keywords.is_empty() {
            let spare = self.window(dst, 1);
            let callee = self.operand_for(spare, &call.func);
            if callee == spare {
                self.temporary();
            }
            let first = self.arguments(args, keywords);
            self.emit(Instr::Call { dst, callee, args: first, count: args.len() as u8 });
        } else {
            let base = self.window(dst, 1);
            self.expression(base, &call.func);
            let receiver = self.temporary();
            self.emit(Instr::Clear { dst: receiver });
            self.call_method(dst, base, 0, args, keywords);
        }
    }

    /// Whether the arguments can be passed one to a register, after `leading` others.
    pub(super) fn fits_registers(&mut self, leading: usize, args: &[Expr], keywords: &[Keyword]) -> bool {
        let mut seen = HashSet::new();
        for (keyword, name) in keywords.iter().filter_map(|keyword| Some((keyword, keyword.arg.as_ref()?))) {
            if !seen.insert(name.as_str()) {
                self.within(keyword.range, |this| this.fail(format!("keyword argument repeated: {name}")));
            }
        }
        leading + args.len() + keywords.len() <= u8::MAX.into()
            && !args.iter().any(Expr::is_starred_expr)
            && seen.len() == keywords.len()
            && (keywords.is_empty() || self.keyword_names(keywords) <= u16::MAX.into())
    }

    fn keyword_names(&mut self, keywords: &[Keyword]) -> u32 {
        let names = keywords.iter().filter_map(|keyword| keyword.arg.as_ref());
        self.constant(Constant::Tuple(names.map(|name| Constant::Str(name.to_string())).collect()))
    }

    /// Evaluates arguments into new temporaries. Each is the topmost in its turn, which keeps frames small.
    fn arguments(&mut self, args: &'a [Expr], keywords: &'a [Keyword]) -> Reg {
        let first = self.unit.top;
        for argument in args.iter().chain(keywords.iter().map(|keyword| &keyword.value)) {
            let register = self.temporary();
            self.expression(register, argument);
        }
        first
    }

    fn load_method(&mut self, base: Reg, attribute: &'a ast::ExprAttribute) {
        self.within(attribute.range, |this| {
            let site = this.attribute_site(&attribute.attr);
            let instruction = match &*attribute.value {
                Expr::Call(call) if this.is_implicit_super(call) => {
                    Instr::LoadSuperMethod { base: this.super_arguments(base, call), site }
                }
                object => Instr::LoadMethod { base, object: this.operand_for(base, object), site },
            };
            this.point_at(attribute);
            this.emit(instruction);
        });
    }

    /// The topmost registers are `base`, the receiver and `leading` arguments.
    pub(super) fn call_method(
        &mut self,
        dst: Reg,
        base: Reg,
        leading: usize,
        args: &'a [Expr],
        keywords: &'a [Keyword],
    ) {
        self.arguments(args, keywords);
        let count = (leading + args.len() + keywords.len()) as u8;
        let instruction = match keywords {
            [] => Instr::CallMethod { dst, base, count },
            _ => Instr::CallKeywords { dst, base, count, names: self.keyword_names(keywords) as u16 },
        };
        self.emit(instruction);
    }

    /// The topmost registers are `base` and `leading` arguments.
    pub(super) fn call_unpacked(
        &mut self,
        dst: Reg,
        base: Reg,
        leading: u16,
        args: &'a [Expr],
        keywords: &'a [Keyword],
    ) {
        let positional = base + 1;
        if leading > 0 {
            self.emit(Instr::BuildList { dst: positional, items: positional, count: leading });
            self.unit.top = positional + 1;
            self.extend(positional, Collection::List, args);
        } else {
            self.temporary();
            self.within(self.range, |this| match args {
                [Expr::Starred(only)] => this.expression(positional, &only.value),
                _ => this.collection(positional, Collection::Tuple, args),
            });
        }
        let dict = self.temporary();
        if let [Keyword { arg: None, value, .. }] = keywords {
            self.expression(dict, value);
            return self.emit(Instr::CallUnpacked { dst, base });
        }
        self.emit(match keywords {
            [] => Instr::Clear { dst: dict },
            _ => Instr::BuildDict { dst: dict, items: dict, count: 0 },
        });
        let mut may_clash = false;
        for keyword in keywords {
            self.within(self.range, |this| {
                let Some(name) = &keyword.arg else {
                    may_clash = true;
                    let src = this.operand(&keyword.value);
                    return this.emit(Instr::MergeKeywords { base, src });
                };
                let key = this.temporaries(2);
                this.load_constant(key, Constant::Str(name.to_string()));
                this.expression(key + 1, &keyword.value);
                if may_clash {
                    this.emit(Instr::BuildDict { dst: key, items: key, count: 1 });
                    this.emit(Instr::MergeKeywords { base, src: key });
                } else {
                    this.emit(Instr::DictInsert { dict, key, src: key + 1 });
                }
            });
        }
        self.emit(Instr::CallUnpacked { dst, base });
    }

    fn is_implicit_super(&self, call: &ast::ExprCall) -> bool {
        call.func.as_name_expr().is_some_and(|name| name.id == "super")
            && call.arguments.is_empty()
            && self.scopes[self.scopes[self.scope].host].kind == Kind::Function
            && self.unit.code.parameters.positional > 0
            && matches!(self.place_of("__class__"), Place::Free(_))
    }

    fn super_arguments(&mut self, dst: Reg, call: &'a ast::ExprCall) -> Reg {
        let base = self.window(dst, 3);
        self.expression(base, &call.func);
        if let Place::Free(index) = self.place_of("__class__") {
            self.emit(Instr::LoadClosure { dst: base + 1, index });
        }
        // A comprehension may have a variable with the first parameter's name.
        let inner = self.scope;
        self.scope = self.scopes[inner].host;
        let receiver = self.scopes[self.scope].registers[0];
        match self.place_of_variable(receiver) {
            Place::Local(src, _) => self.copy(base + 2, src),
            _ => self.load_name(base + 2, &self.scopes[receiver].name),
        }
        self.scope = inner;
        base
    }
}
