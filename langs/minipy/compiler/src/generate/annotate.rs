//! Compiles `__annotate__` functions.

use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Generator;
use super::variable::Place;
use crate::annotations::{self, Annotations, REFUSAL};
use crate::scopes::{CLASS_NAMESPACE, Kind, REACHED, REACHED_CELL};
use crate::{Constant, Instr, Reg, unparse};

const ANNOTATIONS: &str = "__annotations__";
/// The formats up to this one ask for plain values.
const LAST_FORMAT: i16 = 2;

fn position_of(annotation: &Expr) -> Constant {
    Constant::Int(annotation.start().to_u32().into())
}

impl<'a> Generator<'a> {
    /// Makes the function whose scope is known by `key`, and gives its register.
    pub(super) fn annotate_function(&mut self, key: TextRange, annotations: &Annotations<'a>) -> Reg {
        self.deferred_function(key, "__annotate__", |this| this.annotate_body(annotations))
    }

    /// Binds `name` to the `__annotate__` of a class or module, if that has annotations.
    pub(super) fn annotate_scope(&mut self, body: &'a [Stmt], name: &str) {
        let annotations = annotations::of_body(body);
        let Some(key) = annotations::key_of(&annotations) else { return };
        let outer = std::mem::replace(&mut self.range, key);
        self.implying(true, |this| {
            this.within(key, |this| {
                if this.scopes.options.string_annotations {
                    return this.set_up_annotations();
                }
                if let Place::Cell(cell) = this.place_of(REACHED_CELL) {
                    let src = this.temporary();
                    this.emit(Instr::BuildSet { dst: src, items: src, count: 0 });
                    this.emit(Instr::StoreCell { cell, src });
                }
                let annotate = this.annotate_function(key, &annotations);
                this.store_name(name, annotate);
            })
        });
        self.range = outer;
    }

    /// Annotations that are strings go straight into a dictionary, which `exec` may have been given.
    fn set_up_annotations(&mut self) {
        let (dst, name, done) = (self.temporary(), self.name(ANNOTATIONS), self.label());
        if self.unit.code.has_namespace {
            self.emit(Instr::ProbeName { dst, name });
            self.branch(Instr::JumpBound { src: dst, skip: 0 }, done);
        }
        self.emit(Instr::BuildDict { dst, items: dst, count: 0 });
        self.store_name(ANNOTATIONS, dst);
        self.place(done);
    }

    fn load_annotation_text(&mut self, dst: Reg, annotation: &Expr) {
        self.load_constant(dst, Constant::Str(unparse::annotation(self.source, annotation)));
    }

    pub(super) fn reach_annotation(&mut self, name: &str, annotation: &Expr) {
        if self.scopes.options.string_annotations && !self.unit.code.is_function {
            let (object, index, src) = (self.temporary(), self.temporary(), self.temporary());
            self.load_name(object, ANNOTATIONS);
            self.load_constant(index, Constant::Str(self.scopes[self.scope].mangle(name)));
            self.load_annotation_text(src, annotation);
            self.emit(Instr::SetItem { object, index, src });
        } else if let Place::Cell(_) = self.place_of(REACHED_CELL) {
            let (set, src) = (self.temporary(), self.temporary());
            self.load_name(set, REACHED_CELL);
            self.load_constant(src, position_of(annotation));
            self.emit(Instr::SetAdd { set, src });
        }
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
            let next = self.label();
            if let Place::Free(index) = self.place_of(REACHED) {
                self.emit(Instr::LoadFree { dst: src, index });
                self.load_constant(key, position_of(annotation));
                self.branch(Instr::JumpIn { item: key, container: src, when: false, skip: 0 }, next);
            }
            self.load_constant(key, Constant::Str(self.scopes[self.scope].mangle(name)));
            self.within(annotation.range(), |this| match annotation {
                _ if this.scopes.options.string_annotations => this.load_annotation_text(src, annotation),
                _ => this.type_expression(src, annotation),
            });
            self.emit(Instr::DictInsert { dict, key, src });
            self.place(next);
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
