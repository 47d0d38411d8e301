//! Finding, compiling and running modules. Everything that a program imports is compiled before it starts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tracewright::object::{Cell, Namespace};
use tracewright::support::SourceLine;
use tracewright::*;

use crate::bytecode::Code;
use crate::calls::must_succeed;
use crate::compiler::compile;
use crate::errors::*;
use crate::interpreter::Activation;
use crate::objects::{Instance, name, string};
use crate::syntax::{Position, normalise, parse};
use crate::vm::vm;

macro_rules! library {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../lib/", $name, ".cv")))),*] };
}

/// The library. It reaches the built-ins through `Native`, a module that programs cannot import.
const LIBRARY: &[(&str, &str)] = library!(
    "Array" "Builtins" "Exceptions" "File" "Functional" "Maths" "Numbers" "PCRE" "Random" "Sort" "Strings" "Sys" "Time"
);
const UNSUPPORTED_PACKAGES: [&str; 4] = ["Compiler", "CPK", "Platform", "XML"];
const UNSUPPORTED_MODULES: [&str; 9] =
    ["Backtrace", "CEI", "Curses", "libXML2", "Parse_Args", "POSIX_File", "PThreads", "Thread", "VM"];

#[derive(Object)]
pub struct Module {
    pub own: Gc<Instance>,
    pub path: Gc<Str>,
    pub source: Gc<Str>,
    origin: Origin,
    /// A `Cell` for each variable.
    pub cells: Gc<Namespace>,
    code: Mut<Option<Gc<Code>>>,
    state: Quasi<State>,
}

#[derive(Clone, Copy, PartialEq, Traced)]
pub enum Origin {
    File,
    Library,
    Package,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Traced)]
enum State {
    Waiting,
    Running,
    Done,
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Module {
    /// The module known by `key`, made now if there is none yet.
    fn register(key: &Path, path: &Path, origin: Origin, source: &[u8]) -> Gc<Module> {
        let key = intern(key.as_os_str().as_bytes());
        vm().modules.get(key).downcast().unwrap_or_else(|| {
            let (title, path) =
                (path.file_stem().unwrap_or_default().as_bytes(), Str::new(path.as_os_str().as_bytes()));
            let own = Instance::with(
                vm().module.fields,
                &[("name", string(title)), ("src_path", Value::object(path))],
            );
            let (source, cells) = (Str::new(&normalise(source)), Namespace::new(None));
            let module = new!(Module { own, path, source, origin, cells, code: None, state: State::Waiting });
            vm().modules.set(key, Value::object(module));
            module
        })
    }

    pub fn library(title: &str) -> Gc<Module> {
        let source = LIBRARY.iter().find(|row| row.0 == title).map_or("", |row| row.1);
        let path = format!("<library>/{title}.cv");
        Module::register(path.as_ref(), path.as_ref(), Origin::Library, source.as_bytes())
    }

    /// The module in a file or, for a directory, the package.
    pub fn open(path: &Path, origin: Origin) -> Result<Gc<Module>, String> {
        let unreadable = |error| format!("Cannot read '{}': {error}.", path.display());
        let source = if origin == Origin::File {
            crate::streams::with_a_descriptor(|| std::fs::read(path)).map_err(unreadable)?
        } else {
            Vec::new()
        };
        if ["CONVEXEC", "CONVMODL", "CONVPACK", "CONVLIBR"]
            .iter()
            .any(|magic| source.starts_with(magic.as_bytes()))
        {
            return Err(format!(
                "{}:1:1: Bytecode files are not supported: give the source.",
                path.display()
            ));
        }
        Ok(Module::register(&path.canonicalize().unwrap_or(path.into()), path, origin, &source))
    }

    /// The module that an `import` here names, and what is left of its path: definitions in that module.
    pub fn find<'a>(&self, names: &'a [String]) -> Result<(Gc<Module>, &'a [String]), String> {
        let (title, rest) = (names[0].as_str(), &names[1..]);
        let path = as_path(self.path.as_bytes());
        let path = if self.origin == Origin::Package { path.join(title) } else { path.with_file_name(title) };
        let is_package = UNSUPPORTED_PACKAGES.contains(&title);
        match self.origin {
            Origin::Library => Ok((Module::library(title), rest)),
            _ if path.with_extension("cv").is_file() => {
                Ok((Module::open(&path.with_extension("cv"), Origin::File)?, rest))
            }
            _ if path.is_dir() && rest.is_empty() => Ok((Module::open(&path, Origin::Package)?, rest)),
            _ if path.is_dir() => Module::open(&path, Origin::Package)?.find(rest),
            Origin::File if LIBRARY.iter().any(|row| row.0 == title) => Ok((Module::library(title), rest)),
            Origin::File if is_package || UNSUPPORTED_MODULES.contains(&title) || title.starts_with("C_") => {
                let title = if is_package { names.join("::") } else { title.into() };
                let module = Module::register(title.as_ref(), title.as_ref(), Origin::Unsupported, b"");
                Ok((module, if is_package { &[] } else { rest }))
            }
            _ => Err(format!("Cannot find the module '{title}'.")),
        }
    }

