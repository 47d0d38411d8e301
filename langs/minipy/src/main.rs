//! The `minipy` command.

fn main() {
    std::process::exit(minipy::main(std::env::args_os().skip(1)));
}
