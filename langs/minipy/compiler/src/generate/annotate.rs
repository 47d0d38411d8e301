//! Compiles `__annotate__` functions.

use ruff_python_ast::Expr;
use ruff_text_size::{Ranged, TextRange};

use super::Generator;
use crate::annotations::{Annotations, REFUSAL};
use crate::scopes::{CLASS_NAMESPACE, Kind};
use crate::{Constant, Instr, Reg};

/// The formats up to this one ask for plain values.
const LAST_FORMAT: i16 = 2;

impl<'a> Generator<'a> {
    /// Makes the function whose scope is known by `key`, and gives its register.
    pub(super) fn annotate_function(&mut self, key: TextRange, annotations: &Annotations<'a>) -> Reg {
        self.deferred_function(key, "__annotate__", |this| this.annotate_body(annotations))
    }

    /// Makes a function that evaluates a type parameter's bound or default, or an alias's value.
    pub(super) fn lazy_function(&mut self, name: &str, value: &'a Expr) -> Reg {
        self.deferred_function(TextRange::empty(value.start()), name, |this| {
            let src = this.temporary();
            this.type_expression(src, value);
            this.emit(Instr::Return { src });
        })
    }

    fn deferred_function(&mut self, key: TextRange, name: &str, body: impl FnOnce(&mut Self)) -> Reg {
        let (dst, mut code) = (self.temporary(), self.new_code(name));
        (code.parameters.positional, code.parameters.positional_only) = (1, 1);
        self.within(key, |this| {
            this.make_function(dst, None, code, |this| {
                this.check_format();
                body(this);
            });
        });
        dst
    }

    fn type_expression(&mut self, dst: Reg, value: &'a Expr) {
        self.expression(dst, value.as_starred_expr().map_or(value, |starred| &starred.value));
        if value.is_starred_expr() {
            self.emit(Instr::Unpack { dst, src: dst, count: 1 });
        }
    }

    /// Whether names are looked up in the enclosing class first.
    pub(super) fn sees_class_namespace(&self) -> bool {
        let scope = &self.scopes[self.scope];
        scope.kind == Kind::Function && scope.sees_class
    }

    fn check_format(&mut self) {
        let (src, known) = (self.temporary(), self.label());
        self.branch(Instr::JumpLeInt { a: 0, value: LAST_FORMAT, when: true, skip: 0 }, known);
        self.load_name(src, REFUSAL);
        self.emit(Instr::Raise { src });
        self.place(known);
        if self.sees_class_namespace() {
            self.load_name(0, CLASS_NAMESPACE);
        }
    }

    fn annotate_body(&mut self, annotations: &Annotations<'a>) {
        let (dict, key, src) = (self.temporary(), self.temporary(), self.temporary());
        self.emit(Instr::BuildDict { dst: dict, items: dict, count: 0 });
        for &(name, annotation) in annotations {
            self.load_constant(key, Constant::Str(self.scopes[self.scope].mangle(name)));
            self.within(annotation.range(), |this| match annotation {
                _ if this.scopes.annotations_are_strings => {
                    this.load_constant(src, Constant::Str(this.source.text[annotation.range()].into()));
                }
                _ => this.type_expression(src, annotation),
            });
            self.emit(Instr::DictInsert { dict, key, src });
        }
        self.emit(Instr::Return { src: dict });
    }

    /// Loads a name that the enclosing class may have bound, or else what `otherwise` loads.
    pub(super) fn load_through_class(&mut self, dst: Reg, name: &str, otherwise: Instr) {
        let (name, found) = (self.mangled_name(name), self.label());
        self.emit(Instr::ProbeName { dst, name });
        self.branch(Instr::JumpBound { src: dst, skip: 0 }, found);
        self.emit(otherwise);
        self.place(found);
    }
}
