//! The tools of `sys.monitoring`: what each wants, and calling it. `lib/_monitoring.py` checks what programs ask for.

use tracewright::{Gc, Value, opaque};

use super::arrivals::Stop;
use super::watch::{Switch, Watch};
use super::{event, update_following};
use crate::error;
use crate::interpreter::code::Code;
use crate::protocol::calls::call;
use crate::protocol::conversions::to_str;
use crate::runtime::errors::PyResult;
use crate::runtime::lazy::library;
use crate::runtime::state::vm;
use crate::runtime::values::{NONE, present, text_of};

pub const COUNT: usize = 6;

/// The events that a monitor wants of this code alone, or else of all.
pub fn events_of(monitor: usize, code: Option<Gc<Code>>) -> u32 {
    code.map_or(vm().tracing.monitor_events, |code| code.watch().monitor_events).get(monitor)
}

pub fn set_events(monitor: usize, code: Option<Gc<Code>>, events: u32) {
    let tracing = vm().tracing;
    match code {
        Some(code) => set_own_events(monitor, code.shown().watch(), events),
        None if tracing.monitor_events.get(monitor) != events => {
            tracing.monitor_events.set(monitor, events);
            tracing
                .monitored
                .set((0..COUNT).fold(0, |all, monitor| all | tracing.monitor_events.get(monitor)));
            tracing.changed_watches().for_each(review);
        }
        None => {}
    }
    update_following();
}

fn set_own_events(monitor: usize, watch: Gc<Watch>, events: u32) {
    let (tracing, had_any) = (vm().tracing, watch.monitored.get() != 0);
    watch.monitor_events.set(monitor, events);
    watch.monitored.set((0..COUNT).fold(0, |all, monitor| all | watch.monitor_events.get(monitor)));
    let count =
        tracing.with_own_events.get() + usize::from(watch.monitored.get() != 0) - usize::from(had_any);
    tracing.with_own_events.set(count);
    note_change(watch);
    review(watch);
}

/// Takes all its events and callbacks from a monitor.
pub fn clear(monitor: usize) {
    let tracing = vm().tracing;
    (0..event::COUNT).for_each(|number| tracing.callbacks.set(monitor * event::COUNT + number, Value::EMPTY));
    let own_bits = (0..=event::LOCAL.ilog2()).fold(0, |all, number| all | disabled_bit(monitor, 1 << number));
    for watch in tracing.changed_watches() {
        switches_of(watch).for_each(|switch| switch.disabled.set(switch.disabled.get() & !own_bits));
        set_own_events(monitor, watch, 0);
    }
    // Code that has died is still counted.
    tracing.with_own_events.set(tracing.changed_watches().filter(|it| it.monitored.get() != 0).count());
    set_events(monitor, None, 0);
}

/// Gives the callback that it replaces. None stands for no callback.
pub fn set_callback(monitor: usize, event: u32, callback: Value) -> Value {
    let (callbacks, index) = (vm().tracing.callbacks, monitor * event::COUNT + event.ilog2() as usize);
    let old = callbacks.get(index);
    callbacks.set(index, if callback == NONE { Value::EMPTY } else { callback });
    present(old).unwrap_or(NONE)
}

/// Turns on again each event that a callback has turned off.
pub fn restart() {
    for switch in vm().tracing.changed_watches().flat_map(switches_of) {
        switch.disabled.set(0);
        switch.silent.set(0);
    }
}

fn switches_of(watch: Gc<Watch>) -> impl Iterator<Item = Gc<Switch>> {
    (0..watch.switches.len()).filter_map(move |pc| watch.switches.get(pc))
}

fn note_change(watch: Gc<Watch>) {
    if !watch.is_changed.get() {
        watch.is_changed.set(true);
        vm().tracing.changed.push(Value::object(watch));
    }
}

/// No instruction has both `JUMP` and `STOP_ITERATION`, and sharing a bit lets all fit one word.
fn disabled_bit(monitor: usize, event: u32) -> u64 {
    let event = if event == event::STOP_ITERATION { event::JUMP } else { event };
    1 << (event.ilog2() as usize * COUNT + monitor)
}

/// The end of a call of a built-in goes with its start.
fn governing(event: u32) -> u32 {
    if matches!(event, event::C_RETURN | event::C_RAISE) { event::CALL } else { event }
}

fn listens(monitor: usize, event: u32, watch: Gc<Watch>, switch: Gc<Switch>) -> bool {
    let events = vm().tracing.monitor_events.get(monitor) | watch.monitor_events.get(monitor);
    events & event != 0
        && (event & event::LOCAL == 0 || switch.disabled.get() & disabled_bit(monitor, event) == 0)
}

/// Lets each silent event be heard again if some monitor now listens to it.
fn review(watch: Gc<Watch>) {
    for switch in switches_of(watch).filter(|switch| switch.silent.get() != 0) {
        let events = (0..=event::LOCAL.ilog2()).map(|number| 1 << number);
        let heard = events.filter(|&event| (0..COUNT).any(|monitor| listens(monitor, event, watch, switch)));
        switch.silent.set(switch.silent.get() & !heard.sum::<u32>());
    }
}

/// Calls each monitor that listens. `first` and `second` follow the code and the offset, unless they are empty.
#[opaque]
pub(super) fn tell(code: Gc<Code>, stop: Stop, event: u32, first: Value, second: Value) -> PyResult<()> {
    let (watch, callbacks) = (code.watch(), vm().tracing.callbacks);
    let (switch, governing) = (watch.switch(stop.pc), governing(event));
    let place = if event == event::LINE { stop.line } else { stop.offset };
    let lacks_argument = governing == event::CALL && second.is_empty();
    let second = if lacks_argument { library("_monitoring", "MISSING")? } else { second };
    let arguments = [Value::object(code.shown()), Value::int(place.into()), first, second];
    let arguments = &arguments[..arguments.iter().take_while(|it| !it.is_empty()).count()];
    for monitor in (0..COUNT).rev().filter(|&monitor| listens(monitor, governing, watch, switch)) {
        let Some(callback) = present(callbacks.get(monitor * event::COUNT + event.ilog2() as usize)) else {
            continue;
        };
        let answer = call(callback, arguments)?;
        if answer == NONE || answer != library("_monitoring", "DISABLE")? {
            continue;
        }
        if event & event::LOCAL == 0 {
            set_callback(monitor, event, NONE);
            let name = call(library("_monitoring", "_name_of")?, &[Value::int(event.into())])?;
            let name = text_of(to_str(name)?);
            return Err(error!(ValueError, "Cannot disable {name} events. Callback removed."));
        }
        note_change(watch);
        switch.disabled.set(switch.disabled.get() | disabled_bit(monitor, event));
        if !(0..COUNT).any(|monitor| listens(monitor, event, watch, switch)) {
            switch.silent.set(switch.silent.get() | event);
        }
    }
    Ok(())
}
