//! The [`Backend`] over any [`Machine`]: drives a compilation, installs its code, and runs it.

use super::allocate::{Allocation, Step, allocate};
use super::arena::Arena;
use super::check::check;
use super::instruction::{Kind, Placed, Program};
use super::lower::{Linkage, Rules, lower};
use super::registers::{Location, Slot};
use super::tables::{Code, Tables, TargetCell, Tree};
use super::{Assembly, Machine, Root, Routines, Unit, context, loops};
use crate::backend::{Attach, CodeId, CompileError, GuardId, Stop};
use crate::ir::{Repr, TargetId, Trace};
use crate::{Backend, Context, Runtime};
use smallvec::smallvec;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

/// Half of what the runtime leaves below the stack limit, so that no frame can reach past the guard page and
/// the functions that a trace calls have room too.
const LARGEST_FRAME_BYTES: u64 = 128 << 10;

/// How often a machine may start again with longer branches.
const ATTEMPTS: usize = 3;

/// A back end that makes the machine code of `M`.
pub struct MachineBackend<M> {
    runtime: Runtime,
    routines: Routines,
    arena: RefCell<Arena>,
    tables: Box<Tables>,
    machine: PhantomData<M>,
}

/// What [`Routines::enter`] returns.
#[repr(C)]
struct Ending {
    word: u64,
    stopped: u64,
}

impl<M: Machine> MachineBackend<M> {
    /// A back end with no targets and no code. Fails if the system refuses executable memory.
    pub fn new(runtime: Runtime) -> Result<Self, CompileError> {
        let tables = Tables::new(&runtime);
        let (bytes, offsets) = M::routines(&tables.environment(runtime));
        let mut arena = Arena::new(M::synchronise)?;
        let base = arena.allocate(bytes.len())?.start;
        arena.write(&mut [(base, &bytes)])?;
        let routines = Routines {
            enter: base + offsets.enter,
            no_code: base + offsets.no_code,
            no_arrival: base + offsets.no_arrival,
            leave: base + offsets.leave,
            allocate: base + offsets.allocate,
            remember: base + offsets.remember,
        };
        Ok(MachineBackend { runtime, routines, arena: RefCell::new(arena), tables, machine: PhantomData })
    }

    fn context(&self) -> &Context {
        // SAFETY: the runtime promises that its context outlives the back end.
        unsafe { &*self.runtime.context }
    }

    fn cell(&self, target: TargetId) -> Rc<TargetCell> {
        self.tables.targets.borrow()[target.index()].clone()
    }

    fn assemble(&self, unit: Unit, prologue: &[Step], steps: &[Step]) -> Result<Assembly, CompileError> {
        let attempt = |attempt| {
            let mut machine = M::new(unit, attempt);
            for step in prologue.iter().chain(steps) {
                match step {
                    &Step::Copy { to, from } => machine.copy(to, from),
                    Step::Run(Placed { kind: Kind::PackItem(position), operands, .. }) => {
                        machine.copy(
                            Location::Slot(Slot(unit.frame_bytes as u32 / 8 - 1 - position)),
                            operands[0],
                        );
                    }
                    &Step::Run(Placed { kind: Kind::SecondResult, result: Some(to), .. }) => {
                        if to != M::REGISTERS.second_result {
                            machine
                                .copy(Location::Register(to), Location::Register(M::REGISTERS.second_result));
                        }
                    }
                    Step::Run(instruction) => machine.emit(instruction),
                }
            }
            machine.finish()
        };
        (0..ATTEMPTS).find_map(attempt).ok_or(CompileError::Limit("code size"))
    }

    /// Builds an entry trace's frame, and fetches the inputs that came through the context.
    fn entry_prologue(&self, program: &Program, keep_alive: u64) -> Vec<Step> {
        let scratch = M::REGISTERS.word_scratch;
        let mut steps = vec![Step::Run(Placed::bare(Kind::Enter { keep_alive }))];
        for (index, home) in program.inputs.iter().enumerate() {
            if let Some(slot) = home.slot() {
                let kind = Kind::Load { offset: context::argument(index), repr: Repr::I64 };
                let operands = smallvec![Location::Constant(self.runtime.context as u64)];
                steps.push(Step::Run(Placed { kind, operands, result: Some(scratch), guard: None }));
                steps.push(Step::Copy { to: Location::Slot(slot), from: Location::Register(scratch) });
            }
        }
        let aligned = program.instructions.last().is_some_and(|last| last.kind == Kind::Restart);
        steps.push(Step::Run(Placed::bare(Kind::Start { aligned })));
        steps
    }

