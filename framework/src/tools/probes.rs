//! The attached tools, and what they want at each position.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use tracewright_macros::{Object, new, traced};

use super::{Event, Tool};
use crate::driver::{self, Position};
use crate::frame::Location;
use crate::heap::{Gc, Native, Pins, Storable};
use crate::hints::Quasi;
use crate::vm::{Ends, Listeners, mutator, vm};

/// One position of a frame, as the tools see it. It lasts as long as the VM.
#[derive(Object)]
pub(crate) struct Probe {
    pub line: u32,
    /// It stands for a guest call, and not for a part of one or a built-in's loop.
    is_of_call: bool,
    /// A bit for each [`Event`] that some tool wants here.
    wanted: Quasi<u8>,
    location: Native<Location>,
}

#[derive(Default)]
struct Tools {
    attached: RefCell<Vec<Rc<dyn Tool>>>,
    probes: RefCell<HashMap<Position, Gc<Probe>>>,
    /// The probes, and the objects in their positions, whose addresses must not come to mean others.
    pins: RefCell<Option<Pins>>,
    /// The stacks on which a tool is running.
    busy: RefCell<Vec<usize>>,
}

impl Ends for Tools {
    fn end(&self) {
        drop((self.attached.take(), self.pins.take()));
    }
}

fn tools() -> &'static Tools {
    vm().tools.get_or_init(Tools::default)
}

pub(super) fn change_tools(change: impl FnOnce(&mut Vec<Rc<dyn Tool>>)) {
    change(&mut tools().attached.borrow_mut());
    driver::set_listening(Listeners::TOOLS, !tools().attached.borrow().is_empty());
    reconsider_all();
}

pub(super) fn reconsider_all() {
    let probes: Vec<Gc<Probe>> = tools().probes.borrow().values().copied().collect();
    probes.iter().for_each(|probe| probe.reconsider());
}

/// Does nothing within a tool's own method.
pub(super) fn each_tool(mut visit: impl FnMut(&dyn Tool)) {
    let (tools, stack) = (tools(), mutator().stack.id());
    if tools.busy.borrow().contains(&stack) {
        return;
    }
    tools.busy.borrow_mut().push(stack);
    // A tool may attach or detach another.
    let attached = tools.attached.borrow().clone();
    attached.iter().for_each(|tool| visit(&**tool));
    tools.busy.borrow_mut().retain(|&busy| busy != stack);
}

impl Probe {
    pub fn at(position: Position, shares_slots: bool, locate: impl FnOnce() -> Location) -> Gc<Probe> {
        if let Some(&probe) = tools().probes.borrow().get(&position) {
            return probe;
        }
        let location = locate();
        let probe =
            new!(Probe { line: location.line, is_of_call: !shares_slots, wanted: 0, location: location });
        let mut pins = tools().pins.borrow_mut();
        pins.get_or_insert_with(Pins::new)
            .with(|words| words.extend(position.iter().chain([&probe.to_word()])));
        drop(pins);
        tools().probes.borrow_mut().insert(position, probe);
        probe.reconsider();
        probe
    }

    fn reconsider(&self) {
        let (place, attached) = (self.location.peek(), tools().attached.borrow().clone());
        let is_wanted = |&event: &Event| {
            self.line != 0
                && (self.is_of_call || event == Event::Line)
                && attached.iter().any(|tool| tool.wants(event, place))
        };
        let events = [Event::Call, Event::Line, Event::Return].into_iter().filter(is_wanted);
        self.wanted.set(events.map(|event| 1 << event as u8).sum());
    }
}

#[traced]
impl Probe {
    #[inline]
    pub fn report(&self, event: Event) {
        if self.wanted.get() & (1 << event as u8) != 0 {
            self.tell_tools(event);
        }
    }

    #[opaque]
    fn tell_tools(&self, event: Event) {
        let place = self.location.peek();
        each_tool(|tool| {
            if tool.wants(event, place) {
                tool.tell(event, place);
            }
        });
        self.reconsider();
    }
}
