//! `--jit debug=PORT`: a debugger for any VM, which speaks the Debug Adapter Protocol.
//!
//! It is a [`Tool`] that wants the lines which have breakpoints, or all lines while it steps. So the rest of the program
//! runs as machine code with nothing added. The program stops within `tell`, and keeps the VM's lock meanwhile, so all its
//! threads stop. The client sees them as one.

mod json;
mod stack;
mod wire;

use std::cell::{Cell, RefCell};
use std::net::TcpListener;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;

use self::json::{Json, Part, object};
use self::wire::Wire;
use super::{Event, Tool, reconsider};
use crate::driver::probes::{change_tools, tools};
use crate::frame::Location;
use crate::heap::Value;
use crate::observe::Observer;
use crate::support::flush_stdout;
use crate::vm::{mutator, vm};

const THREAD: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Configuring,
    Stopped,
    Running,
    /// It stops at the next line, for this reason.
    Stopping(&'static str),
    /// It stops at the next line of this stack whose call is no deeper than this.
    Stepping {
        stack: usize,
        depth: usize,
    },
    Detached,
}

struct Breakpoint {
    /// It stops from this many hits on.
    least_hits: u64,
    hits: Cell<u64>,
}

struct Session {
    wire: Wire,
    state: Cell<State>,
    breakpoints: RefCell<HashMap<PathBuf, HashMap<u32, Breakpoint>>>,
    stops_on_entry: Cell<bool>,
    stops_at_exceptions: Cell<bool>,
    /// The client starts the program with two requests, in either order.
    is_launched: Cell<bool>,
    is_configured: Cell<bool>,
    /// The number that the client has for a file's first line.
    first_line: Cell<u32>,
}

impl Session {
    fn with_breakpoint<R>(&self, place: &Location, inspect: impl FnOnce(&Breakpoint) -> R) -> Option<R> {
        let (files, breakpoints) = (tools().files.borrow(), self.breakpoints.borrow());
        breakpoints.get(files.get(&place.file)?.path.as_ref()?)?.get(&place.line).map(inspect)
    }

    fn set_breakpoints(&self, arguments: Part) -> Json {
        let path =
            arguments.get("source").get("path").text().and_then(|path| std::fs::canonicalize(path).ok());
        let mut lines = HashMap::new();
        let answer = |asked: Part| {
            let line = asked.get("line").number().and_then(|line| line.checked_add(1));
            let least_hits = asked.get("hitCondition").text().map_or(Ok(1), |count| count.trim().parse());
            let refusal = match (line, least_hits) {
                _ if path.is_none() => "there is no such file",
                (Some(line), Ok(least_hits)) => {
                    lines.insert(line - self.first_line.get(), Breakpoint { least_hits, hits: Cell::new(0) });
                    return object! { "verified": true, "line": line - 1 };
                }
                _ => "a line and a hit count must be whole numbers",
            };
            object! { "verified": false, "message": refusal }
        };
        let answers: Vec<Json> = arguments.get("breakpoints").items().map(answer).collect();
        self.breakpoints.borrow_mut().extend(path.map(|path| (path, lines)));
        reconsider();
        object! { "breakpoints": answers }
    }

    fn go(&self, state: State) -> Json {
        self.state.set(state);
        reconsider();
        object! { "allThreadsContinued": true }
    }

    /// Starts the program if the client has made both its requests for that.
    fn start_if_ready(&self, made: &Cell<bool>) -> Json {
        made.set(true);
        if self.state.get() == State::Configuring && self.is_launched.get() && self.is_configured.get() {
            self.go(if self.stops_on_entry.get() { State::Stopping("entry") } else { State::Running });
        }
        object! {}
    }

    fn carry_out(&self, command: &str, arguments: Part) -> Result<Json, String> {
        let step = |depth| self.go(State::Stepping { stack: mutator().stack.id(), depth });
        Ok(match command {
            "initialize" => {
                self.first_line.set(arguments.get("linesStartAt1").truth().unwrap_or(true).into());
                object! {
                    "supportsConfigurationDoneRequest": true, "supportsSetVariable": true,
                    "supportsHitConditionalBreakpoints": true, "supportsEvaluateForHovers": true,
                    "supportTerminateDebuggee": true,
                    "exceptionBreakpointFilters": vec![object! { "filter": "raised", "label": "Raised exceptions" }],
                }
            }
            "launch" | "attach" => {
                self.stops_on_entry.set(arguments.get("stopOnEntry").truth() == Some(true));
                self.start_if_ready(&self.is_launched)
            }
            "configurationDone" => self.start_if_ready(&self.is_configured),
            "setBreakpoints" => self.set_breakpoints(arguments),
            "setExceptionBreakpoints" => {
                self.stops_at_exceptions
                    .set(arguments.get("filters").items().any(|filter| filter.text() == Some("raised")));
                object! {}
            }
            "threads" => object! { "threads": vec![object! { "id": THREAD, "name": "program" }] },
            "source" => stack::text(arguments)?,
            "disconnect" => self.go(State::Detached),
            "pause" if matches!(self.state.get(), State::Stopped | State::Configuring) => object! {},
            "pause" => self.go(State::Stopping("pause")),
            _ if self.state.get() != State::Stopped => {
                return Err(format!("{command} cannot be done until the program stops"));
            }
            "continue" => self.go(State::Running),
            "stepIn" => step(usize::MAX),
            "next" => step(stack::depth()),
            "stepOut" => step(stack::depth().saturating_sub(1)),
            "stackTrace" => stack::trace(arguments, self.first_line.get()),
            "scopes" => stack::scopes(arguments),
            "variables" => stack::variables(arguments)?,
            "setVariable" => stack::set_variable(arguments)?,
            "evaluate" => stack::evaluate(arguments)?,
            _ => return Err(format!("{command} is not supported")),
        })
    }

