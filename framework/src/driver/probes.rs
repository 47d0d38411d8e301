//! The attached tools, and what they want at each position.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use tracewright_macros::{Object, new, traced};

use super::tree::{Position, position_of};
use super::{Caller, Event, Frame, Tool, set_listening};
use crate::frame::Location;
use crate::heap::{Gc, Native, Pins, Storable, Value};
use crate::hints::Quasi;
use crate::vm::{Ends, Listeners, mutator, vm};

/// One position of a frame, as the tools see it. It lasts as long as the VM.
#[derive(Object)]
pub(crate) struct Probe {
    /// It is zero if no tool is to be told of reaching it.
    pub line: u32,
    /// A bit for each [`Event`] that can come here, and for each that some tool wants.
    possible: u8,
    wanted: Quasi<u8>,
    place: Native<Place>,
}

pub(crate) struct Place {
    pub location: Location,
    /// Empty unless there is a debugger.
    pub variables: Rc<[(String, u16)]>,
    pub describe: fn(Value) -> String,
    pub assigned: fn(&str, Value) -> Option<Value>,
}

/// What frames have said of a source file.
#[derive(Default)]
pub(crate) struct File {
    /// It counts the files from one.
    pub number: usize,
    /// Where it is, if it is on disk. The program may change its folder later.
    pub path: Option<PathBuf>,
    /// Otherwise its text, if there is a debugger.
    pub text: Option<String>,
    pub lines: BTreeSet<u32>,
    /// Those that have been asked for their lines.
    functions: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct Tools {
    attached: RefCell<Rc<[Rc<dyn Tool>]>>,
    probes: RefCell<HashMap<Position, Gc<Probe>>>,
    /// The same by what a walk of the stack shows, for frames that have a position.
    shown: RefCell<HashMap<(u64, u32), Gc<Probe>>>,
    /// The probes, and the objects in their positions, whose addresses must not come to mean others.
    pins: RefCell<Option<Pins>>,
    /// The stacks on which a tool is running.
    busy: RefCell<Vec<usize>>,
    pub files: RefCell<BTreeMap<String, File>>,
    /// What frames are to be asked for, besides their locations.
    pub wants_variables: Cell<bool>,
    pub wants_lines: Cell<bool>,
    /// Neighbouring positions mostly have the same, and then share them.
    latest_variables: RefCell<Rc<[(String, u16)]>>,
    /// The address of the probe at which a line was last reached.
    latest_line: Cell<usize>,
    /// What is called at each poll that has been asked for.
    pub at_poll: RefCell<Option<Rc<dyn Fn()>>>,
}

impl Ends for Tools {
    fn end(&self) {
        drop((self.attached.take(), self.at_poll.take(), self.pins.take()));
    }
}

pub(crate) fn tools() -> &'static Tools {
    vm().tools.get_or_init(Tools::default)
}

fn attached() -> Rc<[Rc<dyn Tool>]> {
    tools().attached.borrow().clone()
}

pub(crate) fn change_tools(change: impl FnOnce(&mut Vec<Rc<dyn Tool>>)) {
    let mut all = attached().to_vec();
    change(&mut all);
    set_listening(Listeners::TOOLS, !all.is_empty());
    tools().attached.replace(all.into());
    reconsider_all();
}

pub(crate) fn reconsider_all() {
    let probes: Vec<Gc<Probe>> = tools().probes.borrow().values().copied().collect();
    probes.iter().for_each(|probe| probe.reconsider(probe.possible));
}

/// Does nothing within a tool's own method.
fn unless_busy(work: impl FnOnce()) {
    let (tools, stack) = (tools(), mutator().stack.id());
    if !tools.busy.borrow().contains(&stack) {
        tools.busy.borrow_mut().push(stack);
        work();
        tools.busy.borrow_mut().retain(|&busy| busy != stack);
    }
}

pub(crate) fn each_tool(visit: impl FnMut(&dyn Tool)) {
    unless_busy(|| attached().iter().map(Rc::as_ref).for_each(visit));
}

pub(crate) fn attend() {
    let at_poll = tools().at_poll.borrow().clone();
    unless_busy(|| at_poll.into_iter().for_each(|attend| attend()));
}

impl Tools {
    fn note_file<F: Frame>(&self, frame: F, location: &Location) {
        let mut files = self.files.borrow_mut();
        let number = files.len() + 1;
        let file = files.entry(location.file.clone()).or_insert_with(|| {
            let path = std::fs::canonicalize(&location.file).ok();
            let text = (path.is_none() && self.wants_variables.get()).then(|| frame.source()).flatten();
            File { number, path, text, ..File::default() }
        });
        if self.wants_lines.get() && file.functions.insert(location.function.clone()) {
            file.lines.extend(frame.lines());
        }
    }

