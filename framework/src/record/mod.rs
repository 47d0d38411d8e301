//! The recorder, which twins report their actions to.
//!
//! One recorder serves one trace or one failed guard. It may be *recording*, *replaying* a guard's log, both
//! (at the start of a bridge) or neither, in which case twins act as plain code until the next merge point.
//! Whatever is logged must be logged whether or not it is a constant, since replay may know less or more.

mod expose;
#[cfg(feature = "foreign")]
mod foreign;
mod goal;
mod log;
mod memory;
mod rebuild;
mod shadow;
mod wager;

pub(crate) use expose::{SlotId, Writes};
pub(crate) use goal::Goal;
pub(crate) use log::Resume;
pub(crate) use memory::Vocabulary;
pub(crate) use rebuild::Failure;
pub use shadow::{CONST, Shadow};
pub(crate) use wager::RUINED;

use hashbrown::HashMap;
use tracewright_jit::ir::{Detail, Op, OpId, Opcode, Trace, Type};

use crate::heap::Pins;
use crate::hints::Dependency;
use crate::observe::{Observer, Place, observers};
use crate::vm::options;

/// The length at which a recording is given up, as no merge point came at which to cut it.
const MAX_OPERATIONS: usize = 60_000;
const USUAL_OPERATIONS: usize = 800;
/// The number of values that one place specialises on before it gives up.
const MAX_SPECIALISATIONS: u8 = 4;
/// The same for `promote`.
const MAX_PROMOTIONS: u8 = 40;

/// Why a guard is there. It travels in the low bits of the operation's origin.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Branch,
    /// It picks one value of many, so its bridges form a chain.
    Promotion,
    /// Its failure says nothing of the program's path, so it grows no bridge.
    Exit,
    /// See [`wager`].
    Wager,
    /// It checks that a bridge may rejoin its loop. Its own bridge goes straight to the loop's start.
    Rejoining,
}

impl Role {
    pub const BITS: u32 = 3;

    pub fn is_of(self, guard: &Op) -> bool {
        guard.origin % (1 << Role::BITS) == self as u32
    }
}

/// What the recorder knows of an operation's value.
#[derive(Clone, Copy)]
struct Known {
    /// Its value in this run.
    word: u64,
    /// It is a constant, or a guard has made it one.
    fixed: bool,
    kind_guarded: bool,
}

/// The state of a recording or a replay. Twins take it as their last argument.
pub struct Recorder {
    recording: bool,
    replaying: bool,
    trace: Trace,
    known: Vec<Known>,
    constants: HashMap<(Type, u64), OpId>,
    aggregates: shadow::Aggregates,
    log: log::Log,
    memory: memory::Memory,
    /// The words to replay, until they are used up.
    replayed: Pins,
    /// The trace's constants.
    pins: Pins,
    /// What the driver needs to finish the trace.
    goal: Option<Goal>,
    observers: &'static [Box<dyn Observer>],
    abort_reason: &'static str,
    /// The file and line in the VM that twins have reached, for observers.
    pub rust_line: &'static str,
}

/// A finished recording.
pub(crate) struct Recorded {
    pub trace: Trace,
    pub resumes: Vec<Resume>,
    pub dependencies: Vec<Dependency>,
    pub vocabulary: Vocabulary,
    pub pins: Pins,
}

impl Recorder {
    /// A recorder whose outermost frame has its slots at `slot_base`. With no goal it only replays.
    pub(crate) fn new(goal: Option<Goal>, slot_base: usize) -> Recorder {
        let room = if goal.is_some() { USUAL_OPERATIONS } else { 0 };
        Recorder {
            recording: goal.is_some(),
            replaying: false,
            trace: Trace { ops: Vec::with_capacity(room), ..Trace::default() },
            known: Vec::with_capacity(room),
            constants: HashMap::with_capacity(room / 8),
            aggregates: shadow::Aggregates::default(),
            log: log::Log::new(slot_base),
            memory: memory::Memory::default(),
            replayed: Pins::new(),
            pins: Pins::for_constants(),
            observers: if goal.is_some() { observers() } else { &[] },
            goal,
            abort_reason: "",
            rust_line: "",
        }
    }

