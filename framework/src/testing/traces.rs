//! Optimised traces, read back from a log, and assertions on them.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use tracewright_jit::ir::{self, Class, Op, Opcode};

/// A file for `--jit log=`, which is removed when this is dropped.
pub(super) struct LogFile(PathBuf);

impl LogFile {
    pub fn new() -> LogFile {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name =
            format!("tracewright-{}-{}.log", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        LogFile(std::env::temp_dir().join(name))
    }

    /// The option that writes to it.
    pub fn option(&self) -> String {
        format!("log={}", self.0.display())
    }

    /// The optimised traces, oldest first.
    pub fn traces(&self) -> Vec<Trace> {
        let log = format!("\n{}", std::fs::read_to_string(&self.0).expect("the log was written"));
        let logged = |entry: &str| {
            let (title, text) = (entry.lines().next()?, entry.split_once("\n## optimised\n")?.1);
            Some(Trace {
                title: title.to_owned(),
                ir: tracewright_jit::text::parse(text).expect("a log parses"),
            })
        };
        log.split("\n# ").filter_map(logged).collect()
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// The last loop whose [title](Trace::title) contains `name`.
///
/// # Panics
/// If there is none. The message lists the traces.
#[track_caller]
pub fn loop_named<'a>(traces: &'a [Trace], name: &str) -> &'a Trace {
    let Some(found) = traces.iter().rfind(|each| each.title.contains(name) && each.is_loop()) else {
        panic!("no loop in {name:?} among {:?}", traces.iter().map(Trace::title).collect::<Vec<_>>())
    };
    found
}

/// An optimised trace. It displays as in a log. A failed assertion shows its body, without the exits.
///
/// Counts and assertions are about its *body*: of a loop, what runs in each round after the first, and otherwise
/// all of it. Operations have the names that a log shows, such as `load`, `call` or `guard_kind`.
pub struct Trace {
    title: String,
    ir: ir::Trace,
}

impl Trace {
    /// Such as `trace 3: ` or `bridge 4 from guard 17 of 3: `, and then its [`Location`](crate::Location).
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Whether it goes round by itself, unlike a bridge or the trace of a function.
    pub fn is_loop(&self) -> bool {
        self.ir.ops.last().is_some_and(|last| last.opcode == Opcode::Repeat)
    }

    fn body(&self) -> &[Op] {
        &self.ir.ops[self.ir.ops.iter().position(|op| op.opcode == Opcode::Label).unwrap_or(0)..]
    }

    fn listing(&self) -> String {
        let ops = self.ir.ops.iter().map(|op| Op { exit: None, origin: 0, ..op.clone() }).collect();
        let text = ir::Trace { ops, ..self.ir.clone() }.to_string();
        format!(
            "# {}{}",
            self.title,
            text.find("\nlabel").map_or(format!("\n{text}"), |at| text[at..].to_owned())
        )
    }

    /// How many operations of these names the body has.
    ///
    /// # Panics
    /// If a name is no operation's.
    #[track_caller]
    pub fn count(&self, names: &[&str]) -> usize {
        for name in names {
            assert!(
                Opcode::ALL.iter().any(|each| each.info().name == *name),
                "no operation is called {name:?}"
            );
        }
        self.body().iter().filter(|op| names.contains(&op.opcode.info().name)).count()
    }

    /// How many guards the body has, checks for overflow included. The poll that every loop has does not count.
    pub fn guards(&self) -> usize {
        let is_guard = |op: &&Op| op.opcode.info().class == Class::Guard && op.opcode != Opcode::Poll;
        self.body().iter().filter(is_guard).count()
    }

    /// Asserts that the body has no more [guards](Trace::guards) than this.
    #[track_caller]
    pub fn assert_guards_at_most(&self, most: usize) {
        assert!(
            self.guards() <= most,
            "it has {} guards, and not at most {most}:\n{}",
            self.guards(),
            self.listing()
        );
    }

    /// Asserts that the body has no operation of these names.
    #[track_caller]
    pub fn assert_without(&self, names: &[&str]) {
        for name in names {
            assert!(self.count(&[name]) == 0, "it has a `{name}`:\n{}", self.listing());
        }
    }

    /// Asserts that the body makes no call, and allocates no object.
    #[track_caller]
    pub fn assert_no_call_or_allocation(&self) {
        self.assert_without(&["call", "call_trace", "new", "new_array"]);
    }

    /// Asserts that the body works on bare numbers alone: no call, allocation, box or guard on a type.
    #[track_caller]
    pub fn assert_unboxed(&self) {
        self.assert_no_call_or_allocation();
        self.assert_without(&["guard_kind", "box_int", "box_float", "unbox_int", "unbox_float"]);
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "# {}\n{}", self.title, self.ir)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
