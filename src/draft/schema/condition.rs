//! The usual forms of a `CHECK`. Negations are pushed down to the tests, and anything else is `Unknown`.

use crate::ir::deeper;
use sqlparser::ast::{
    BinaryOperator as Op, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, InTarget, UnaryOperator, Value,
};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Every drafted time is before the first of these, and one that must be yet to come is after the second.
const NOW: [&str; 2] = ["2025-01-01", "2037-01-01"];

#[derive(Clone, Debug)]
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Test(usize, Test),
    /// The first column stands to the second in one of these ways.
    Compared(usize, Relation, usize),
    Unknown,
}

/// The orders that are allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Relation {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Value(Relation, String),
    Length(Relation, u32),
    /// A regular expression, which may match a part.
    Matches(String),
    Null(bool),
    /// The node that leaves the text as it is.
    Case(&'static str),
    Json,
}

impl Relation {
    pub fn of(orders: &[Ordering]) -> Relation {
        Relation { less: orders.contains(&Less), equal: orders.contains(&Equal), greater: orders.contains(&Greater) }
    }

    fn written(operator: &Op) -> Option<Relation> {
        Some(Relation::of(match operator {
            Op::Eq => &[Equal],
            Op::NotEq => &[Less, Greater],
            Op::Lt => &[Less],
            Op::LtEq => &[Less, Equal],
            Op::Gt => &[Greater],
            Op::GtEq => &[Greater, Equal],
            _ => return None,
        }))
    }

    fn unless(self, is_negated: bool) -> Relation {
        Relation { less: self.less != is_negated, equal: self.equal != is_negated, greater: self.greater != is_negated }
    }

    pub fn mirrored(self) -> Relation {
        Relation { less: self.greater, greater: self.less, ..self }
    }
}

impl Condition {
    /// The same for other columns.
    pub fn moved(&self, to: &dyn Fn(usize) -> Option<usize>) -> Condition {
        let each = |parts: &[Condition]| parts.iter().map(|part| deeper(|| part.moved(to))).collect();
        let moved = || match *self {
            Condition::All(ref parts) => Some(Condition::All(each(parts))),
            Condition::Any(ref parts) => Some(Condition::Any(each(parts))),
            Condition::Test(column, ref test) => Some(Condition::Test(to(column)?, test.clone())),
            Condition::Compared(first, relation, second) => {
                Some(Condition::Compared(to(first)?, relation, to(second)?))
            }
            Condition::Unknown => None,
        };
        moved().unwrap_or(Condition::Unknown)
    }

    /// All of some conditions, or else any. A chain of either becomes one list.
    fn joined(needs_all: bool, parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut list = Vec::new();
        for part in parts {
            match (part, needs_all) {
                (Condition::All(inner), true) | (Condition::Any(inner), false) if list.is_empty() => list = inner,
                (Condition::All(inner), true) | (Condition::Any(inner), false) => list.extend(inner),
                (part, _) => list.push(part),
            }
        }
        if needs_all { Condition::All(list) } else { Condition::Any(list) }
    }
}

/// An expression without the brackets and casts around it.
pub(super) fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) | Expr::Cast { expr: inner, .. } | Expr::Collate { expr: inner, .. } = expr {
        expr = inner;
    }
    expr
}

/// The text of a constant.
pub(super) fn constant(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Value(value) => match &value.value {
            Value::Number(digits, _) => Some(digits.clone()),
            Value::Boolean(holds) => Some(holds.to_string()),
            other => other.clone().into_string(),
        },
        Expr::TypedString(typed) => typed.value.clone().into_string(),
        Expr::Prefixed { value, .. } => constant(value),
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Some(format!("-{}", constant(expr)?)),
        Expr::UnaryOp { op: UnaryOperator::Plus, expr } => constant(expr),
        _ => None,
    }
}

/// The name in lower case, and the arguments, of a call.
pub(super) fn call(expr: &Expr) -> Option<(String, Vec<&Expr>)> {
    let function = match bare(expr) {
        Expr::Trim { expr, .. } => return Some(("trim".to_owned(), vec![expr])),
        Expr::Function(function) => function,
        _ => return None,
    };
    let arguments = if let FunctionArguments::List(list) = &function.args { &list.args[..] } else { &[] };
    let arguments = arguments.iter().map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    Some((function.name.0.last()?.as_ident()?.value.to_ascii_lowercase(), arguments.collect::<Option<_>>()?))
}