    #[inline(always)]
    pub(crate) fn is_recording(&self) -> bool {
        self.recording
    }

    #[inline(always)]
    pub(crate) fn is_replaying(&self) -> bool {
        self.replaying
    }

    /// Whether what is done with this value must go into the trace.
    #[inline(always)]
    pub(crate) fn tracks(&self, shadow: Shadow) -> bool {
        shadow != CONST && self.recording
    }

    pub(crate) fn goal(&mut self) -> &mut Goal {
        self.goal.as_mut().expect("a recording has a goal")
    }

    /// Whether a promotion here has seen too many values to be worth another.
    pub(crate) fn is_crowded(&mut self) -> bool {
        self.has_seen(MAX_SPECIALISATIONS)
    }

    /// Whether it has seen so many that even a VM which insists on a constant is better off without one.
    pub(crate) fn is_overrun(&mut self) -> bool {
        self.has_seen(MAX_PROMOTIONS)
    }

    fn has_seen(&mut self, values: u8) -> bool {
        // `chain` counts the promotions that have failed in a row where this bridge starts, which is within its first
        // step. It says nothing of a later step.
        self.in_first_step() && self.goal().chain >= values
    }

    /// Has an object that is no constant of the trace live as long as the recording, and then the trace.
    pub(crate) fn need(&mut self, object: u64) {
        self.pins.push(object);
        self.goal().needed.push(object);
    }

