//! `polydat completions`

use super::console::report;
use crate::diagnostics::Error;
use clap::{Args, Command};
use clap_complete::Shell;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat completions bash > ~/.local/share/bash-completion/completions/polydat
  polydat completions zsh > ~/.zfunc/_polydat
  polydat completions fish > ~/.config/fish/completions/polydat.fish";

#[derive(Args)]
pub(super) struct Completions {
    /// The shell that the script is for
    shell: Shell,
}

impl Completions {
    pub fn execute(&self, mut command: Command) -> Result<(), Error> {
        // The generator panics if a write fails.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "polydat", &mut script);
        report(&String::from_utf8_lossy(&script), false)
    }
}
