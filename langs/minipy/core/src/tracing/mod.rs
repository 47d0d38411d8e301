//! Telling debuggers, profilers and coverage tools what a program does.
//!
//! | Term | Meaning |
//! |---|---|
//! | event | Something that a tool may be told of. Each is a bit, numbered as in `sys.monitoring.events` |
//! | hook | A thread's function from `sys.settrace` or `sys.setprofile`. Traces inline the call of one |
//! | monitor | A tool of `sys.monitoring`. It may have events of one code object alone, and may turn them off at each place |
//! | watch | What is kept of a code object for both |
//!
//! While any hook or monitor wants an event, the framework [follows steps](tools::follow_steps), and `arrivals` works
//! out the events of each. Who wants which is all in `Quasi`s, so a trace has only the events that someone wants.

mod arrivals;
pub mod audit;
pub mod hooks;
pub(crate) mod inspection;
pub mod monitors;
pub mod watch;

use tracewright::{Array, Frozen, Gc, Mut, Object, Quasi, Str, Value, WeakList, intern, new, tools};

use self::watch::Watch;
use crate::objects::exception::Exception;
use crate::runtime::state::vm;

pub mod event {
    pub const START: u32 = 1;
    pub const RESUME: u32 = 1 << 1;
    pub const RETURN: u32 = 1 << 2;
    pub const YIELD: u32 = 1 << 3;
    pub const CALL: u32 = 1 << 4;
    pub const LINE: u32 = 1 << 5;
    pub const INSTRUCTION: u32 = 1 << 6;
    pub const JUMP: u32 = 1 << 7;
    pub const BRANCH_LEFT: u32 = 1 << 8;
    pub const BRANCH_RIGHT: u32 = 1 << 9;
    pub const STOP_ITERATION: u32 = 1 << 10;
    pub const RAISE: u32 = 1 << 11;
    pub const HANDLED: u32 = 1 << 12;
    pub const UNWIND: u32 = 1 << 13;
    pub const THROW: u32 = 1 << 14;
    pub const RERAISE: u32 = 1 << 15;
    pub const C_RETURN: u32 = 1 << 16;
    pub const C_RAISE: u32 = 1 << 17;

    pub const COUNT: usize = 18;
    /// Those that belong to an instruction, at which a monitor may turn them off.
    pub const LOCAL: u32 = RAISE - 1;
}

/// What a VM knows of its tools.
#[derive(Object)]
pub struct Tracing {
    /// The events that the hooks of any thread are told of.
    hooked: Quasi<u32>,
    /// Those that any monitor wants of all code.
    monitored: Quasi<u32>,
    /// The same by monitor, and each one's callbacks by event.
    monitor_events: Gc<Array<u32>>,
    callbacks: Gc<Array<Value>>,
    /// Each watch that a monitor has changed, and how many of them have events of their own.
    changed: Gc<WeakList>,
    with_own_events: Mut<usize>,
    /// What is to be raised in the generator that is about to be resumed.
    pub(crate) thrown: Mut<Option<Gc<Exception>>>,
    /// Whether any tool has ever set `f_lineno`.
    has_leapt: Quasi<bool>,
    /// What hooks are told that events are called.
    words: Gc<Frozen<Gc<Str>>>,
    /// Whether the program has added an audit hook.
    pub is_audited: Quasi<bool>,
}

impl Tracing {
    pub(crate) fn new() -> Gc<Tracing> {
        new!(Tracing {
            hooked: 0,
            monitored: 0,
            monitor_events: Array::new(monitors::COUNT),
            callbacks: Array::new(monitors::COUNT * event::COUNT),
            changed: WeakList::new(),
            with_own_events: 0,
            thrown: None,
            has_leapt: false,
            words: Frozen::from_fn(hooks::WORDS.len(), |index| intern(hooks::WORDS[index])),
            is_audited: false,
        })
    }

    fn changed_watches(&self) -> impl Iterator<Item = Gc<Watch>> + use<> {
        self.changed.iter().filter_map(Value::downcast)
    }
}

/// Has the framework follow steps for as long as anyone wants an event.
fn update_following() {
    let tracing = vm().tracing;
    tools::follow_steps(
        tracing.hooked.get() | tracing.monitored.get() != 0 || tracing.with_own_events.get() != 0,
    );
}
