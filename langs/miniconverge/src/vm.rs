//! The state of one VM, and how a program is run on it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tracewright::object::Namespace;
use tracewright::parts::text::Characters;
use tracewright::*;

use crate::builtins;
use crate::calls::{call_split, must_succeed, split};
use crate::errors::{Attempt, Stop, conclude};
use crate::modules::{Module, Origin, definition};
use crate::objects::*;
use crate::streams::Standard;

const MAX_CALL_DEPTH: usize = 100_000;

#[derive(Object)]
pub struct Vm {
    pub object: Gc<Class>,
    pub class: Gc<Class>,
    pub func: Gc<Class>,
    pub partial: Gc<Class>,
    pub module: Gc<Class>,
    pub int: Gc<Class>,
    pub float: Gc<Class>,
    pub string: Gc<Class>,
    pub list: Gc<Class>,
    pub set: Gc<Class>,
    pub dict: Gc<Class>,
    pub exception: Gc<Class>,
    /// Holds until a program changes what numbers, Strings or Lists do. Operators rely on it.
    pub is_pristine: Quasi<bool>,
    /// The slots that the program has set on numbers, Strings and `null`.
    pub primitives: Gc<Namespace>,
    /// Every module found so far, and the position in there of the first that is not yet compiled.
    pub modules: Gc<Namespace>,
    pub compiled_modules: Mut<usize>,
    pub exceptions: Mut<Option<Gc<Module>>>,
    pub characters: Characters,
    pub init: Gc<Str>,
    pub instance_of: Gc<Str>,
    pub streams: Native<Standard>,
}

#[traced]
#[inline(always)]
pub fn vm() -> Gc<Vm> {
    vm_state()
}

impl Vm {
    fn new() -> Gc<Vm> {
        let metaclass = Fields::new();
        let object = Class::new(Instance::new(metaclass), Fields::new(), Kind::Plain, &[]);
        let derive =
            |fields, kind| Class::new(Instance::new(metaclass), fields, kind, &[Value::object(object)]);
        let special = || derive(Fields::new(), Kind::Special);
        new!(Vm {
            object,
            class: derive(metaclass, Kind::Class),
            func: special(),
            partial: special(),
            module: special(),
            int: special(),
            float: special(),
            string: special(),
            list: derive(Fields::new(), Kind::List),
            set: special(),
            dict: special(),
            exception: derive(Fields::new(), Kind::Exception),
            is_pristine: true,
            primitives: Namespace::new(None),
            modules: Namespace::new(None),
            compiled_modules: 0,
            exceptions: None,
            characters: Characters::default(),
            init: name("init"),
            instance_of: name("instance_of"),
            streams: Standard::new(),
        })
    }
}

/// Gives this thread a VM. The result is the module of its built-ins.
pub fn start() -> Gc<Module> {
    set_vm_state(Vm::new());
    heap::collect_before_refusing();
    set_depth_limit(MAX_CALL_DEPTH);
    builtins::install()
}

/// Runs the program in a file, on a thread that `tracewright::launch` has started.
///
/// Gives its exit status, or the report of a compile error or an uncaught exception.
pub fn run_program(path: &Path, arguments: &[OsString]) -> Result<i32, String> {
    let native = start();
    let run_main = || -> Attempt {
        let argv = List::collect(arguments.iter().map(|argument| string(argument.as_bytes())))?;
        native.declare("argv").set(Value::object(argv));
        native.declare("version").set(string(env!("CARGO_PKG_VERSION")));
        native
            .declare("program_path")
            .set(string(path.canonicalize().unwrap_or(path.into()).as_os_str().as_bytes()));
        vm().exceptions.set(Module::library("Exceptions").import()?.downcast());
        vm().is_pristine.set(true);
        let program =
            Module::open(path, Origin::File).map_err(|report| crate::errors::throw(string(report)))?;
        call_split(split(definition(program.import()?, name("main"))?), Args::NONE)
    };
    match must_succeed(run_main()) {
        Err(Stop::Raise(unwinding)) => conclude(unwinding),
        _ => Ok(0),
    }
}
