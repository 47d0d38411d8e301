//! Assignment, augmented assignment and `del`.

use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::Generator;
use super::variable::Place;
use crate::{Instr, Reg};

/// A longer tuple assignment goes through a tuple, as the search for clashes takes quadratic time.
const MAX_PARALLEL: usize = 256;

fn elements(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => Some(elts),
        _ => None,
    }
}

fn plain_elements(expression: &Expr) -> Option<&[Expr]> {
    elements(expression).filter(|items| !items.iter().any(Expr::is_starred_expr))
}

impl<'a> Generator<'a> {
    fn local_target(&self, target: &Expr) -> Option<Reg> {
        match self.place_of(&target.as_name_expr()?.id) {
            Place::Local(register, _) => Some(register),
            _ => None,
        }
    }

    /// The register in which to compute a value that `store` will get.
    pub(super) fn register_for_target(&mut self, target: &Expr) -> Reg {
        self.local_target(target).unwrap_or_else(|| self.temporary())
    }

    fn binds(&self, target: &Expr, register: Reg) -> bool {
        match target {
            Expr::Starred(starred) => self.binds(&starred.value, register),
            _ if let Some(items) = elements(target) => items.iter().any(|item| self.binds(item, register)),
            _ => self.local_target(target) == Some(register),
        }
    }

    /// Evaluates a value that must outlast the stores to the `earlier` targets.
    fn preserved_operand(&mut self, value: &'a Expr, earlier: &[Expr]) -> Reg {
        let local =
            self.stable_local(value).filter(|&local| !earlier.iter().any(|target| self.binds(target, local)));
        let register = local.unwrap_or_else(|| self.temporary());
        self.expression(register, value);
        register
    }

    pub(super) fn assign(&mut self, targets: &'a [Expr], value: &'a Expr) {
        if let [target] = targets {
            if let Some(local) = self.local_target(target) {
                return self.expression(local, value);
            }
            if let (Some(targets), Some(values)) = (plain_elements(target), plain_elements(value))
                && targets.len() == values.len()
                && targets.len() <= MAX_PARALLEL
            {
                let sources: Vec<_> = (values.iter().enumerate())
                    .map(|(index, value)| self.preserved_operand(value, &targets[..index]))
                    .collect();
                return targets.iter().zip(sources).for_each(|(target, src)| self.store(target, src));
            }
        }
        let src = self.preserved_operand(value, &targets[..targets.len() - 1]);
        targets.iter().for_each(|target| self.store(target, src));
    }

    pub(super) fn store(&mut self, target: &'a Expr, src: Reg) {
        self.within(target.range(), |this| match target {
            Expr::Name(name) => this.store_name(&name.id, src),
            Expr::Attribute(attribute) => {
                let object = this.operand(&attribute.value);
                let site = this.attribute_site(&attribute.attr);
                this.point_at(attribute);
                this.emit(Instr::StoreAttr { object, src, site });
            }
            Expr::Subscript(subscript) => {
                let object = this.operand(&subscript.value);
                let index = this.index(&subscript.slice);
                this.set_item(object, index, src);
            }
            _ if let Some(targets) = elements(target) => this.unpack(targets, src),
            Expr::Starred(_) => this.fail("starred assignment target must be in a list or tuple"),
            _ => this.fail("cannot assign to expression"),
        });
    }

    fn unpack(&mut self, targets: &'a [Expr], src: Reg) {
        if let [a, b] = targets
            && !targets.iter().any(Expr::is_starred_expr)
        {
            // The second may be bound early only if storing the first does nothing else.
            let first = self.register_for_target(a);
            let second =
                if self.is_temporary(first) { self.temporary() } else { self.register_for_target(b) };
            self.emit(Instr::UnpackPair { first, second, src });
            self.store(a, first);
            return self.store(b, second);
        }
        let dst = self.temporaries(targets.len());
        let count = targets.len() as u16;
        let mut stars = (0..count).filter(|&index| targets[usize::from(index)].is_starred_expr());
        match (stars.next().map(u8::try_from), stars.next()) {
            (None, _) => self.emit(Instr::Unpack { dst, src, count }),
            (Some(Ok(before)), None) => {
                self.emit(Instr::UnpackStar { dst, src, before, after: count - u16::from(before) - 1 });
            }
            (Some(Err(_)), None) => self.fail("too many expressions in star-unpacking assignment"),
            (Some(_), Some(_)) => self.fail("multiple starred expressions in assignment"),
        }
        for (target, src) in targets.iter().zip(dst..Reg::MAX) {
            self.store(target.as_starred_expr().map_or(target, |starred| &starred.value), src);
        }
    }

    pub(super) fn augmented_assign(&mut self, assign: &'a ast::StmtAugAssign) {
        let ast::StmtAugAssign { target, op, value, .. } = assign;
        match &**target {
            Expr::Attribute(attribute) => {
                let (object, dst) = (self.operand(&attribute.value), self.temporary());
                let (site, store_site) =
                    (self.attribute_site(&attribute.attr), self.attribute_site(&attribute.attr));
                self.within(target.range(), |this| this.emit(Instr::LoadAttr { dst, object, site }));
                self.binary(dst, dst, *op, value, true);
                self.within(target.range(), |this| {
                    this.emit(Instr::StoreAttr { object, src: dst, site: store_site })
                });
            }
            Expr::Subscript(subscript) => {
                let object = self.operand(&subscript.value);
                let (index, dst) = (self.index(&subscript.slice), self.temporary());
                self.within(target.range(), |this| this.get_item(dst, object, index));
                self.binary(dst, dst, *op, value, true);
                self.within(target.range(), |this| this.set_item(object, index, dst));
            }
            _ => {
                let dst = self.register_for_target(target);
                let a = self.operand_for(dst, target);
                self.binary(dst, a, *op, value, true);
                self.store(target, dst);
            }
        }
    }

    pub(super) fn annotated_assign(&mut self, assign: &'a ast::StmtAnnAssign) {
        match (&*assign.target, &assign.value) {
            (target, Some(value)) => self.assign(std::slice::from_ref(target), value),
            (Expr::Attribute(attribute), None) => _ = self.operand(&attribute.value),
            (Expr::Subscript(subscript), None) => {
                _ = (self.operand(&subscript.value), self.index(&subscript.slice))
            }
            (_, None) => {}
        }
        if let (true, Expr::Name(name)) = (assign.simple, &*assign.target) {
            self.reach_annotation(&name.id, &assign.annotation);
        }
    }

    pub(super) fn delete(&mut self, target: &'a Expr) {
        self.within(target.range(), |this| match target {
            Expr::Name(name) => this.delete_name(&name.id),
            Expr::Attribute(attribute) => {
                let (object, name) = (this.operand(&attribute.value), this.mangled_name(&attribute.attr));
                this.emit(Instr::DeleteAttr { object, name });
            }
            Expr::Subscript(subscript) => {
                let (object, index) = (this.operand(&subscript.value), this.operand(&subscript.slice));
                this.emit(Instr::DeleteItem { object, index });
            }
            _ if let Some(targets) = elements(target) => {
                targets.iter().for_each(|target| this.delete(target))
            }
            _ => this.fail("cannot delete expression"),
        });
    }
}
