//! From a trace to position-independent code. It needs nothing of the back end, so any thread can do it.

use super::allocate::{Allocation, Head, Step, allocate};
use super::check::check;
use super::instruction::{Kind, Placed, Program};
use super::lower::{Linkage, Rules, lower};
use super::registers::{Home, Location, Slot};
use super::tables::Tree;
use super::{Assembly, Machine, Root, Routines, Unit, context, loops};
use crate::Runtime;
use crate::backend::{Attach, CodeId, CompileError};
use crate::ir::{OpId, Opcode, Repr, TargetId, Trace};
use smallvec::smallvec;

/// Half of what the runtime leaves below the stack limit, so that no frame can reach past the guard page and
/// the functions that a trace calls have room too.
const LARGEST_FRAME_BYTES: u64 = 128 << 10;

/// How often a machine may start again with longer branches.
const ATTEMPTS: usize = 3;

/// What a back end knew when it was asked for a trace.
pub struct Plan {
    pub(super) assemble: fn(&Plan, &Trace) -> Result<Assembled, CompileError>,
    pub(super) runtime: Runtime,
    pub(super) routines: Routines,
    pub(super) id: CodeId,
    pub(super) attach: Attach,
    pub(super) parent: Option<Parent>,
    /// As [`Linkage::own_target`].
    pub(super) own_target: Option<TargetId>,
    /// The address of the cell of each target that the trace names.
    pub(super) cells: Vec<(TargetId, usize)>,
    /// Whether to fill in [`Assembly::origins`].
    pub(super) lists_origins: bool,
}

// SAFETY: the runtime's context is used only as an address to put in the code.
unsafe impl Send for Plan {}

/// The trace that a bridge leaves.
pub(super) struct Parent {
    pub tree: Tree,
    /// Where it has the live values of the guard.
    pub homes: Vec<Home>,
    pub slots: u32,
    pub frame_bytes: i32,
}

/// Code that is ready for [`crate::Backend::install`].
pub struct Assembled {
    pub(super) id: CodeId,
    pub(super) attach: Attach,
    pub(super) entry: Option<TargetId>,
    pub(super) assembly: Assembly,
    pub(super) inputs: Vec<Home>,
    pub(super) guards: Vec<(OpId, u32)>,
    pub(super) homes: Vec<Home>,
    pub(super) head: Head,
    pub(super) slots: u32,
    pub(super) frame_bytes: i32,
}

impl Plan {
    /// `trace` is the one that was planned for, or what the optimiser has made of it.
    pub fn assemble(&self, trace: &Trace) -> Result<Assembled, CompileError> {
        (self.assemble)(self, trace)
    }

