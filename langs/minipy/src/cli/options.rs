//! Reading the command line, and the variables of the environment that stand for its options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use minipy_core::runtime::settings::Settings;
use tracewright::{Options, OptionsError};

use crate::cli::installation::normalised;

const USAGE: &str = "\
usage: minipy [OPTION]... [FILE | FOLDER | -c CODE | -m MODULE | -] [ARGUMENT]...

  FILE           run a Python file
  FOLDER         run the __main__.py of a folder or a zip archive
  -c CODE        run the given text
  -m MODULE      run a module that is on sys.path
  -              run standard input; on a terminal, prompt for it (the default)

  -i             prompt for more once the program ends
  -u             do not buffer standard output
  -O, -OO        skip assert statements; also drop docstrings
  -W FILTER      add a warning filter, such as error or ignore::DeprecationWarning
  -X OPTION      add to sys._xoptions; --help-xoptions lists those that take effect
  -E             ignore the PYTHON... variables
  -P             leave the program's folder out of sys.path
  -I             the same as -E -P -s
  -q             print no banner before the first prompt
  -x             skip the file's first line
  -v             show the frames of built-in modules in tracebacks
  -R             key the hashes of strings at random, whatever PYTHONHASHSEED says
  -B             do not store compiled modules in __pycache__
  -S             leave site-packages out of sys.path, and run no .pth file or sitecustomize
  -s             leave the user's site-packages out of sys.path
  -b -d          only set sys.flags, and for -b a warning filter
  --check-hash-based-pycs always|default|never
                 whether to compare a .pyc file's hash with its source
  --jit OPTIONS  `off`, or key=value,flag,...; `--jit help` lists them
  -V, --version  print the version
  -h, --help     print this text; --help-env lists the variables, and --help-all everything";

const VARIABLES: &str = "\
Variables of the environment:
  PYTHONPATH                folders to add to sys.path
  PYTHONHOME                sys.base_prefix, which holds lib/minipy3.14/site-packages
  PYTHONUSERBASE            the same for the user's packages, in place of ~/.local
  PYTHONHASHSEED            a number that makes the hashes of strings the same in every run
  PYTHONIOENCODING          ENCODING[:ERRORS] for the standard streams
  PYTHONBREAKPOINT          the function that breakpoint() calls, or 0 for none
  PYTHON_HISTORY            the file for the prompt's history
  TRACEWRIGHT_JIT           --jit
  PYTHONDONTWRITEBYTECODE   -B
  PYTHONINSPECT             -i
  PYTHONNOUSERSITE          -s
  PYTHONOPTIMIZE            -O
  PYTHONSAFEPATH            -P
  PYTHONUNBUFFERED          -u
  PYTHONWARNINGS            -W, with commas between the filters
  PYTHONDEVMODE             -X dev
  PYTHONFAULTHANDLER        -X faulthandler
  PYTHONINTMAXSTRDIGITS     -X int_max_str_digits
  PYTHONPYCACHEPREFIX       -X pycache_prefix
  PYTHONWARNDEFAULTENCODING -X warn_default_encoding";

const EXTRAS: &str = "\
Operands of -X:
  -X dev                    show all warnings, and enable faulthandler
  -X faulthandler           print the stack if a call to C crashes
  -X frozen_modules=on      load the standard library through FrozenImporter
  -X int_max_str_digits=N   limit the digits of an int that is converted to or from text
  -X pycache_prefix=FOLDER  keep compiled modules there, in place of __pycache__
  -X warn_default_encoding  warn when a text file is opened with no encoding named";

const FLAGS: &[u8] = b"bBdEiIOPqRsSuvx";
const FLAG_VARIABLES: &[(&str, u8)] = &[
    ("PYTHONDONTWRITEBYTECODE", b'B'),
    ("PYTHONINSPECT", b'i'),
    ("PYTHONNOUSERSITE", b's'),
    ("PYTHONSAFEPATH", b'P'),
    ("PYTHONUNBUFFERED", b'u'),
    ("PYTHONWARNDEFAULTENCODING", b'w'),
];
const EXTRA_VARIABLES: &[(&str, &str)] = &[
    ("PYTHONDEVMODE", "dev"),
    ("PYTHONFAULTHANDLER", "faulthandler"),
    ("PYTHONINTMAXSTRDIGITS", "int_max_str_digits"),
];

pub(super) enum Program {
    Path(PathBuf),
    Text(OsString),
    Module(OsString),
    Input,
}

pub(super) struct Command {
    pub program: Program,
    pub settings: Settings,
    /// `sys.argv`.
    pub arguments: Vec<OsString>,
    /// The operands of `-W`.
    pub warning_filters: Vec<OsString>,
    /// The operands of `-X`.
    pub extras: Vec<OsString>,
    /// The `-X` options that variables stand for, which `sys._xoptions` leaves out.
    pub implied_extras: Vec<OsString>,
    pub hash_seed: Option<u32>,
    /// The operand of `--check-hash-based-pycs`.
    pub hash_check: Option<OsString>,
    /// `PYTHONHOME`
    pub home: Option<PathBuf>,
}

/// Why no program is run.
pub(super) enum Stop {
    Information(String),
    Misuse(String),
}

impl From<OptionsError> for Stop {
    fn from(error: OptionsError) -> Stop {
        match error {
            OptionsError::Help => Stop::Information(error.to_string()),
            _ => Stop::Misuse(error.to_string()),
        }
    }
}