/// Reads conditions, given the number of the column that has a name.
pub(super) struct ConditionReader<'a>(pub &'a dyn Fn(&str) -> Option<usize>);

impl ConditionReader<'_> {
    pub fn read(&self, expr: &Expr, is_negated: bool) -> Condition {
        deeper(|| self.known(bare(expr), is_negated)).unwrap_or(Condition::Unknown)
    }

    pub fn column(&self, expr: &Expr) -> Option<usize> {
        match bare(expr) {
            Expr::Identifier(name) => self.0(&name.value),
            Expr::CompoundIdentifier(names) => self.0(&names.last()?.value),
            _ => None,
        }
    }

    /// A column, perhaps trimmed or in one case, which changes little of a drafted text.
    fn text_column(&self, expr: &Expr) -> Option<usize> {
        match call(expr) {
            Some((name, arguments)) if name.ends_with("trim") || matches!(&*name, "lower" | "upper") => {
                self.text_column(arguments.first()?)
            }
            _ => self.column(expr),
        }
    }

    fn known(&self, expr: &Expr, not: bool) -> Option<Condition> {
        let equal = Relation::of(&[Equal]);
        let test = |column, test| Some(Condition::Test(self.column(column)?, test));
        let each = |left, relation: Relation, items: &[Expr], needs_all: bool| {
            let parts = items.iter().map(|item| self.compared(left, relation, item).unwrap_or(Condition::Unknown));
            Some(Condition::joined(needs_all, parts))
        };
        match expr {
            Expr::UnaryOp { op: UnaryOperator::Not, expr } | Expr::IsFalse(expr) => Some(self.read(expr, !not)),
            Expr::IsTrue(expr) => Some(self.read(expr, not)),
            Expr::IsNull(column) => test(column, Test::Null(!not)),
            Expr::IsNotNull(column) => test(column, Test::Null(not)),
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                each(expr, equal.unless(not != *negated), list, not != *negated)
            }
            Expr::AnyOp { left, compare_op, right, .. } | Expr::AllOp { left, compare_op, right } => {
                let Expr::Array(items) = bare(right) else { return None };
                each(
                    left,
                    Relation::written(compare_op)?.unless(not),
                    &items.elem,
                    matches!(expr, Expr::AllOp { .. }) != not,
                )
            }
            Expr::Between { expr, negated, low, high } => {
                let not = not != *negated;
                let bound = |orders, bound| self.compared(expr, Relation::of(orders).unless(not), bound);
                Some(Condition::joined(!not, [bound(&[Greater, Equal], low)?, bound(&[Less, Equal], high)?]))
            }
            Expr::Like { negated, expr, pattern, .. } | Expr::ILike { negated, expr, pattern, .. } => {
                self.matching(expr, like_as_regex(&constant(pattern)?), not != *negated)
            }
            Expr::RLike { negated, expr, pattern, .. } => self.matching(expr, constant(pattern)?, not != *negated),
            Expr::IsDistinctFrom(left, right) => self.compared(left, equal.unless(!not), right),
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right, not),
            Expr::Function(_) => match call(expr)? {
                (name, arguments) if name == "json_valid" && !not => test(arguments.first()?, Test::Json),
                (name, arguments) if name == "regexp_like" => {
                    self.matching(arguments.first()?, constant(arguments.get(1)?)?, not)
                }
                _ => None,
            },
            _ => test(expr, Test::Value(equal, (!not).to_string())),
        }
    }

    fn binary(&self, left: &Expr, operator: &Op, right: &Expr, not: bool) -> Option<Condition> {
        match operator {
            Op::And | Op::Or => {
                Some(Condition::joined((*operator == Op::And) != not, [self.read(left, not), self.read(right, not)]))
            }
            Op::PGLikeMatch | Op::PGILikeMatch => self.matching(left, like_as_regex(&constant(right)?), not),
            Op::PGRegexMatch | Op::PGRegexIMatch | Op::Regexp => self.matching(left, constant(right)?, not),
            Op::Glob => self.matching(left, glob_as_regex(&constant(right)?), not),
            _ => {
                let relation =
                    if *operator == Op::Xor { Relation::of(&[Less, Greater]) } else { Relation::written(operator)? };
                let relation = relation.unless(not);
                self.compared(left, relation, right).or_else(|| {
                    // Two conditions, which are to agree or to differ.
                    let either = [false, true].map(|first| {
                        Condition::joined(true, [self.read(left, first), self.read(right, first == relation.equal)])
                    });
                    (relation.less == relation.greater && [left, right].into_iter().all(is_simple_condition))
                        .then(|| Condition::Any(either.into()))
                })
            }
        }
    }

    fn matching(&self, text: &Expr, pattern: String, is_negated: bool) -> Option<Condition> {
        Some(Condition::Test(self.text_column(text).filter(|_| !is_negated)?, Test::Matches(pattern)))
    }

    fn compared(&self, left: &Expr, relation: Relation, right: &Expr) -> Option<Condition> {
        self.against(left, relation, right).or_else(|| self.against(right, relation.mirrored(), left))
    }

    /// A comparison whose left side reads the column.
    fn against(&self, left: &Expr, relation: Relation, right: &Expr) -> Option<Condition> {
        let (column, called) = (self.column(left), call(right));
        if let Some((first, second)) = column.zip(self.column(right)) {
            return Some(Condition::Compared(first, relation, second));
        }
        if let Some((column, (name, arguments))) = column.zip(called) {
            let is_own = arguments.first().and_then(|argument| self.column(argument)) == Some(column) && relation.equal;
            let test = match &*name {
                "now" | "current_date" | "current_timestamp" => {
                    Test::Value(relation, NOW[usize::from(relation.greater)].into())
                }
                "lower" if is_own => Test::Case("str_lower"),
                "upper" if is_own => Test::Case("str_upper"),
                "trim" | "btrim" if is_own => return Some(Condition::All(Vec::new())),
                _ => return None,
            };
            return Some(Condition::Test(column, test));
        }
        let value = constant(right)?;
        let Some((name, arguments)) = call(left).filter(|_| self.text_column(left).is_none()) else {
            return Some(Condition::Test(self.text_column(left)?, Test::Value(relation, value)));
        };
        match &*name {
            "length" | "char_length" | "character_length" | "octet_length" | "len" => Some(Condition::Test(
                self.text_column(arguments.first()?)?,
                Test::Length(relation, value.parse().ok()?),
            )),
            "jsonb_typeof" | "json_typeof" if value == "object" && relation.equal => {
                Some(Condition::Test(self.column(arguments.first()?)?, Test::Json))
            }
            "num_nonnulls" | "num_nulls" => {
                let value: usize = value.parse().ok()?;
                let count = if relation.equal {
                    value
                } else if relation.greater {
                    value + 1
                } else {
                    value.checked_sub(1)?
                };
                let test = |(place, &column)| {
                    Some(Condition::Test(self.column(column)?, Test::Null((place < count) == (name == "num_nulls"))))
                };
                arguments.iter().enumerate().map(test).collect::<Option<_>>().map(Condition::All)
            }
            _ => None,
        }
    }
}

/// Whether it gives a truth value, and holds no further comparison of such, each of which would double the work.
fn is_simple_condition(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::BinaryOp { left, right, .. } => {
            [left, right].iter().all(|side| !matches!(bare(side), Expr::BinaryOp { .. }))
        }
        Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::In { .. } | Expr::AnyOp { .. } | Expr::Identifier(_) => true,
        _ => false,
    }
}

fn like_as_regex(pattern: &str) -> String {
    let (mut regex, mut chars) = (String::from('^'), pattern.chars());
    while let Some(c) = chars.next() {
        match c {
            '%' => regex.push_str(".*"),
            '_' => regex.push('.'),
            _ => regex += &regex::escape(&if c == '\\' { chars.next().unwrap_or(c) } else { c }.to_string()),
        }
    }
    regex + "$"
}

fn glob_as_regex(pattern: &str) -> String {
    let piece = |c: char| match c {
        '*' => ".*".to_owned(),
        '?' => ".".to_owned(),
        '[' | ']' | '-' | '^' => c.to_string(),
        _ => regex::escape(&c.to_string()),
    };
    format!("^{}$", pattern.chars().map(piece).collect::<String>())
}
