//! What the rest of the compiler knows of a node.

use crate::diagnostics::Result;
use crate::ir::{Build, Func, Wire};
use crate::loader::Loader;
use crate::value::{Type, Value};
use std::sync::Arc;

pub(crate) type Outputs = smallvec::SmallVec<[Wire; 2]>;

bitflags::bitflags! {
    /// How the front end treats a call, beyond the types of its parameters.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Rules: u32 {
        /// Its result is random bits.
        const RANDOM = 1;
        /// It is wrapping arithmetic, so its result is random bits if an argument is.
        const WRAPS = 1 << 1;
        /// It runs for every row, whether or not its result is read.
        const ASSERTS = 1 << 2;
        /// It tests its first argument for None.
        const TESTS_NONE = 1 << 3;
        /// Its arguments are compared, so a written fraction counts as a decimal if another argument is one.
        const COMPARES = 1 << 4;
        /// Its first argument is an index into a series, which its constant `label` chooses.
        const SERIES = 1 << 5;
        /// Its results rise with its first argument, at the rate that its third wire gives.
        const RISES = 1 << 6;
        /// A call without arguments gets a key and a label from where it is written.
        const IMPLICIT_KEY = 1 << 7;
        /// Each call gets its own [`Setup::label`]. Its third argument defaults to the key of the parent or row within
        /// which its first counts.
        const PERMUTES = 1 << 8;
        /// It rounds the exact result of the arithmetic in its first argument, so the front end builds the call.
        const ROUNDS_EXACTLY = 1 << 9;
        /// It gives one of the arguments after the first, which are typed like the arms of an `if`.
        const CHOOSES = 1 << 10;
        /// As `CHOOSES`, but a constant weight follows each value.
        const CHOOSES_BY_WEIGHT = 1 << 11;
        /// Its last two arguments are bounds, which are converted to one type.
        const TAKES_BOUNDS = 1 << 12;
        /// Its second argument replaces a first that is None, and is converted to its type.
        const FALLS_BACK = 1 << 13;
        /// The first half of its arguments are bools.
        const CONDITIONS_FIRST = 1 << 14;
        /// It parses a date or a time, so an unquoted `2024-01-31` is refused.
        const PARSES_TIME = 1 << 15;
        /// Its second argument is a divisor, so `strict_values` refuses a constant 0.
        const DIVIDES = 1 << 16;
        /// It reads an environment variable, which a trace records.
        const READS_ENVIRONMENT = 1 << 17;
        /// It is a quantile function named `PREFIX_NAME`. For random bits, the help names the sampler `NAME`.
        const QUANTILE = 1 << 18;
        /// Its result is never below 0. This and the next four tell `order by` what can stream.
        const NEVER_NEGATIVE = 1 << 19;
        /// Its result never falls as its only wire rises, and is not negative unless that is.
        const MONOTONE = 1 << 20;
        /// It gives the least of its arguments, the greatest, or the first within the other two.
        const LEAST = 1 << 21;
        const GREATEST = 1 << 22;
        const CLAMPS = 1 << 23;
        /// It makes text or JSON of its arguments, so each is first given the form that its declared type is written in.
        const SHOWS = 1 << 24;
        /// It gives the length of its argument, which for a list the front end may know without building that.
        const MEASURES = 1 << 25;
    }
}

pub(crate) struct NodeDef {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// Markdown, a line at a time.
    pub description: &'static [&'static str],
    /// An expression that may read `cycle`.
    pub example: &'static str,
    pub params: &'static [Param],
    pub rules: Rules,
    /// The names of its outputs, if it has several that have names.
    pub outputs: &'static [&'static str],
    /// The type of its one output, if that is always the same.
    pub result: Option<Type>,
    /// Adds a call to the graph, given the constant arguments and the wire arguments, each of its parameter's type.
    pub build: fn(&Build<'_>, &mut Setup, &[Value], &[Wire]) -> Result<Outputs>,
}

impl NodeDef {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub fn signature(&self) -> String {
        Param::list(self.params)
    }

    /// The type of its result, or the names of its outputs.
    #[cfg(any(test, feature = "cli"))]
    pub fn gives(&self) -> Option<String> {
        let outputs = || (!self.outputs.is_empty()).then(|| format!("({})", self.outputs.join(", ")));
        self.result.map(|ty| ty.to_string()).or_else(outputs)
    }
}

pub(crate) struct Param {
    pub name: &'static str,
    /// Without one, it takes every type unconverted.
    pub ty: Option<Type>,
    pub constant: bool,
    /// Whether it takes all remaining arguments.
    pub repeats: bool,
    pub default: Option<fn() -> Value>,
}

impl Param {
    /// Its label in a call.
    pub fn label(&self) -> &'static str {
        self.name.trim_start_matches('_')
    }

    /// Whether its argument must be random bits.
    pub fn is_random(&self) -> bool {
        self.name == "r" && self.ty == Some(Type::U64) && !self.constant
    }

    /// Whether its argument is hashed before any use.
    pub fn is_key(&self) -> bool {
        self.name == "key" && self.ty == Some(Type::U64) && !self.constant
    }

    /// Whether its argument may be a list in brackets, which it gets as text.
    pub fn takes_list(&self) -> bool {
        self.name.starts_with("by_") && self.ty == Some(Type::Str) && self.constant
    }

    /// Parameters as the guides write them: `x, #digits: u64 = 2`.
    pub fn list(params: &[Param]) -> String {
        params.iter().map(Param::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Display for Param {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}: ", if self.constant { "#" } else { "" }, self.label())?;
        match self.ty {
            Some(ty) => write!(f, "{ty}")?,
            None => f.write_str("any")?,
        }
        match self.default.map(|default| default()) {
            Some(text) if self.ty == Some(Type::Str) => write!(f, " = \"{text}\""),
            Some(value) => write!(f, " = {value}"),
            None => f.write_str(if self.repeats { "…" } else { "" }),
        }
    }
}

/// What nodes may use while their constants are prepared.
#[derive(Default)]
pub(crate) struct Setup {
    pub loader: Loader,
    /// Whether the `log_` nodes keep silent.
    pub quiet: bool,
    pub seed: u64,
    /// Whether anything depends on the seed.
    pub is_seeded: bool,
    /// The label of the call being built, for a node with [`Rules::PERMUTES`].
    pub label: String,
    prepared: foldhash::HashMap<(&'static str, Vec<Value>), Arc<Func>>,
}

impl Setup {
    /// The key of the random stream that has this label, under the seed.
    pub(super) fn key(&mut self, label: &str) -> u64 {
        self.is_seeded = true;
        xxhash_rust::xxh3::xxh3_64_with_seed(label.as_bytes(), self.seed)
    }

    /// The key of one of a node's series, such as a population. An empty label chooses the usual one.
    pub(super) fn series_key(&mut self, node: &str, label: &str) -> u64 {
        if label.is_empty() { self.key(node) } else { self.key(&format!("{node}:{label}")) }
    }

    /// Prepares a node's function once for each set of constants, which also lets equal calls be shared.
    pub(super) fn prepared(
        &mut self,
        name: &'static str,
        constants: &[Value],
        prepare: fn(&mut Setup, &[Value]) -> Result<Func>,
    ) -> Result<Arc<Func>> {
        let key = (name, constants.to_vec());
        if let Some(func) = self.prepared.get(&key) {
            return Ok(func.clone());
        }
        let func = Arc::new(prepare(self, constants)?);
        self.prepared.insert(key, func.clone());
        Ok(func)
    }
}
