//! The state of one assembly, and what follows the trace's own code: slow paths, exit stubs and literals.

use crate::branches::{Reach, When};
use crate::operands::build_constant;
use crate::{X16, X17};
use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use tracewright_jit::codegen::{Assembly, Unit};

macro_rules! asm {
    ($ops:expr; $($code:tt)*) => {{
        dynasm::dynasm!($ops; .arch aarch64; $($code)*);
    }};
}

pub(crate) type Ops = VecAssembler<Aarch64Relocation>;

type SlowPath = Box<dyn FnOnce(&mut Assembler)>;

/// Assembles one trace for AArch64.
pub struct Assembler {
    pub(crate) ops: Ops,
    pub(crate) unit: Unit,
    pub(crate) reach: Reach,
    pub(crate) assembly: Assembly,
    pub(crate) entry: DynamicLabel,
    pub(crate) start: DynamicLabel,
    pub(crate) recheck: DynamicLabel,
    pub(crate) head: DynamicLabel,
    pub(crate) stubs: Vec<DynamicLabel>,
    slow_paths: Vec<SlowPath>,
    literals: Vec<(u64, DynamicLabel)>,
}

impl Assembler {
    pub(crate) fn start(unit: Unit, reach: Reach) -> Assembler {
        let mut ops =
            Ops::new_with_capacity(0, 256 + unit.guards * 64, 0, 0, unit.guards * 3, 0, unit.guards * 4);
        let [entry, start, recheck, head] = [(); 4].map(|()| ops.new_dynamic_label());
        let stubs = (0..unit.guards).map(|_| ops.new_dynamic_label()).collect();
        let (assembly, slow_paths, literals) = Default::default();
        Assembler { ops, unit, reach, assembly, entry, start, recheck, head, stubs, slow_paths, literals }
    }

    pub(crate) fn end(mut self) -> Option<Assembly> {
        for path in std::mem::take(&mut self.slow_paths) {
            path(&mut self);
        }
        if !self.stubs.is_empty() {
            let leave = self.label();
            self.bind(leave);
            build_constant(&mut self.ops, X17, self.unit.code.into());
            self.jump_out(self.unit.routines.leave);
            for (stub, guard) in std::mem::take(&mut self.stubs).into_iter().zip(0..) {
                self.bind(stub);
                build_constant(&mut self.ops, X16, guard.into());
                // A bridge that the guard's own branch cannot reach is patched in here.
                asm!(self.ops; b =>leave);
                self.assembly.exits.push((guard, self.last_instruction()));
            }
        }
        self.ops.align(8, 0);
        for &(bits, label) in &self.literals {
            asm!(self.ops; =>label; .u64 bits);
        }
        self.assembly.bytes = self.ops.finalize().ok()?;
        Some(self.assembly)
    }

    pub(crate) fn label(&mut self) -> DynamicLabel {
        self.ops.new_dynamic_label()
    }

    pub(crate) fn bind(&mut self, label: DynamicLabel) {
        self.ops.dynamic_label(label);
    }

    pub(crate) fn last_instruction(&self) -> u32 {
        self.ops.offset().0 as u32 - 4
    }

    /// The label of a constant after the code, unless that is too far to load from.
    pub(crate) fn literal(&mut self, bits: u64) -> Option<DynamicLabel> {
        // Looking only at the latest few keeps a long trace from taking quadratic time.
        match self.literals.iter().rev().take(32).find(|entry| entry.0 == bits) {
            _ if self.reach == Reach::Arena => None,
            Some(entry) => Some(entry.1),
            None => Some(self.literals.push_mut((bits, self.ops.new_dynamic_label())).1),
        }
    }

    /// Branches, in any of these cases, to code that is assembled after the trace. That gets the label to come
    /// back to, which the caller binds.
    #[must_use]
    pub(crate) fn slow_path(
        &mut self,
        cases: &[When],
        path: impl FnOnce(&mut Assembler, DynamicLabel) + 'static,
    ) -> DynamicLabel {
        let (slow, back) = (self.label(), self.label());
        for &when in cases.iter() {
            self.branch(when, slow);
        }
        self.slow_paths.push(Box::new(move |this| {
            this.bind(slow);
            path(this, back);
        }));
        back
    }

    /// A slow path that always comes back, to the next instruction.
    pub(crate) fn detour(&mut self, cases: &[When], path: impl FnOnce(&mut Assembler) + 'static) {
        let back = self.slow_path(cases, |this, back| {
            path(this);
            this.branch(When::Always, back);
        });
        self.bind(back);
    }

    pub(crate) fn align(&mut self, alignment: usize) {
        while !self.ops.offset().0.is_multiple_of(alignment) {
            asm!(self.ops; nop);
        }
    }
}
