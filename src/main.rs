//! The `polydat` command.

fn main() -> std::process::ExitCode {
    polydat::cli_main(std::env::args_os()).into()
}