    /// Puts code in the arena, and aims these branches of other code at it.
    fn install(
        &self,
        assembly: &mut Assembly,
        branches: &[usize],
    ) -> Result<std::ops::Range<usize>, CompileError> {
        let word = |bytes: &[u8]| u32::from_le_bytes(*bytes.first_chunk().expect("a branch has four bytes"));
        let mut arena = self.arena.borrow_mut();
        let range = arena.allocate(assembly.bytes.len())?;
        for &(offset, target) in &assembly.links {
            let bytes = &mut assembly.bytes[offset as usize..][..4];
            let linked = M::retarget(word(bytes), range.start + offset as usize, target);
            bytes.copy_from_slice(&linked.expect("a link reaches all of the arena").to_le_bytes());
        }
        let patch = |&at: &usize| {
            Some((at, M::retarget(word(arena.read(at..at + 4)), at, range.start)?.to_le_bytes()))
        };
        let patches: Vec<_> = branches.iter().filter_map(patch).collect();
        let mut edits: Vec<_> = patches.iter().map(|(address, bytes)| (*address, &bytes[..])).collect();
        edits.push((range.start, &assembly.bytes));
        if let Err(error) = arena.write(&mut edits) {
            arena.release(range);
            return Err(error);
        }
        Ok(range)
    }
}

impl<M: Machine> Backend for MachineBackend<M> {
    fn new_target(&self, inputs: usize) -> TargetId {
        let mut targets = self.tables.targets.borrow_mut();
        let target = self.tables.free_targets.borrow_mut().pop().unwrap_or_else(|| {
            let target = TargetId(targets.len() as u32);
            targets.push(Rc::new(TargetCell {
                code: Cell::new(self.routines.no_code),
                arrival: Cell::new(self.routines.no_arrival),
                jump_bytes: Cell::new(0),
                target,
                inputs: Cell::new(0),
            }));
            target
        });
        targets[target.index()].inputs.set(inputs);
        targets[target.index()].jump_bytes.set(M::REGISTERS.jump_bytes(inputs) as usize);
        target
    }

    fn clear_target(&self, target: TargetId) {
        let cell = self.cell(target);
        cell.code.set(self.routines.no_code);
        cell.arrival.set(self.routines.no_arrival);
    }

    fn free_target(&self, target: TargetId) {
        self.clear_target(target);
        self.tables.free_targets.borrow_mut().push(target);
    }