    pub(super) fn assemble_for<M: Machine>(&self, trace: &Trace) -> Result<Assembled, CompileError> {
        let Plan { runtime, routines, id, attach, ref parent, own_target, ref cells, .. } = *self;
        let linkage = Linkage {
            code: id,
            inputs: parent.as_ref().map(|parent| &parent.homes[..]),
            own_target,
            root_inputs: parent.as_ref().map(|parent| &parent.tree.inputs[..]),
            head: parent.as_ref().map(|parent| &parent.tree.head.1),
            cell: &|target| cells.iter().find(|cell| cell.0 == target).expect("the plan has each target").1,
        };
        let program = lower(trace, &Rules::of::<M>(), &runtime, &linkage);
        let (parent_slots, parent_bytes) =
            parent.as_ref().map_or((0, 0), |parent| (parent.slots, parent.frame_bytes));
        let allocation = allocate(&program, &M::REGISTERS, parent_slots.max(program.jump_slots));
        let needed_bytes =
            ((u64::from(allocation.slots) + u64::from(program.pack_words)) * 8).next_multiple_of(16);
        if needed_bytes > LARGEST_FRAME_BYTES {
            return Err(CompileError::Limit("frame size"));
        }
        debug_assert_eq!(check(&program, &M::REGISTERS, &allocation), Ok(()), "in\n{trace}");
        let Allocation { mut steps, mut guards, mut homes, slots, head } = allocation;
        loops::rotate(&mut steps);

        let frame_bytes = parent_bytes.max(needed_bytes as i32);
        let prologue = match attach {
            Attach::Entry { keep_alive } => self.entry_prologue::<M>(&program, keep_alive),
            Attach::Bridge(_) if frame_bytes == parent_bytes => Vec::new(),
            Attach::Bridge(_) => vec![Step::Run(Placed::bare(Kind::Grow(frame_bytes - parent_bytes)))],
        };
        if let Attach::Entry { keep_alive } = attach {
            let bytes = M::REGISTERS.jump_bytes(program.inputs.len());
            steps.push(Step::Run(Placed::bare(Kind::Arrive { keep_alive, bytes })));
        }
        let rejoins = trace.ops.last().is_some_and(|last| last.opcode == Opcode::Rejoin);
        let root =
            parent.as_ref().map(
                |Parent { tree, .. }| {
                    if rejoins { Root { start: tree.head.0, ..tree.root } } else { tree.root }
                },
            );
        let unit = Unit { runtime, routines, code: id.0, guards: guards.len(), frame_bytes, root };
        let mut assembly = encode::<M>(unit, &prologue, &steps, self.lists_origins)?;
        assembly.exits.sort_unstable();
        // These last as long as the code.
        assembly.exits.shrink_to_fit();
        guards.shrink_to_fit();
        homes.shrink_to_fit();
        let (entry, inputs) = (trace.entry, program.inputs);
        Ok(Assembled { id, attach, entry, assembly, inputs, guards, homes, head, slots, frame_bytes })
    }

    /// Builds an entry trace's frame, and fetches the inputs that came through the context.
    fn entry_prologue<M: Machine>(&self, program: &Program, keep_alive: u64) -> Vec<Step> {
        let scratch = M::REGISTERS.word_scratch;
        let mut steps = vec![Step::Run(Placed::bare(Kind::Enter { keep_alive }))];
        for (index, home) in program.inputs.iter().enumerate() {
            if let Some(slot) = home.slot() {
                let kind = Kind::Load { offset: context::argument(index), repr: Repr::I64 };
                let operands = smallvec![Location::Constant(self.runtime.context as u64)];
                steps.push(Step::Run(Placed { operands, result: Some(scratch), ..Placed::bare(kind) }));
                steps.push(Step::Copy { to: Location::Slot(slot), from: Location::Register(scratch) });
            }
        }
        let aligned = program.instructions.last().is_some_and(|last| last.kind == Kind::Restart);
        steps.push(Step::Run(Placed::bare(Kind::Start { aligned })));
        steps
    }
}

fn encode<M: Machine>(
    unit: Unit,
    prologue: &[Step],
    steps: &[Step],
    lists_origins: bool,
) -> Result<Assembly, CompileError> {
    let attempt = |attempt| {
        let (mut machine, mut origins, mut head) = (M::new(unit, attempt), Vec::new(), None);
        for step in prologue.iter().chain(steps) {
            match step {
                &Step::Copy { to, from } => machine.copy(to, from),
                Step::Run(Placed { kind: Kind::PackItem(position), operands, .. }) => {
                    machine
                        .copy(Location::Slot(Slot(unit.frame_bytes as u32 / 8 - 1 - position)), operands[0]);
                }
                &Step::Run(Placed { kind: Kind::SecondResult, result: Some(to), .. }) => {
                    if to != M::REGISTERS.second_result {
                        machine.copy(Location::Register(to), Location::Register(M::REGISTERS.second_result));
                    }
                }
                Step::Run(instruction) => machine.emit(instruction),
            }
            if let Step::Run(Placed { kind: Kind::Recheck | Kind::Label, .. }) = step {
                head.get_or_insert(machine.offset());
            }
            if lists_origins && let Step::Run(instruction) = step {
                origins.push((machine.offset(), instruction.origin));
            }
        }
        Some(Assembly { origins, head: head.unwrap_or(0), ..machine.finish()? })
    };
    (0..ATTEMPTS).find_map(attempt).ok_or(CompileError::Limit("code size"))
}
