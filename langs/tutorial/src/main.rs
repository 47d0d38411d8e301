//! Toy, as the tutorial leaves it. This folder is a whole VM: copy it to start your own.

mod bytecode;
mod calls;
mod code;
mod command;
mod compiler;
mod driver;
mod globals;
mod interpreter;
mod lexer;
mod objects;
mod values;

fn main() -> std::process::ExitCode {
    command::main(std::env::args().skip(1).collect(), code::run_program)
}