    /// Those who watch what is being recorded.
    #[inline(always)]
    pub(crate) fn observers(&self) -> &'static [Box<dyn Observer>] {
        if self.recording { self.observers } else { &[] }
    }

    #[inline(always)]
    pub(crate) fn tell(&self, event: impl FnMut(&dyn Observer)) {
        self.observers().iter().map(Box::as_ref).for_each(event);
    }

    fn place(&self) -> Place {
        Place { level: self.level(), rust_line: self.rust_line }
    }

    pub(crate) fn len(&self) -> usize {
        self.trace.ops.len()
    }

    /// Stops recording. Twins run on to the next merge point.
    pub(crate) fn abort(&mut self, reason: &'static str) {
        if std::mem::take(&mut self.recording) {
            self.abort_reason = reason;
        }
    }

    /// The goal, if there was one, with the trace or the reason why there is none.
    pub(crate) fn finish(mut self) -> Option<(Goal, Result<Recorded, &'static str>)> {
        let goal = self.goal.take()?;
        if !self.recording {
            return Some((goal, Err(self.abort_reason)));
        }
        let (dependencies, vocabulary) = self.memory.finish(&mut self.trace);
        Some((
            goal,
            Ok(Recorded {
                trace: self.trace,
                resumes: self.log.resumes,
                dependencies,
                vocabulary,
                pins: self.pins,
            }),
        ))
    }

    /// Appends an operation whose value in this run is `word`.
    pub(crate) fn emit(&mut self, mut op: Op, word: u64) -> OpId {
        self.tell(|observer| op.origin |= observer.operation(self.place()) << Role::BITS);
        if self.len() > MAX_OPERATIONS && !self.replaying {
            self.abort("one step is too long");
        }
        self.known.push(Known { word, fixed: op.opcode == Opcode::Const, kind_guarded: false });
        self.trace.push(op)
    }

    pub(crate) fn constant(&mut self, word: u64) -> OpId {
        self.typed_constant(Type::Word, word)
    }

    fn typed_constant(&mut self, ty: Type, word: u64) -> OpId {
        if let Some(&id) = self.constants.get(&(ty, word)) {
            return id;
        }
        self.pins.push(word);
        let id = self.emit(Op::constant(ty, word), word);
        self.constants.insert((ty, word), id);
        id
    }

    /// The operation behind a scalar with this shadow and value.
    pub(crate) fn operand(&mut self, shadow: Shadow, word: u64, ty: Type) -> OpId {
        let Some(id) = shadow.op() else { return self.typed_constant(ty, word) };
        debug_assert!(
            self.word(id) == word || self.trace[id].ty == Type::Float && f64::from_bits(word).is_nan(),
            "a shadow has come apart from its value"
        );
        self.convert(id, ty)
    }

    /// The same bits as the other type.
    pub(crate) fn convert(&mut self, id: OpId, ty: Type) -> OpId {
        match (self.trace[id].ty, ty) {
            (Type::Float, Type::Word) => self.pure(Opcode::FloatToBits, &[id]),
            (Type::Word, Type::Float) => self.pure(Opcode::BitsToFloat, &[id]),
            _ => id,
        }
    }

    pub(crate) fn shadow(&self, id: OpId) -> Shadow {
        if self.known[id.index()].fixed { CONST } else { Shadow::of(id) }
    }

    pub(crate) fn word(&self, id: OpId) -> u64 {
        self.known[id.index()].word
    }

    pub(crate) fn op(&self, id: OpId) -> &Op {
        &self.trace[id]
    }

    /// An arithmetic operation, folded if its operands are constants.
    pub(crate) fn pure(&mut self, opcode: Opcode, operands: &[OpId]) -> OpId {
        let words: smallvec::SmallVec<[u64; 2]> = operands.iter().map(|&id| self.word(id)).collect();
        let word = opcode.evaluate(&words).expect("the native operation has just succeeded");
        let op = Op::new(opcode, operands, Detail::None);
        match operands.iter().all(|id| self.known[id.index()].fixed) {
            true => self.typed_constant(op.ty, word),
            false => self.emit(op, word),
        }
    }

    pub(crate) fn pure_with(&mut self, opcode: Opcode, left: OpId, right: u64) -> OpId {
        let right = self.constant(right);
        self.pure(opcode, &[left, right])
    }

    /// Appends a guard. One that is replayed held in the parent trace, and is only an assumption.
    pub(crate) fn emit_guard(&mut self, op: Op, word: u64, role: Role) -> OpId {
        if self.replaying {
            return self.emit(op, word);
        }
        let (exit, is_new) = self.exit();
        let id = self.emit(Op { exit: Some(exit), origin: role as u32, ..op }, word);
        if is_new && options().stress_guards.is_some() {
            let countdown = Op::new(Opcode::Countdown, &[], Detail::None);
            self.emit(Op { exit: Some(exit), origin: Role::Exit as u32, ..countdown }, 0);
        }
        id
    }

    /// Guards that `condition` is zero, or not, as it is now.
    pub(crate) fn guard(&mut self, condition: OpId, role: Role) {
        if !self.known[condition.index()].fixed {
            let opcode = if self.word(condition) == 0 { Opcode::GuardNot } else { Opcode::Guard };
            self.emit_guard(Op::new(opcode, &[condition], Detail::None), 0, role);
        }
    }

    /// Guards the outcome of a comparison, and gives it.
    pub(crate) fn decide(&mut self, comparison: Opcode, left: OpId, right: u64) -> bool {
        let condition = self.pure_with(comparison, left, right);
        self.guard(condition, Role::Branch);
        self.word(condition) != 0
    }

    /// Guards that every part of a value is what it is now.
    pub fn fix(&mut self, shadow: Shadow) {
        if !self.tracks(shadow) {
            return;
        }
        let Some(id) = shadow.op() else {
            return self.parts(shadow).into_iter().for_each(|(_, part)| self.fix(part));
        };
        let bits = self.convert(id, Type::Word);
        let same = self.pure_with(Opcode::Eq, bits, self.word(id));
        self.guard(same, Role::Promotion);
        self.known[id.index()].fixed = true;
        self.pins.push(self.word(id));
    }

    /// Guards the kind of a guest value. If its static type tells, the guard is only an assumption.
    pub(crate) fn guard_kind(&mut self, value: OpId, kind: u32, is_certain: bool) {
        let known = &mut self.known[value.index()];
        if std::mem::replace(&mut known.kind_guarded, true) || known.fixed {
            return;
        }
        let op = Op::new(Opcode::GuardKind, &[value], Detail::Bits(kind.into()));
        if is_certain {
            self.emit(op, 0)
        } else {
            self.emit_guard(op, 0, Role::Branch)
        };
    }

    /// Appends an allocation or a box, whose kind needs no guard.
    pub(crate) fn emit_value(&mut self, op: Op, word: u64) -> OpId {
        let id = self.emit(op, word);
        self.known[id.index()].kind_guarded = true;
        id
    }
}