pub(super) fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<(Options, Command), Stop> {
    let mut options = Options::from_env()?;
    let (mut flags, mut warning_filters, mut extras) = (Vec::new(), Vec::new(), Vec::new());
    let mut hash_check = None;
    let named = |name: Option<OsString>| match name {
        Some(name) if name != "-" => (Program::Path(name.clone().into()), name),
        name => (Program::Input, name.unwrap_or_default()),
    };
    let (program, first_argument) = 'arguments: loop {
        let argument = arguments.next();
        let Some(option) = argument.as_ref().filter(|it| it.len() > 1 && it.as_bytes()[0] == b'-') else {
            break named(argument);
        };
        let missing = |name: &str| Stop::Misuse(format!("{name} needs an argument"));
        let unknown = || Stop::Misuse(format!("unknown option {}; see --help", option.display()));
        let mut letters = match option.as_bytes() {
            b"--" => break named(arguments.next()),
            b"--help" => &b"h"[..],
            b"--help-env" => return Err(Stop::Information(VARIABLES.to_owned())),
            b"--help-xoptions" => return Err(Stop::Information(EXTRAS.to_owned())),
            b"--help-all" => return Err(Stop::Information([USAGE, VARIABLES, EXTRAS].join("\n\n"))),
            b"--check-hash-based-pycs" => {
                let choice = arguments
                    .next()
                    .filter(|it| ["always", "default", "never"].iter().any(|known| it == known));
                let complaint = "--check-hash-based-pycs must be one of 'default', 'always', or 'never'";
                hash_check = Some(choice.ok_or_else(|| Stop::Misuse(complaint.to_owned()))?);
                continue;
            }
            b"--version" => &b"V"[..],
            b"--jit" => {
                options.parse(&arguments.next().ok_or_else(|| missing("--jit"))?.to_string_lossy())?;
                continue;
            }
            [b'-', b'-', long @ ..] => {
                options.parse(&String::from_utf8_lossy(long.strip_prefix(b"jit=").ok_or_else(unknown)?))?;
                continue;
            }
            short => &short[1..],
        };
        while let Some(&letter) = letters.split_off_first() {
            let mut operand = || match std::mem::take(&mut letters) {
                [] => arguments.next().ok_or_else(|| missing(&format!("-{}", char::from(letter)))),
                attached => Ok(OsStr::from_bytes(attached).to_owned()),
            };
            match letter {
                b'c' => break 'arguments (Program::Text(operand()?), "-c".into()),
                b'm' => break 'arguments (Program::Module(operand()?), "-m".into()),
                b'W' => warning_filters.push(operand()?),
                b'X' => extras.push(operand()?),
                b'h' | b'?' => return Err(Stop::Information(USAGE.to_owned())),
                b'V' => {
                    return Err(Stop::Information(format!(
                        "Python 3.14.0 (minipy {})",
                        env!("CARGO_PKG_VERSION")
                    )));
                }
                b'I' => flags.extend(b"IEPs"),
                _ if FLAGS.contains(&letter) => flags.push(letter),
                _ => return Err(unknown()),
            }
        }
    };
    let arguments = std::iter::once(first_argument).chain(arguments).collect();
    let settings = Settings { flags, ..Settings::default() };
    let mut command = Command {
        program,
        settings,
        arguments,
        warning_filters,
        extras,
        implied_extras: Vec::new(),
        hash_seed: None,
        hash_check,
        home: None,
    };
    if !command.settings.flags.contains(&b'E') {
        read_environment(&mut command)?;
    }
    match command.settings.flags.iter().filter(|&&flag| flag == b'b').count() {
        0 => {}
        1 => command.warning_filters.push("default::BytesWarning".into()),
        _ => command.warning_filters.push("error::BytesWarning".into()),
    }
    if command.extras.iter().any(|it| it == "warn_default_encoding")
        && !command.settings.flags.contains(&b'w')
    {
        command.settings.flags.push(b'w');
    }
    // `sys.flags` counts this letter. As on CPython, only a seed of zero says that hashes are not keyed.
    if command.hash_seed != Some(0) && !command.settings.flags.contains(&b'R') {
        command.settings.flags.push(b'R');
    }
    Ok((options, command))
}

fn read_environment(command: &mut Command) -> Result<(), Stop> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let Settings { flags, python_path, cache_prefix, .. } = &mut command.settings;
    for &(name, letter) in FLAG_VARIABLES {
        if variable(name).is_some_and(|value| value != "0" || letter == b'P') && !flags.contains(&letter) {
            flags.push(letter);
        }
    }
    for &(name, extra) in EXTRA_VARIABLES {
        if let Some(value) = variable(name) {
            command.implied_extras.push([extra.as_ref(), &*value].join(OsStr::new("=")));
        }
    }
    command.home = variable("PYTHONHOME").and_then(|folders| std::env::split_paths(&folders).next());
    if let Some(level) = variable("PYTHONOPTIMIZE").filter(|_| !flags.contains(&b'O')) {
        flags.extend(std::iter::repeat_n(b'O', level.to_string_lossy().parse().unwrap_or(1).min(2)));
    }
    if let Some(folders) = variable("PYTHONPATH") {
        for folder in std::env::split_paths(&folders).map(|folder| normalised(&folder)) {
            if !python_path.contains(&folder) {
                python_path.push(folder);
            }
        }
    }
    *cache_prefix = variable("PYTHONPYCACHEPREFIX").map(PathBuf::from);
    if let Some(filters) = variable("PYTHONWARNINGS") {
        let filters = filters.as_bytes().split(|&byte| byte == b',');
        command.warning_filters.splice(..0, filters.map(|filter| OsStr::from_bytes(filter).to_owned()));
    }
    if let Some(seed) = variable("PYTHONHASHSEED").filter(|seed| seed != "random" && !flags.contains(&b'R')) {
        let complaint = "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]";
        command.hash_seed =
            Some(seed.to_string_lossy().parse().map_err(|_| Stop::Misuse(complaint.to_owned()))?);
    }
    Ok(())
}