    fn variables_of<F: Frame>(&self, frame: F) -> Rc<[(String, u16)]> {
        let variables = if self.wants_variables.get() { frame.variables() } else { Vec::new() };
        let mut latest = self.latest_variables.borrow_mut();
        if **latest != variables[..] {
            *latest = variables.into();
        }
        latest.clone()
    }
}

impl Probe {
    #[inline(never)]
    pub fn of<F: Frame>(frame: F) -> Gc<Probe> {
        let (tools, position) = (tools(), position_of(frame));
        if let Some(&probe) = tools.probes.borrow().get(&position) {
            return probe;
        }
        let location = frame.location();
        let is_guest_code = location.line != 0 && !frame.is_atomic();
        let line = if is_guest_code && !location.is_implied { location.line } else { 0 };
        let of_calls =
            if is_guest_code && !F::SHARES_SLOTS { Event::Call.bit() | Event::Return.bit() } else { 0 };
        if is_guest_code {
            tools.note_file(frame, &location);
        }
        let place = Place {
            location,
            variables: tools.variables_of(frame),
            describe: F::describe,
            assigned: F::assigned,
        };
        let probe = new!(Probe {
            line,
            possible: of_calls | if line != 0 { Event::Line.bit() } else { 0 },
            wanted: 0,
            place
        });
        let pinned = position.iter().copied().chain([probe.to_word()]);
        tools.pins.borrow_mut().get_or_insert_with(Pins::new).with(|words| words.extend(pinned));
        tools.probes.borrow_mut().insert(position, probe);
        tools
            .shown
            .borrow_mut()
            .extend(frame.position().map(|(code, number)| ((code.identity(), number), probe)));
        probe.reconsider(probe.possible);
        probe
    }

    /// That of a call which the walk of all callers has found, if that is guest code.
    pub(crate) fn of_call(call: Caller) -> Option<Gc<Probe>> {
        let shown = || tools().shown.borrow().get(&(call.code.identity(), call.position)).copied();
        call.code.downcast::<Probe>().or_else(shown).filter(|probe| probe.possible != 0)
    }

    pub(crate) fn place(&self) -> &Place {
        self.place.peek()
    }

    /// Whether it is in a frame that shares its caller's slots, and so is no call of its own.
    pub(crate) fn is_part(&self) -> bool {
        self.possible & Event::Call.bit() == 0
    }

    pub fn names(&self, slot: u16) -> bool {
        self.place().variables.iter().any(|variable| variable.1 == slot)
    }

    /// Asks the tools again about these events.
    fn reconsider(&self, events: u8) {
        let (place, attached) = (&self.place().location, attached());
        let is_wanted = |event: &Event| {
            events & event.bit() != 0 && attached.iter().any(|tool| tool.wants(*event, place))
        };
        let wanted: u8 =
            [Event::Call, Event::Line, Event::Return].into_iter().filter(is_wanted).map(Event::bit).sum();
        self.wanted.set(self.wanted.get() & !events | wanted);
    }
}

#[traced]
impl Event {
    #[inline]
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

#[traced]
impl Probe {
    #[inline]
    pub fn report(&self, event: Event) {
        if self.wanted.get() & event.bit() != 0 {
            self.tell_tools(event);
        }
    }

    /// Reports the line, after a back edge from a step on the same one.
    #[inline]
    pub fn report_round(&self, back_edge: Gc<Probe>) {
        if self.wanted.get() & Event::Line.bit() != 0 {
            self.tell_of_round(back_edge);
        }
    }

    /// If the back edge is itself the step that has brought the frame to the line, the round has been told of.
    #[opaque]
    fn tell_of_round(&self, back_edge: Gc<Probe>) {
        if tools().latest_line.take() != Gc::address(back_edge) || back_edge == Gc::of(self) {
            self.tell_tools(Event::Line);
        }
    }

    #[opaque]
    fn tell_tools(&self, event: Event) {
        let place = &self.place().location;
        each_tool(|tool| {
            if tool.wants(event, place) {
                tool.tell(event, place);
            }
        });
        if event == Event::Line {
            tools().latest_line.set(Gc::address(Gc::of(self)));
        }
        self.reconsider(event.bit());
    }
}
