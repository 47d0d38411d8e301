//! A back end on a mock runtime, with short ways to compile and run text.

use crate::processor;
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::rc::Rc;
use tracewright_jit::backend::{Attach, CodeId, GuardId, Stop};
use tracewright_jit::ir::{TargetId, Trace};
use tracewright_jit::mock::Mock;
use tracewright_jit::{Backend, Evaluator, Runtime, text, verify};

/// Makes the back end under test.
pub type Constructor = fn(Runtime) -> Box<dyn Backend>;

/// The word that entry traces keep alive.
pub(crate) const KEEP_ALIVE: u64 = 0x7A11_7E00_5EED_1230;

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Finished(Vec<u64>),
    Stopped(Stop, Vec<u64>),
}

impl Outcome {
    #[track_caller]
    pub fn finished(self) -> Vec<u64> {
        match self {
            Outcome::Finished(words) => words,
            _ => panic!("the run did not finish: {self:?}"),
        }
    }

    #[track_caller]
    pub fn failed(self) -> (GuardId, Vec<u64>) {
        match self {
            Outcome::Stopped(Stop::Guard(guard), words) => (guard, words),
            _ => panic!("no guard failed: {self:?}"),
        }
    }
}

/// Slow paths and callees in a world overwrite every register that they may.
pub struct World {
    pub backend: Box<dyn Backend>,
    pub mock: Mock,
    next_code: Cell<u32>,
    /// A target that returns 0. Calling it leaves every live value in a slot.
    pub(crate) spill: TargetId,
    seen: RefCell<Vec<(String, String)>>,
}

pub(crate) fn parsed(text: &str) -> Trace {
    text::parse(text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

/// `{name}0, {name}1, ...`
pub(crate) fn names(name: &str, numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|number| format!("{name}{number}")).collect::<Vec<_>>().join(", ")
}

/// A line of text for each number below `count`.
pub(crate) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// Runs a case on the evaluator and on a back end, and compares what they [`World::see`].
pub(crate) fn compare(constructor: Constructor, case: impl Fn(&Rc<World>)) {
    let reference: Constructor = |runtime| Box::new(Evaluator::new(runtime));
    let [expected, actual] = [reference, constructor].map(|constructor| {
        let world = World::new(constructor);
        case(&world);
        world.seen.take()
    });
    for (expected, actual) in expected.iter().zip(&actual) {
        assert!(expected.1 == actual.1, "{}\nevaluator: {}\nback end:  {}", actual.0, expected.1, actual.1);
    }
    assert_eq!(expected.len(), actual.len());
}

impl World {
    pub fn new(constructor: Constructor) -> Rc<World> {
        let mock = Mock::new();
        mock.on_allocate(processor::scramble);
        mock.on_remember(processor::scramble);
        let backend = constructor(mock.runtime());
        let spill = backend.new_target(0);
        let world = World { backend, mock, next_code: Cell::new(0), spill, seen: RefCell::default() };
        world.define(spill, "finish 0");
        Rc::new(world)
    }

    /// Notes something that must be the same on every back end.
    pub(crate) fn see(&self, about: impl Into<String>, what: impl Debug) {
        self.seen.borrow_mut().push((about.into(), format!("{what:x?}")));
    }

    pub(crate) fn new_code(&self) -> CodeId {
        CodeId(self.next_code.replace(self.next_code.get() + 1))
    }

    /// Compiles a bridge, or else the code of the trace's entry.
    pub fn compile(&self, trace: &Trace, bridge: Option<GuardId>) -> CodeId {
        verify(trace).unwrap_or_else(|error| panic!("{error} in\n{trace}"));
        let code = self.new_code();
        let attach = bridge.map_or(Attach::Entry { keep_alive: KEEP_ALIVE }, Attach::Bridge);
        self.backend.compile(code, trace, attach).unwrap_or_else(|error| panic!("{error:?} for\n{trace}"));
        code
    }

    /// Gives a target its code. In the text, `@self` is that target and `spill` is a call that clobbers all.
    pub fn define(&self, target: TargetId, text: &str) -> CodeId {
        let trace =
            Trace { entry: Some(target), ..self.parse(&text.replace("@self", &format!("@{}", target.0))) };
        self.compile(&trace, None)
    }

    fn parse(&self, text: &str) -> Trace {
        parsed(&text.replace("spill", &format!("call_trace @{}()", self.spill.0)))
    }

    /// Compiles text as the code of a new target.
    pub fn function(&self, text: &str) -> TargetId {
        let target = self.backend.new_target(text.matches("= input").count());
        self.define(target, text);
        target
    }

    pub fn bridge(&self, guard: GuardId, text: &str) -> CodeId {
        self.compile(&self.parse(text), Some(guard))
    }

    /// Runs a target that finishes with so many words.
    pub fn run(&self, target: TargetId, inputs: &[u64], results: usize) -> Outcome {
        self.mock.context().set_inputs(inputs.iter().copied());
        // SAFETY: the cases pass what their traces expect, and the mock frees nothing.
        match unsafe { self.backend.run(target) } {
            Some(first) => {
                let rest = self.mock.context().results[1..results].iter().map(Cell::get);
                Outcome::Finished(std::iter::once(first).chain(rest).collect())
            }
            None => {
                let mut words = vec![0xDEAD];
                Outcome::Stopped(self.backend.take_stop(&mut words), words)
            }
        }
    }

    /// Runs a target that must finish, and gives its first word.
    #[track_caller]
    pub fn call(&self, target: TargetId, inputs: &[u64]) -> u64 {
        self.run(target, inputs, 1).finished()[0]
    }
}

/// The bytes of one of the mock's objects, which may start before its header.
pub(crate) fn bytes_at(address: u64, count: usize) -> Vec<u8> {
    // SAFETY: the cases pass ranges within objects of a live mock, or within their card tables.
    unsafe { std::slice::from_raw_parts(address as *const u8, count) }.to_vec()
}

pub(crate) fn word_at(address: u64) -> u64 {
    u64::from_le_bytes(*bytes_at(address, 8).first_chunk().expect("eight bytes were read"))
}

pub(crate) fn write_at<T>(address: u64, value: T) {
    // SAFETY: the cases pass addresses within objects of a live mock, or within their card tables.
    unsafe { (address as *mut T).write_unaligned(value) }
}

/// Processors differ in which NaN an operation gives.
pub(crate) fn canonical(bits: u64) -> u64 {
    if f64::from_bits(bits).is_nan() { f64::NAN.to_bits() } else { bits }
}