    fn compile(&self, id: CodeId, trace: &Trace, attach: Attach) -> Result<usize, CompileError> {
        let mut codes = self.tables.codes.borrow_mut();
        let parent = match attach {
            Attach::Entry { .. } => None,
            Attach::Bridge(guard) => Some((&codes[&guard.code], codes[&guard.code].guard_number(guard.op))),
        };
        let tree = parent.map(|(parent, _)| parent.tree.clone());
        let linkage = Linkage {
            code: id,
            inputs: parent.map(|(parent, guard)| parent.homes_at(guard)),
            own_target: match &tree {
                Some(tree) => (self.cell(tree.target).code.get() == tree.root.entry).then_some(tree.target),
                None => trace.entry,
            },
            root_inputs: tree.as_ref().map(|tree| &tree.inputs[..]),
            cell: &|target| Rc::as_ptr(&self.cell(target)) as usize,
        };
        let program = lower(trace, &Rules::of::<M>(), &self.runtime, &linkage);
        let (parent_slots, parent_bytes) =
            parent.map_or((0, 0), |(parent, _)| (parent.slots, parent.frame_bytes));
        let allocation = allocate(&program, &M::REGISTERS, parent_slots.max(program.jump_slots));
        let needed_bytes =
            ((u64::from(allocation.slots) + u64::from(program.pack_words)) * 8).next_multiple_of(16);
        if needed_bytes > LARGEST_FRAME_BYTES {
            return Err(CompileError::Limit("frame size"));
        }
        debug_assert_eq!(check(&program, &M::REGISTERS, &allocation), Ok(()), "in\n{trace}");
        let Allocation { mut steps, guards, homes, slots } = allocation;
        loops::rotate(&mut steps);

        let frame_bytes = parent_bytes.max(needed_bytes as i32);
        let prologue = match attach {
            Attach::Entry { keep_alive } => self.entry_prologue(&program, keep_alive),
            Attach::Bridge(_) if frame_bytes == parent_bytes => Vec::new(),
            Attach::Bridge(_) => vec![Step::Run(Placed::bare(Kind::Grow(frame_bytes - parent_bytes)))],
        };
        if let Attach::Entry { keep_alive } = attach {
            let bytes = M::REGISTERS.jump_bytes(program.inputs.len());
            steps.push(Step::Run(Placed::bare(Kind::Arrive { keep_alive, bytes })));
        }
        let root = tree.as_ref().map(|tree| tree.root);
        let unit = Unit {
            runtime: self.runtime,
            routines: self.routines,
            code: id.0,
            guards: guards.len(),
            frame_bytes,
            root,
        };
        let mut assembly = self.assemble(unit, &prologue, &steps)?;
        let branches: Vec<_> = parent.iter().flat_map(|(parent, guard)| parent.branches_of(*guard)).collect();
        let range = self.install(&mut assembly, &branches)?;

        let tree = tree.unwrap_or_else(|| {
            let target = trace.entry.expect("an entry trace names its target");
            self.cell(target).code.set(range.start);
            self.cell(target).arrival.set(range.start + assembly.arrival);
            let root = Root { entry: range.start, start: range.start + assembly.start, frame_bytes };
            Rc::new(Tree { target, root, inputs: program.inputs })
        });
        assembly.exits.sort_unstable();
        codes.insert(id, Code { range, tree, slots, frame_bytes, guards, homes, exits: assembly.exits });
        Ok(assembly.bytes.len())
    }

    fn free(&self, id: CodeId) {
        let Some(code) = self.tables.codes.borrow_mut().remove(&id) else { return };
        if self.cell(code.tree.target).code.get() == code.range.start {
            self.clear_target(code.tree.target);
        }
        self.arena.borrow_mut().release(code.range);
    }

    unsafe fn run(&self, target: TargetId) -> Option<u64> {
        assert!(M::IS_HOST, "this processor cannot run the back end's code");
        let cell = Rc::as_ptr(&self.tables.targets.borrow()[target.index()]);
        // SAFETY: the routine has this signature, and the caller vouches for the traces that it runs.
        let ending = unsafe {
            std::mem::transmute::<usize, extern "C" fn(*const TargetCell) -> Ending>(self.routines.enter)(
                cell,
            )
        };
        (ending.stopped == 0).then_some(ending.word)
    }

    fn take_stop(&self, words: &mut Vec<u64>) -> Stop {
        // SAFETY: compiled code stores only the addresses of cells, which live as long as the back end.
        match unsafe { self.tables.reached_cell.take().as_ref() } {
            Some(cell) => {
                words.clear();
                words.extend(self.context().arguments[..cell.inputs.get()].iter().map(Cell::get));
                Stop::Target(cell.target)
            }
            None => {
                std::mem::swap(words, &mut self.tables.words.borrow_mut());
                Stop::Guard(self.tables.failed_guard.take().expect("a run has stopped"))
            }
        }
    }

    unsafe fn inspect(&self, exposed: u64, words: &mut Vec<u64>) -> usize {
        // SAFETY: the caller promises an exposed frame.
        let guard = unsafe { GuardId::exposed_at(exposed) };
        let codes = self.tables.codes.borrow();
        let code = &codes[&guard.code];
        let top = (exposed as usize + code.frame_bytes as usize) as *const u64;
        // SAFETY: the exposed address is the trace's stack pointer, and the slot is one of its frame.
        let read = |slot: Slot| unsafe { *top.sub(1 + slot.0 as usize) };
        words.clear();
        words.extend(
            code.homes_at(code.guard_number(guard.op)).iter().map(|home| home.slot().map_or(0, read)),
        );
        exposed as usize
    }

    fn machine_code(&self, id: CodeId) -> Option<(usize, Vec<u8>)> {
        let range = self.tables.codes.borrow().get(&id)?.range.clone();
        Some((range.start, self.arena.borrow().read(range).to_vec()))
    }
}
