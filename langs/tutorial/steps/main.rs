//! Toy at each step of the tutorial, and with each of its three mistakes: `toy-steps NAME [--jit OPTIONS] FILE`.
//!
//! A step replaces one file of `before/` with a better one. The rest of the interpreter is the same in all.

#![expect(clippy::duplicate_mod, reason = "each step has its own copy of the interpreter")]

#[path = "../src/bytecode.rs"]
mod bytecode;
#[path = "../src/command.rs"]
mod command;
#[path = "../src/compiler.rs"]
mod compiler;
#[path = "before/dictionary.rs"]
mod dictionary;
#[path = "../src/lexer.rs"]
mod lexer;

macro_rules! variants {
    ($($name:ident: $driver:literal $calls:literal $objects:literal $globals:literal $($methods:literal)?,)*) => {
        $(
            #[path = "."]
            mod $name {
                #[path = $calls] mod calls;
                #[path = "../src/code.rs"] pub mod code;
                #[path = $driver] mod driver;
                #[path = $globals] mod globals;
                #[path = "../src/interpreter.rs"] mod interpreter;
                $(#[path = $methods] mod methods;)?
                #[path = $objects] mod objects;
                #[path = "../src/values.rs"] mod values;
            }
        )*

        const VARIANTS: &[(&str, command::Runner)] = &[$((stringify!($name), $name::code::run_program)),*];
    };
}

variants! {
    plain:     "before/driver.rs" "before/calls.rs" "before/objects.rs" "before/globals.rs" "before/methods.rs",
    driver:    "../src/driver.rs" "before/calls.rs" "before/objects.rs" "before/globals.rs" "before/methods.rs",
    promotion: "../src/driver.rs" "../src/calls.rs" "before/objects.rs" "before/globals.rs" "before/methods.rs",
    elidables: "../src/driver.rs" "../src/calls.rs" "before/objects.rs" "before/globals.rs" "between/methods.rs",
    maps:      "../src/driver.rs" "../src/calls.rs" "../src/objects.rs" "before/globals.rs",
    cells:     "../src/driver.rs" "../src/calls.rs" "../src/objects.rs" "../src/globals.rs",

    promoted_closure: "../src/driver.rs" "mistakes/calls.rs" "../src/objects.rs" "../src/globals.rs",
    opaque_lookup:    "../src/driver.rs" "../src/calls.rs" "mistakes/objects.rs" "../src/globals.rs",
    no_cells:         "../src/driver.rs" "../src/calls.rs" "../src/objects.rs" "mistakes/globals.rs",
}

fn main() -> std::process::ExitCode {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let named = |argument: &String| VARIANTS.iter().find(|variant| variant.0 == argument);
    let Some((position, variant)) = arguments.iter().enumerate().find_map(|(at, it)| Some((at, named(it)?)))
    else {
        let names: Vec<&str> = VARIANTS.iter().map(|variant| variant.0).collect();
        eprintln!("usage: toy-steps {} [--jit OPTIONS] FILE", names.join("|"));
        return std::process::ExitCode::from(2);
    };
    arguments.remove(position);
    command::main(arguments, variant.1)
}
