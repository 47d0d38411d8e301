//! The [`Backend`] over any [`Machine`]: plans a compilation, installs its code, and runs it.

use super::arena::Arena;
use super::plan::{Assembled, Parent, Plan};
use super::registers::Slot;
use super::tables::{Code, Tables, TargetCell, Tree};
use super::{Assembly, Machine, Root, Routines};
use crate::backend::{Attach, CodeId, CompileError, GuardId, Stop};
use crate::ir::{Detail, TargetId, Trace};
use crate::{Backend, Context, Runtime};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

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

    /// Puts code in the arena, and aims these branches of other code at it.
    fn place(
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
        self.install(self.plan(id, trace, attach).expect("there is always a plan").assemble(trace)?)
    }

    fn plan(&self, id: CodeId, trace: &Trace, attach: Attach) -> Option<Plan> {
        let parent = attach.guard().map(|guard| {
            let code = &self.tables.codes.borrow()[&guard.code];
            let homes = code.homes_at(code.guard_number(guard.op)).to_vec();
            Parent { tree: (*code.tree).clone(), homes, slots: code.slots, frame_bytes: code.frame_bytes }
        });
        let own_target = match &parent {
            Some(Parent { tree, .. }) => {
                (self.cell(tree.target).code.get() == tree.root.entry).then_some(tree.target)
            }
            None => trace.entry,
        };
        let cells = trace.ops.iter().filter_map(|op| match op.detail {
            Detail::Target { target, .. } => Some((target, Rc::as_ptr(&self.cell(target)) as usize)),
            _ => None,
        });
        let (runtime, routines, cells) = (self.runtime, self.routines, cells.collect());
        Some(Plan {
            assemble: Plan::assemble_for::<M>,
            runtime,
            routines,
            id,
            attach,
            parent,
            own_target,
            cells,
            lists_origins: false,
        })
    }

    fn install(&self, assembled: Assembled) -> Result<usize, CompileError> {
        let Assembled { id, attach, entry, mut assembly, inputs, guards, homes, head, slots, frame_bytes } =
            assembled;
        let mut codes = self.tables.codes.borrow_mut();
        let parent = attach.guard().map(|guard| (&codes[&guard.code], guard.op));
        let branches: Vec<_> =
            parent.iter().flat_map(|(parent, op)| parent.branches_of(parent.guard_number(*op))).collect();
        let range = self.place(&mut assembly, &branches)?;
        let tree = parent.map(|(parent, _)| parent.tree.clone()).unwrap_or_else(|| {
            let target = entry.expect("an entry trace names its target");
            self.cell(target).code.set(range.start);
            self.cell(target).arrival.set(range.start + assembly.arrival);
            let root = Root { entry: range.start, start: range.start + assembly.start, frame_bytes };
            Rc::new(Tree { target, root, inputs, head: (range.start + assembly.head, head) })
        });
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

    fn origins(&self, id: CodeId, trace: &Trace, attach: Attach) -> Vec<(usize, u32)> {
        // Assembling again spares all other code the memory for these.
        let plan = self.plan(id, trace, attach).expect("there is always a plan");
        let assembled = Plan { lists_origins: true, ..plan }.assemble(trace);
        assembled.map(|assembled| assembled.assembly.origins).unwrap_or_default()
    }

    fn machine_code(&self, id: CodeId) -> Option<(usize, Vec<u8>)> {
        let range = self.tables.codes.borrow().get(&id)?.range.clone();
        Some((range.start, self.arena.borrow().read(range).to_vec()))
    }
}
