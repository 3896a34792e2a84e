//! A typed comprehension as plain data. The front end has made every check that needs no values.

use crate::diagnostics::Span;
use crate::value::{Type, Value};

/// An expression, by its number in the space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Expression(pub usize);

/// An element, by its number in the space. Each is bound by exactly one clause or union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element(pub usize);

#[derive(Debug)]
pub(crate) enum Space {
    /// Clauses that nest, the last changing fastest. In a `dependent` one a source reads an earlier clause's element.
    Product {
        clauses: Vec<Clause>,
        dependent: bool,
    },
    /// Each member in turn. Each has its own elements, which are copied in order to the union's.
    /// Where the union's element is an f64, a member's integer becomes one.
    Union {
        members: Vec<Space>,
        elements: Vec<(Element, Type)>,
    },
    /// `predicate` is a condition: see `View::holds`.
    Filter {
        base: Box<Space>,
        predicate: Expression,
    },
    Ordered {
        base: Box<Space>,
        order: Order,
    },
}

impl Space {
    /// The elements that a tuple of this space binds, in written order.
    pub fn elements(&self) -> Vec<Element> {
        match self {
            Space::Product { clauses, .. } => {
                clauses.iter().flat_map(|clause| &clause.bindings).map(|binding| binding.element).collect()
            }
            Space::Union { elements, .. } => elements.iter().map(|&(element, _)| element).collect(),
            Space::Filter { base, .. } | Space::Ordered { base, .. } => base.elements(),
        }
    }

    /// The space below its filters, and their predicates, outermost first.
    pub fn unfiltered(&self) -> (&Space, Vec<Expression>) {
        let (mut space, mut predicates) = (self, Vec::new());
        while let Space::Filter { base, predicate } = space {
            predicates.push(*predicate);
            space = base;
        }
        (space, predicates)
    }

    /// The space that gives `strategy` its axes, and the predicates above that, innermost first.
    pub fn grid_for(&self, strategy: Strategy) -> (&Space, Vec<Expression>) {
        let keeps_orders = matches!(strategy, Strategy::Lex | Strategy::ReverseLex | Strategy::Shuffle);
        let (mut space, mut filters) = (self, Vec::new());
        loop {
            space = match space {
                Space::Filter { base, predicate } => {
                    filters.insert(0, *predicate);
                    base
                }
                Space::Ordered { base, order } if order.count.is_none() && !keeps_orders => base,
                _ => return (space, filters),
            };
        }
    }
}

/// One axis: a single source, or several that are zipped.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub bindings: Vec<Binding>,
    pub zip: Zip,
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub element: Element,
    /// The element's name and the position of its source, for messages.
    pub name: String,
    pub span: Span,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zip {
    Exact,
    Truncate,
    Cycle,
}

/// A sequence of values of one type. An expression here may give None, which fails unless something else is said.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// The bounds are of type `ty`: u64, i64 or f64. So is the step, except that any integer will do between integers.
    /// `descending` is a step written `-s`, whose expression is then `s`. A step may also be negative by its value.
    Range {
        bounds: Bounds,
        step: Option<Expression>,
        descending: bool,
        ty: Type,
    },
    Values(Vec<Value>),
    /// The expression's value, or nothing if that is None.
    One(Expression),
    /// The words of a str, or nothing if it is None. `ty` is a number, bool or str; a word that is not one fails.
    Words {
        text: Expression,
        ty: Type,
    },
    /// The members of a partition list, a JSON array or a vector, or nothing if it is None.
    /// A json that is no array is one element. Members of vectors are f64 or i64.
    Members(Expression),
    /// The integers of a source, as f64.
    Floats(Box<Source>),
    /// The arguments have the types of `Generator::parameters`.
    Generated(Generator, Vec<Expression>),
    /// The sources have one type, except that the second of a ratio sequence holds u64 counts.
    /// `count` is the u64 of `take`, `skip` and `cycle`.
    Combined {
        combinator: Combinator,
        sources: Vec<Source>,
        count: Option<Expression>,
    },
    /// `concat_seq`, `bucket` or `interval_seq` of one str of `count:word` pairs. `ty` is as for `Words`.
    Ratios {
        combinator: Combinator,
        text: Expression,
        ty: Type,
    },
    /// A continuous source, with f64 expressions. It is only ever the whole source of a lone binding, in an
    /// independent product under filters and an order that samples it. Parameters are all given or all left out.
    Continuous {
        measure: Option<(Measure, Vec<Expression>)>,
        interval: Option<Bounds>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub from: Expression,
    pub to: Expression,
    pub inclusive: bool,
}

/// Declares an enum whose variants are words of the language.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $word),* }
            }

            pub fn named(word: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|known| known.name() == word)
            }
        }
    };
}

words! {
    /// A source made from numbers.
    Generator {
        Fib "fib", FibUntil "fib_until", Pow2 "pow2", Pow2Until "pow2_until", Binomial "binomial",
        Geometric "geometric", GeometricUntil "geometric_until",
        LinearStarts "linear_starts", LinearSteps "linear_steps", LogSteps "log_steps",
    }
}

impl Generator {
    /// The types of its arguments. Its elements have the type of the first.
    pub fn parameters(self) -> &'static [Type] {
        use Generator::*;
        match self {
            Fib | FibUntil | Pow2 | Pow2Until | Binomial => &[Type::U64],
            GeometricUntil => &[Type::F64; 3],
            Geometric | LinearStarts | LinearSteps | LogSteps => &[Type::F64, Type::F64, Type::U64],
        }
    }
}

words! {
    /// A source made from other sources.
    Combinator {
        Concat "concat", Unique "unique", Intersect "intersect", Subtract "subtract", Interleave "interleave",
        Reverse "reverse", Take "take", Skip "skip", Cycle "cycle",
        ConcatSeq "concat_seq", Bucket "bucket", IntervalSeq "interval_seq",
    }
}

words! {
    Measure {
        Normal "normal", LogNormal "log_normal", Exponential "exponential", Pareto "pareto",
        Beta "beta", Gamma "gamma", Uniform01 "uniform01",
    }
}

impl Measure {
    /// The parameters that empty parentheses stand for.
    pub fn defaults(self) -> &'static [f64] {
        match self {
            Measure::Normal | Measure::LogNormal => &[0.0, 1.0],
            Measure::Exponential => &[1.0],
            Measure::Pareto | Measure::Beta | Measure::Gamma => &[1.0, 1.0],
            Measure::Uniform01 => &[],
        }
    }
}

words! {
    Strategy {
        Lex "lex", ReverseLex "reverse_lex", Diagonal "diagonal", Antidiagonal "antidiagonal", Shells "shells",
        Extrema "extrema", Halton "halton", Sobol "sobol", Shuffle "shuffle", Lhs "lhs",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Order {
    pub strategy: Strategy,
    pub count: Option<u64>,
    pub seed: Option<u64>,
    pub span: Span,
}