    /// The cell of a top-level variable, made now if there is none yet.
    pub fn declare(&self, text: &str) -> Gc<Cell> {
        self.cells.get(name(text)).downcast().unwrap_or_else(|| {
            let cell = Cell::new();
            self.cells.set(name(text), Value::object(cell));
            cell
        })
    }

    /// `file:line:column`
    pub fn place(&self, position: Position) -> String {
        let line = SourceLine::at(self.source.as_bytes(), position as usize);
        format!("{}:{}:{}", self.path, line.line, line.column)
    }

    /// A place with a remark, and then its line over a caret.
    pub fn show(&self, position: Position, remark: &str) -> String {
        let heading = format!("{}: {remark}", self.place(position));
        format!("{}\n{}", heading.trim_end(), SourceLine::at(self.source.as_bytes(), position as usize))
    }

    /// Refuses to look into a module that can only be imported.
    pub fn require_support(&self) -> Attempt<()> {
        if self.origin == Origin::Unsupported {
            Err(unsupported(&format!("The module '{}'", self.path)))
        } else {
            Ok(())
        }
    }
}

#[traced]
impl Module {
    pub fn import(&self) -> Attempt {
        if self.state.get() != State::Done {
            self.run_top_level()?;
        }
        Ok(Value::object(Gc::of(self)))
    }

    #[opaque]
    fn run_top_level(&self) -> Attempt<()> {
        if self.state.get() == State::Running {
            return Err(raise("Import", &[self.own.attributes.get(name("name"))]));
        }
        compile_all().map_err(|report| throw(string(report)))?;
        self.state.set(State::Running);
        let code = self.code.get().expect("compiled just now");
        must_succeed(run(code.entry.site, Activation { code, pc: 0, slots: Slots::reserve(code.slots) }))?;
        self.state.set(State::Done);
        Ok(())
    }

    /// The value of a top-level variable, or `EMPTY`.
    pub fn value(&self, name: Gc<Str>) -> Value {
        if let Some(cell) = self.cells.get(name).downcast::<Cell>() { cell.get() } else { Value::EMPTY }
    }

    /// A package imports its members when they are first named.
    #[opaque]
    fn missing_definition(&self, member: Gc<Str>) -> Attempt {
        self.require_support()?;
        if self.origin == Origin::Package
            && let Ok((module, _)) = self.find(&[member.to_string()])
        {
            self.declare(&member.to_string()).set(module.import()?);
            return Ok(Value::object(module));
        }
        if !self.cells.get(member).is_empty() {
            return Err(raise("Unassigned_Var", &[]));
        }
        Err(raise_text("Mod_Defn", format!("No such definition '{member}' in '{}'.", self.path)))
    }
}

/// `module::name`
#[traced]
pub fn definition(module: Value, name: Gc<Str>) -> Attempt {
    let Some(module) = module.downcast::<Module>() else { return Err(type_error("Module", module)) };
    let module = specialise(module).unwrap_or(module);
    let value = module.value(name);
    if value == Value::EMPTY { module.missing_definition(name) } else { Ok(value) }
}

/// Compiles every module that has been found, and so also those that they import.
fn compile_all() -> Result<(), String> {
    while let Some(entry) = vm().modules.entry(vm().compiled_modules.get()) {
        let module: Gc<Module> = entry.value.downcast().expect("a module");
        let compiled = parse(module.source.as_bytes()).and_then(|top| compile(module, &top));
        module.code.set(Some(compiled.map_err(|error| module.show(error.position, &error.message))?));
        vm().compiled_modules.set(entry.next);
    }
    Ok(())
}
