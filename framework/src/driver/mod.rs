//! The driver: it steps frames, decides what to trace, and carries frames into compiled code and out again.
//!
//! # Glossary
//!
//! | Term | Meaning |
//! |---|---|
//! | merge point | The moment before a `step`. Traces start and end at merge points, and whatever leaves compiled code comes back to the interpreter at one |
//! | position | A frame's green fields: where it is in the guest program |
//! | site | A position at which a trace may start, with a countdown of visits. The VM makes it |
//! | hot | Said of a site whose countdown has run out, or of a guard that has failed often |
//! | anchor | What the driver keeps for a site that has been hot or jumped to: the entry to its code, and the order in which that takes the frame's words |
//! | target | The back end's half of an anchor: the place that other traces jump to or call. Without code, it hands the frame to the interpreter |
//! | goal | What one recording is for: the first trace of a site, or the bridge of a guard |
//! | bridge | A trace that starts at a hot guard of another, and is patched into it |
//! | tree | A site's first trace and all its bridges. They are invalidated and freed together |
//! | validity | A tree's flag, which compiled code tests after each call that may have changed what it took for constant |
//! | chain | A row of bridges at one promotion, each for another value. Its length tells how many values the place has seen |
//! | cut | A site that the driver makes where the VM has none: to end a long trace, or where the paths of many bridges join |
//! | family | A tree, and the trees that start at its cuts. They count their bridges together |
//! | waypoint | The site of a back edge that is only a part of another site's loop. That family's traces go through it |
//! | rejoin | What a bridge does that goes back into the body of a peeled loop, and not to its start |
//! | variant | A site that the driver makes at the head of a loop that has one, for runs in which what the loop took for settled is different |
//! | wager | A guard that only buys cheaper code. If it keeps failing, the tree is compiled again without it |
//! | bushy | Said of a family with many bridges. Its new bridges end at a cut where they can, and so share what follows |
//! | setback | A recording that came to nothing, or a tree that was invalidated. Each doubles the wait before the site or guard is traced again |
//! | budget | A limit on recording, as a share of the interpreter's work |
//! | activation | One of the guest calls that a trace has inlined. Its *level* is the number of those around it |
//! | outlined | Said of a callee that has proved too costly to inline, so that traces call its own code |
//! | broad | Said of a program in which many sites have been hot. The driver is then thriftier |
//! | crowded | Said of a call that has seen many callees, and so is indirect |
//! | run | One execution of compiled code, from its entry until it returns or a guard fails |
//! | notice | While a tool listens, what the driver does after each step, as if it were another |
//! | exposed | Said of a run that is making a call, and has said where its frames can be read |
//! | forced | Said of an exposed run that must leave compiled code when the call returns, as its frames have been written or their objects taken |
//!
//! # The way through
//!
//! 1. `interpret` steps a frame natively, and polls at each call and back edge.
//! 2. At a hot site, `resume` starts a recording, and `follow` steps the frame's twin until `recording` says where the
//!    trace ends.
//! 3. `compile` optimises and assembles the trace, or has the `background` do that, and adds it to a `tree`.
//! 4. At the site's next visit, `resume` enters the machine code.
//! 5. When a guard fails, `resume` has the recorder replay the guard's log, and `follow` steps the twins to the next
//!    merge point. If the guard is hot, that is a recording too, and goes on at step 2.

mod background;
mod budget;
mod callers;
mod code;
mod compile;
mod engine;
mod events;
mod exact;
mod exposed;
mod follow;
mod frame;
mod fresh;
mod host;
mod indirect;
mod inlining;
mod interpret;
mod listening;
pub(crate) mod probes;
mod profiling;
mod recording;
mod rejoining;
mod resume;
mod stats;
mod tree;
mod variants;

pub(crate) use callers::all_callers;
pub use callers::{Caller, call_depth, callers, track_callers};
pub(crate) use compile::rest_background;
pub use engine::set_depth_limit;
pub(crate) use engine::start;
pub use events::{Arrival, Event, Tool};
pub use exact::tidy_frames_with;
pub use follow::run;
pub use frame::{Flow, Frame};
pub use interpret::run;
pub(crate) use listening::set_listening;
pub use stats::{Stats, stats};
