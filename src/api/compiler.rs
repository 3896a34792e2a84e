//! The way from source text to a [`Program`].

use super::program::Program;
use crate::diagnostics::{Error, ErrorKind};
use crate::dsl::Delimiters;
use crate::engines::{Engine, Settings};
use crate::ir::Flags;
use crate::ir::{Func, Graph, Wire};
use crate::library::{HostFn, HostNode, Setup};
use crate::loader::{Loader, Snapshot};
use crate::tile::Tile;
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
    pub(crate) options: crate::dsl::CompileOptions,
    pub(crate) settings: Settings,
    pub(crate) quiet: bool,
    pub(crate) snapshot: Option<Snapshot>,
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

    /// Sets the seed, which is 0 by default. Only draws depend on it, and a program without any warns that it is unused.
    pub fn seed(mut self, seed: u64) -> Compiler {
        self.options.seed = Some(seed);
        self
    }

    /// Adds a folder in which modules are looked for, after the program's own.
    pub fn library(mut self, folder: impl Into<PathBuf>) -> Compiler {
        self.options.libraries.push(folder.into());
        self
    }

    /// Takes files and environment variables from a [`Snapshot`] alone, and reads nothing outside.
    pub fn snapshot(mut self, snapshot: Snapshot) -> Compiler {
        self.snapshot = Some(snapshot);
        self
    }

    /// Turns on strict mode, which refuses what is inferred or converted without being written.
    pub fn strict(mut self, strict: bool) -> Compiler {
        self.options.strict = strict;
        self
    }

    /// Makes a function callable as the node `name`, on every engine.
    ///
    /// It is any `Fn + Send + Sync + 'static` of up to six arguments:
    ///
    /// | Language | Argument | Result |
    /// | --- | --- | --- |
    /// | `u64`, `i64`, `f64`, `bool` | the same | the same |
    /// | `str` | `&str`, `String` | `String`, `&'static str` |
    /// | `bytes` | `&[u8]`, `Vec<u8>` | `Vec<u8>` |
    /// | `vec_f32`, `vec_f64`, `vec_i32`, `vec_i64` | a slice or a `Vec` | a `Vec` |
    /// | `json` | `serde_json::Value`, which is a copy | `serde_json::Value` |
    /// | any type, unconverted and not copied | [`ValueRef`](crate::ValueRef) | |
    ///
    /// The result may also be a `Result` whose error is `Display`. That error, or a panic, becomes an [`Error`].
    /// Arguments are converted implicitly, and if any is None, so is the result, without a call.
    ///
    /// The function is taken to be pure: a call may be made at compile time, shared, repeated or skipped. It hides a
    /// built-in node of the same name, but not a module that the program defines.
    ///
    /// ```
    /// let program = polydat::Compiler::new()
    ///     .node("shout", |s: &str, n: u64| s.to_uppercase().repeat(n as usize))
    ///     .node("port", |s: &str| s.parse::<u16>().map(u64::from))
    ///     .compile(r#"loud := shout("ho", cycle + 2)  bad := port("http")"#)?;
    /// let mut kernel = program.kernel();
    /// assert_eq!(kernel.pull("loud")?.as_str(), Some("HOHO"));
    /// assert_eq!(kernel.pull("bad").unwrap_err().message(), "`port` failed: invalid digit found in string");
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn node<Signature>(mut self, name: &str, function: impl HostFn<Signature>) -> Compiler {
        self.options.nodes.insert(name.to_owned(), HostNode::new(function, Flags::empty()));
        self
    }

    /// As [`node`](Compiler::node), for a function that is not pure. Each call that is needed is made once in each
    /// cycle, and [`Rows`](crate::Rows) makes them on one thread, in the order of the cycles.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicU64, Ordering};
    ///
    /// let next = AtomicU64::new(100);
    /// let compiler = polydat::Compiler::new().volatile_node("ticket", move || next.fetch_add(1, Ordering::Relaxed));
    /// let mut csv = Vec::new();
    /// compiler.compile("input cycle: u64  t := ticket()")?.rows().range(0..2).write(polydat::Format::Csv, &mut csv)?;
    /// assert_eq!(csv, b"t\n100\n101\n");
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn volatile_node<Signature>(mut self, name: &str, function: impl HostFn<Signature>) -> Compiler {
        self.options.nodes.insert(name.to_owned(), HostNode::new(function, Flags::IMPURE));
        self
    }

    /// Adds a [`Tile`], as if it were written at the end of the top level.
    pub fn tile(mut self, tile: Tile) -> Compiler {
        self.options.tiles.push(tile);
        self
    }

    /// Sets the hole delimiters and the directive prefix of tiles that declare none, in place of `${`, `}` and `@`.
    /// Module files keep those. An empty one is an error at compile time.
    ///
    /// ```
    /// let program = polydat::Compiler::new().tile_defaults("<%", "%>", "#").compile(r#"tile t := "${x} <%1 + 1%>""#)?;
    /// assert_eq!(program.kernel().pull("t")?.as_str(), Some("${x} 2"));
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn tile_defaults(mut self, open: &str, close: &str, sigil: &str) -> Compiler {
        self.options.delimiters =
            Delimiters { open: open.to_owned(), close: close.to_owned(), sigil: sigil.to_owned() };
        self
    }

    /// Compiles source text. Messages call it `<source>`.
    pub fn compile(&self, source: &str) -> Result<Program, Error> {
        self.compile_text("<source>", source.strip_prefix('\u{feff}').unwrap_or(source).into(), self.setup())
    }

    /// Compiles a file. Modules and data files are also looked for beside it.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Program, Error> {
        let (path, mut setup) = (path.as_ref(), self.setup());
        setup.loader.home = path.parent().map(Path::to_owned);
        let text = setup.loader.text(path).map_err(|error| Error::new(ErrorKind::Compile, error))?;
        self.compile_text(&path.display().to_string(), text, setup)
    }

    /// Compiles standard input. Modules are also looked for in the working directory.
    pub(crate) fn compile_stdin(&self) -> Result<Program, Error> {
        let (name, mut setup) = ("<stdin>", self.setup());
        setup.loader.home = Some(PathBuf::new());
        let text = crate::loader::read_text(std::io::stdin().lock(), name);
        self.compile_text(name, text.map_err(|error| Error::new(ErrorKind::Compile, error))?, setup)
    }

    fn setup(&self) -> Setup {
        let mut setup = Setup::default();
        setup.loader = Loader::new(self.snapshot.clone());
        setup
    }

    pub(crate) fn compile_text(&self, name: &str, text: Arc<str>, mut setup: Setup) -> Result<Program, Error> {
        self.settings.check().map_err(|error| Error::new(ErrorKind::Usage, error))?;
        (setup.quiet, setup.seed) = (self.quiet, self.options.seed.unwrap_or(0));
        crate::dsl::compile(name, text, &self.options, setup, &self.settings)
            .map(|compiled| Program::new(compiled, &self.options, self.settings))
    }
}

impl crate::dsl::Runner for Settings {
    fn prefix_sums(&self, graph: Graph, count: Wire, cycles: u64) -> Func {
        crate::run::prefix_sums(graph, count, cycles, *self)
    }

    fn shared_values(&self, graph: Graph, roots: Vec<Wire>, rows: u64) -> Vec<Func> {
        crate::run::shared_values(graph, roots, rows, *self)
    }
}
