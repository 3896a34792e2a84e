//! The way from source text to a [`Program`].

use crate::engines::{Engine, Settings};
use crate::error::{Error, ErrorKind};
use crate::library::Setup;
use crate::program::Program;
use crate::value::Value;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Compiles a program with the default options.
///
/// ```
/// let program = polydat::compile("twice := cycle * 2")?;
/// assert_eq!(program.outputs().collect::<Vec<_>>(), [("twice", polydat::Type::U64)]);
/// # Ok::<(), polydat::Error>(())
/// ```
pub fn compile(source: &str) -> Result<Program, Error> {
    Compiler::new().compile(source)
}

/// The options that programs are compiled under.
///
/// ```
/// use polydat::{Compiler, Engine};
///
/// let source = "extern scale: u64 = 1  const users := 1K * scale  user := mod(hash(cycle), users)";
/// let program = Compiler::new().engine(Engine::Closures).assign("scale", 10u64).compile(source)?;
/// assert_eq!(program.kernel().pull("users")?.as_u64(), Some(10_000));
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Compiler {
    pub(crate) options: crate::dsl::Options,
    pub(crate) settings: Settings,
    pub(crate) quiet: bool,
}

impl Compiler {
    /// The default options.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Chooses the engine.
    pub fn engine(mut self, engine: Engine) -> Compiler {
        self.settings.engine = engine;
        self
    }

    /// Gives an extern or a `shared` binding its starting value, which `const` sees, or holds an input fixed in
    /// [`Rows`](crate::Rows). A str is cast to the name's type, and any other value converted implicitly.
    pub fn assign(mut self, name: &str, value: impl Into<Value>) -> Compiler {
        self.options.assignments.insert(name.to_owned(), value.into());
        self
    }

    /// Adds a folder in which modules are looked for, after the program's own.
    pub fn library(mut self, folder: impl Into<PathBuf>) -> Compiler {
        self.options.libraries.push(folder.into());
        self
    }

    /// Turns on strict mode, which refuses what is inferred or converted without being written.
    pub fn strict(mut self, strict: bool) -> Compiler {
        self.options.strict = strict;
        self
    }

    /// Compiles source text. Messages call it `<source>`.
    pub fn compile(&self, source: &str) -> Result<Program, Error> {
        self.compile_text("<source>", source.strip_prefix('\u{feff}').unwrap_or(source).into(), Setup::default())
    }

    /// Compiles a file. Modules and data files are also looked for beside it.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Program, Error> {
        let (path, mut setup) = (path.as_ref(), Setup::default());
        setup.loader.home = path.parent().map(Path::to_owned);
        let text = setup.loader.text(path).map_err(|error| Error::new(ErrorKind::Compile, error))?;
        self.compile_text(&path.display().to_string(), text, setup)
    }

    fn compile_text(&self, name: &str, text: Arc<str>, mut setup: Setup) -> Result<Program, Error> {
        self.settings.check().map_err(|error| Error::new(ErrorKind::Usage, error))?;
        setup.quiet = self.quiet;
        crate::dsl::compile(name, text, &self.options, setup).map(|compiled| Program::new(compiled, self.settings))
    }
}
