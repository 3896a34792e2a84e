//! The options that every command which compiles a program takes.

use crate::api::{Compiler, Program};
use crate::diagnostics::Error;
use crate::dsl::Delimiters;
use crate::engines::Engine;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, ValueHint};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub(super) struct SourceOptions {
    /// The program; `-` reads it from standard input
    #[arg(value_hint = ValueHint::FilePath, help_heading = None)]
    pub file: PathBuf,
    /// Values for externs and `shared` bindings; an input that is given one stands still
    #[arg(value_name = "NAME=VALUE", value_parser = assignment, help_heading = None)]
    pub assignments: Vec<(String, String)>,
    /// An assignment that applies after the bare ones
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// The seed that draws depend on [default: 0]
    #[arg(long, value_name = "N", value_parser = super::values::count)]
    seed: Option<u64>,
    /// What runs the program; all give the same bytes
    #[arg(long, value_enum, default_value = "auto")]
    engine: EngineName,
    /// A further folder of modules
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    lib: Vec<PathBuf>,
    /// Refuse what is inferred or converted without being written
    #[arg(long)]
    strict: bool,
    /// The partition that a cursor of the top level takes, from 0
    #[arg(long, value_name = "I")]
    pub partition: Option<u64>,
    /// Keep only the named outputs
    #[arg(long, value_name = "NAME")]
    output: Vec<String>,
    /// The hole delimiters of tiles that declare none
    #[arg(long, num_args = 2, value_names = ["OPEN", "CLOSE"], allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    tile_delims: Vec<String>,
    /// The directive prefix of tiles that declare none
    #[arg(long, value_name = "SIGIL", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    tile_sigil: Option<String>,
    /// Leave out warnings, progress and the lines of the `log_` nodes
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Auto,
    Interpreter,
    Closures,
    Native,
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("an assignment is written NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl SourceOptions {
    /// Compiles the program, and prints its warnings.
    pub fn compile(&self) -> Result<Program, Error> {
        self.compile_with(false)
    }

    /// The same, with a trace for the inspecting commands.
    pub fn trace(&self) -> Result<Program, Error> {
        self.compile_with(true)
    }

    fn compile_with(&self, traces: bool) -> Result<Program, Error> {
        let mut compiler = Compiler::new().strict(self.strict).engine(match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Interpreter => Engine::Interpreter,
            EngineName::Closures => Engine::Closures,
            EngineName::Native => Engine::Native,
        });
        for (name, value) in self.assignments.iter().chain(&self.set) {
            compiler = compiler.assign(name, value.as_str());
        }
        compiler = self.lib.iter().fold(compiler, Compiler::library);
        compiler.quiet = self.quiet;
        compiler.options.traces = traces;
        compiler.options.seed = self.seed;
        compiler.options.kept.clone_from(&self.output);
        compiler.options.partition = self.partition;
        let usual = Delimiters::default();
        let [open, close] = self.tile_delims.last_chunk().map_or([&usual.open, &usual.close], <[_; 2]>::each_ref);
        compiler = compiler.tile_defaults(open, close, self.tile_sigil.as_ref().unwrap_or(&usual.sigil));
        let program =
            if self.file.as_os_str() == "-" { compiler.compile_stdin() } else { compiler.compile_file(&self.file) }?;
        program.warnings().filter(|_| !self.quiet).for_each(|warning| super::console::notify(&warning));
        Ok(program)
    }

    /// The outputs that are kept, if any were named.
    pub fn kept(&self) -> crate::run::Selection {
        Some(self.output.clone()).filter(|names| !names.is_empty())
    }
}