    /// Answers the requests that have come, and waits for more until the program is to run.
    fn serve(&self) {
        let waits = || matches!(self.state.get(), State::Configuring | State::Stopped);
        while !vm().is_forked.get()
            && let Some(request) = self.wire.receive(waits())
        {
            let request = Part(Some(&request));
            if matches!(request.0, Some(miniserde::json::Value::Null)) {
                tools().at_poll.take();
                self.go(State::Detached);
                return;
            }
            let (command, arguments) =
                (request.get("command").text().unwrap_or_default(), request.get("arguments"));
            self.wire.answer(request, self.carry_out(command, arguments));
            match command {
                "initialize" => self.wire.announce("initialized", object! {}),
                "disconnect" if arguments.get("terminateDebuggee").truth() == Some(true) => {
                    _ = flush_stdout();
                    std::process::exit(1)
                }
                _ => {}
            }
        }
    }

    /// A forked child has no thread to read requests, and must leave the connection to its parent.
    fn is_attached(&self) -> bool {
        self.state.get() != State::Detached && !vm().is_forked.get()
    }

    fn stop(&self, reason: &'static str) {
        // A failure is reported when the program next writes, or ends.
        _ = flush_stdout();
        self.state.set(State::Stopped);
        self.wire
            .announce("stopped", object! { "reason": reason, "threadId": THREAD, "allThreadsStopped": true });
        self.serve();
    }
}

impl Tool for Session {
    fn wants(&self, event: Event, place: &Location) -> bool {
        let is_stepping = matches!(self.state.get(), State::Stopping(_) | State::Stepping { .. });
        event == Event::Line
            && self.is_attached()
            && (is_stepping || self.with_breakpoint(place, |_| ()).is_some())
    }

    fn tell(&self, _: Event, place: &Location) {
        let hit = |breakpoint: &Breakpoint| {
            breakpoint.hits.update(|hits| hits + 1);
            breakpoint.hits.get() >= breakpoint.least_hits
        };
        match self.state.get() {
            _ if self.with_breakpoint(place, hit) == Some(true) => self.stop("breakpoint"),
            State::Stopping(reason) => self.stop(reason),
            State::Stepping { stack, depth } if stack == mutator().stack.id() && stack::depth() <= depth => {
                self.stop("step")
            }
            _ => {}
        }
    }

    fn exception(&self, _: Value, _: &Location) {
        if self.stops_at_exceptions.get() && self.is_attached() {
            self.stop("exception");
        }
    }
}

/// The tools own the session, so that its thread ends before the VM does.
pub(crate) struct Debugger(Weak<Session>);

impl Debugger {
    /// Waits until a client has connected, and has asked for the program to start.
    pub fn start(listener: &TcpListener) -> std::io::Result<Debugger> {
        eprintln!("waiting for a debugger on {}", listener.local_addr()?);
        let session = Rc::new(Session {
            wire: Wire::accept(listener)?,
            state: State::Configuring.into(),
            breakpoints: RefCell::default(),
            stops_on_entry: false.into(),
            stops_at_exceptions: false.into(),
            is_launched: false.into(),
            is_configured: false.into(),
            first_line: 1.into(),
        });
        mutator().tracks_callers.set(true);
        tools().wants_variables.set(true);
        let served = session.clone();
        tools().at_poll.replace(Some(Rc::new(move || served.serve())));
        change_tools(|tools| tools.push(session.clone()));
        session.serve();
        Ok(Debugger(Rc::downgrade(&session)))
    }
}

impl Observer for Debugger {
    fn finish(&self) {
        if let Some(session) = self.0.upgrade().filter(|session| session.is_attached()) {
            session.state.set(State::Detached);
            session.wire.announce("terminated", object! {});
        }
    }
}
