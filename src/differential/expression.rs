//! Random expressions. Most are of the type that is asked for, and the compiler sorts out the rest.

use super::program::Generator;
use crate::library::{NodeDef, Param};
use crate::value::Type;
use std::sync::LazyLock;

const INTEGERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "7",
    "10",
    "64",
    "100",
    "641",
    "1000",
    "65536",
    "99999999",
    "100000000",
    "1000000007",
    "4294967295",
    "4294967297",
    "10000000000000000",
    "9223372036854775807",
    "9223372036854775808",
    "18446744073709551615",
];
const FLOATS: &[&str] = &[
    "0.0",
    "0.5",
    "0.125",
    "1.0",
    "2.5",
    "(-3.75)",
    "0.001",
    "1e-7",
    "100.0",
    "99999999.995",
    "1e15",
    "1e300",
    "1e999",
];
/// Beside a decimal these are decimals too, but for the last.
const FRACTIONS: &[&str] = &["1.075", "0.5", "(1 - 0.15)", "(-0.005)", "1.000001", "0.3333333333333"];

const DECIMAL: Type = Type::Decimal { scale: 2 };
const DECIMALS: &[&str] = &["0", "0.5", "-0.01", "12.345", "999999.99", "-9999999999999999.99", "0.000000001"];

const DURATION: Type = Type::Duration { places: 3 };
const DURATIONS: &[&str] = &[
    "0s",
    "1ns",
    "250us",
    "(-500ms)",
    "30s",
    "1.5h",
    "7d",
    "(-11000d)",
    "999999999999999999ns",
    "999999999999999999ms",
];
const FINE_TIMESTAMPS: &[&str] = &[
    "0001-01-01 00:00:00.000001",
    "1678-01-01 00:00:00.000000001",
    "1969-12-31 23:59:59.999999999",
    "2024-02-29 09:30:00.123456",
    "2261-12-31 23:59:59.999999999",
];

/// The string literals, and the numbers, in a node's example: constants that it is likely to accept.
fn literals(example: &str) -> (Vec<&str>, Vec<&str>) {
    static PATTERN: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r#""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\b(0x[0-9a-f]+|\d+(\.\d+)?)"#).unwrap());
    PATTERN.find_iter(example).map(|found| found.as_str()).partition(|literal| literal.starts_with(['"', '\'']))
}

impl Generator<'_> {
    pub fn scalar_or_text(&mut self, depth: u32) -> String {
        let ty = self
            .random
            .choice([Type::U64, Type::U64, Type::I64, Type::F64, Type::F64, Type::Bool, Type::Str, Type::Str])
            .unwrap();
        self.expression(ty, depth)
    }

    /// A date, timestamp, duration or decimal.
    pub fn exact(&mut self, depth: u32) -> String {
        let ty = self
            .random
            .choice([Type::Date, Type::Timestamp, Type::Timestamp, DURATION, DURATION, DECIMAL, DECIMAL])
            .unwrap();
        self.expression(ty, depth)
    }

    /// An expression of any type that a hole can hold, with that type.
    pub fn showable(&mut self, depth: u32) -> (String, Type) {
        let ty = self.wires[self.random.usize(..self.wires.len())].1;
        let ty = if ty.is_ext() { Type::F64 } else { ty };
        (self.expression(ty, depth), ty)
    }

    fn leaf(&mut self, ty: Type) -> String {
        // Later wires are preferred, which makes long chains and much sharing.
        let names: Vec<_> =
            self.wires.iter().filter(|(_, own)| own.is_written_as(ty)).map(|(name, _)| name.clone()).collect();
        match ty {
            _ if !names.is_empty() && (self.random.u8(..4) > 0 || !ty.is_scalar()) => {
                names[self.random.usize(..names.len()).max(self.random.usize(..names.len()))].clone()
            }
            Type::F64 => self.one_of(FLOATS).to_owned(),
            Type::I64 => format!("({} as i64)", self.one_of(&["0", "-1", "7", "-100000000", "-9223372036854775808"])),
            Type::Bool => self.one_of(&["true", "false"]).to_owned(),
            Type::Duration { .. } => self.one_of(DURATIONS).to_owned(),
            _ if ty.is_timestamp() && self.random.bool() => format!("timestamp(\"{}\")", self.one_of(FINE_TIMESTAMPS)),
            _ if ty.is_time() => {
                format!("{ty}(\"{}\")", self.one_of(&["0001-01-01", "1970-01-01", "2024-02-29", "9999-12-30"]))
            }
            Type::Decimal { .. } => format!("decimal(\"{}\")", self.one_of(DECIMALS)),
            _ => self.one_of(INTEGERS).to_owned(),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..4) {
            0 => self.showable(depth).0,
            1 => format!("{} % {}", self.leaf(Type::U64), self.random.u8(2..4)),
            _ => {
                let ty = self
                    .random
                    .choice([
                        Type::U64,
                        Type::U64,
                        Type::I64,
                        Type::F64,
                        Type::Str,
                        Type::Date,
                        Type::Timestamp,
                        DURATION,
                        DECIMAL,
                    ])
                    .unwrap();
                let other = if ty == Type::I64 && self.random.bool() { Type::U64 } else { ty };
                format!(
                    "{} {} {}",
                    self.expression(ty, depth),
                    self.one_of(&["==", "!=", "<", "<=", ">", ">="]),
                    self.expression(other, depth)
                )
            }
        }
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.random.u8(..5) > 0) else { return self.leaf(ty) };
        match self.random.u8(..13) {
            5 => match self.random.u8(..3) {
                0 => format!("nullable(draw(), 0.3, {})", self.expression(ty, depth)),
                1 => format!("choose(draw(), {}, {}, {})", self.expression(ty, depth), self.leaf(ty), self.leaf(ty)),
                _ if ty.is_scalar() => format!("between(draw(), {}, {})", self.leaf(ty), self.expression(ty, depth)),
                _ => self.leaf(ty),
            },
            0 | 1 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.condition(depth),
                self.expression(ty, depth),
                self.expression(ty, depth)
            ),
            2 => format!("default_or({}, {})", self.expression(ty, depth), self.expression(ty, depth)),
            3 => {
                let fitting: Vec<_> = self.nodes.iter().filter(|node| node.result == Some(ty)).collect();
                match self.random.choice(fitting) {
                    Some(node) => self.call(node, depth),
                    None => self.leaf(ty),
                }
            }
            4 => match self
                .random
                .choice(self.modules.iter().filter(|(_, own)| *own == ty).cloned().collect::<Vec<_>>())
            {
                Some((module, _)) => {
                    format!("{module}({}, {})", self.expression(Type::U64, depth), self.expression(Type::Str, depth))
                }
                None => self.leaf(ty),
            },
            _ => self.operation(ty, depth),
        }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> String {
        let x = self.expression(ty, depth);
        match (ty, self.random.u8(..10)) {
            (Type::U64 | Type::Bool, 0) => {
                format!("(({}) {} ({}))", self.condition(depth), self.one_of(&["&&", "||"]), self.condition(depth))
            }
            (Type::U64, 1) => format!("hash({x} {} {})", self.one_of(&["+", "-", "*", "**"]), self.integer(depth)),
            (Type::U64, 6) => format!("abs({x} % 1000 - {} % 1000)", self.integer(depth)),
            (Type::U64 | Type::I64, 7) if self.random.bool() => {
                format!("(({x} % 12) ** ({} % 20))", self.integer(depth))
            }
            (_, 8) if ty.is_number() || ty.is_exact() => match self.one_of(&["min", "max", "clamp"]) {
                "clamp" => format!("clamp({x}, {}, {})", self.leaf(ty), self.expression(ty, depth)),
                node if ty.is_time() || ty.is_duration() => format!("{node}({x}, {})", self.expression(ty, depth)),
                node => format!("{node}({x}, {})", self.integer(depth)),
            },
            (Type::U64, 2) if self.random.u8(..3) == 0 => format!("div_wire({x}, {} % 50)", self.expression(ty, depth)),
            (Type::U64, 2) => format!("picky({}, {x})", self.expression(Type::Str, depth)),
            (Type::U64, 3..6) => format!("({x} {} {})", self.one_of(&["%", "/", "*"]), self.one_of(INTEGERS)),
            (Type::U64, _) => format!(
                "({x} {} {})",
                self.one_of(&["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]),
                self.expression(ty, depth)
            ),
            (Type::I64 | Type::F64, 0) if self.random.bool() => {
                format!("({} as {ty})", self.expression(DURATION, depth))
            }
            (Type::I64, 1) if self.random.bool() => format!("({} as i64)", self.expression(Type::Timestamp, depth)),
            (Type::F64, 1) if self.random.bool() => {
                format!("({} / {})", self.expression(DURATION, depth), self.expression(DURATION, depth))
            }
            (Type::I64, 0..3) => format!("({} as i64)", self.scalar(depth)),
            (Type::I64 | Type::F64, 3) => format!("(-{x})"),
            (Type::F64, 0..3) => format!("({} as f64)", self.scalar(depth)),
            (Type::F64, 4) => format!("({} % 1000 / 8.0)", self.expression(Type::U64, depth)),
            (Type::I64, 4 | 5) => format!("({x} {} {})", self.one_of(&["+", "-", "*", "/", "%"]), self.integer(depth)),
            (Type::I64 | Type::F64, _) => {
                format!("({x} {} {})", self.one_of(&["+", "-", "*", "/", "%"]), self.expression(ty, depth))
            }
            _ if ty.is_time() || ty.is_duration() => self.time_operation(x, ty, depth),
            (Type::Decimal { .. }, 0) => format!("(-{x})"),
            (Type::Decimal { .. }, 1) => format!("to_decimal({x}, {})", self.random.u8(..5)),
            (Type::Decimal { .. }, 2) => {
                format!("to_decimal({}, {})", self.expression(Type::F64, depth), self.random.u8(..10))
            }
            (Type::Decimal { .. }, 3) => {
                let (other, places) =
                    (self.random.choice([DECIMAL, Type::I64, Type::F64]).unwrap(), self.random.u8(..5));
                let [first, second] = [(); 2].map(|()| self.one_of(&["+", "-", "*", "*", "/", "/"]));
                let (fraction, y) = (self.one_of(FRACTIONS), self.expression(other, depth));
                format!("to_decimal({x} {first} {fraction} {second} {y}, {places})")
            }
            (Type::Decimal { .. }, 4) => format!("({x} {} {})", self.one_of(&["+", "-", "*"]), self.one_of(FRACTIONS)),
            (Type::Decimal { .. }, 5 | 6) => {
                format!("({x} {} ({} % 1000))", self.one_of(&["+", "-", "*"]), self.integer(depth))
            }
            (Type::Decimal { .. }, _) => {
                format!("({x} {} {})", self.one_of(&["+", "-", "*"]), self.expression(ty, depth))
            }
            (Type::Bool, 1..3) => format!("(!{x})"),
            (Type::Bool, 3..6) => format!("({} < {})", self.integer(depth), self.scalar(depth)),
            (Type::Bool, _) => format!("({} as bool)", self.scalar(depth)),
            (Type::Str, 0..2) => format!("({x} + {})", self.showable(depth).0),
            (Type::Str, 2) => format!("({} as str)", self.showable(depth).0),
            (Type::Str, 3) => format!("(if {} {{ \"y,es\" }} else {{ \"n\\\"o\" }})", self.condition(depth)),
            (Type::Str, _) => {
                let usual = self.one_of(&["", "", ":5", ":08", ":x", ":012X", ":.2", ":9.3", ":b"]);
                let adorned = self.one_of(&[":<7", ":^9.1f", ":,>6", ":'^8", ":é<12", ":+", ":011,", ":,.2f", ":#06x"]);
                let format = if self.random.u8(..3) == 0 { adorned } else { usual };
                format!(
                    "printf(\"{}{{{format}}}-{{}}\", {}, {})",
                    self.one_of(&["", "id", "a,", "\\\""]),
                    self.showable(depth).0,
                    self.showable(depth).0
                )
            }
            _ => x,
        }
    }

    /// An operation on `x`, which is a date, timestamp or duration.
    fn time_operation(&mut self, x: String, ty: Type, depth: u32) -> String {
        let sign = self.one_of(&["+", "-"]);
        if ty.is_time() && self.random.u8(..3) == 0 {
            return self.calendar_call(x, depth);
        }
        match (ty, self.random.u8(..8)) {
            (Type::Duration { .. }, 0) => format!("({}({x}))", self.one_of(&["-", "abs"])),
            (Type::Duration { .. }, 1) => {
                format!("({x} {sign} ({} - {}))", self.expression(Type::Timestamp, depth), self.leaf(Type::Timestamp))
            }
            (Type::Duration { .. }, 2..=4) => {
                format!("({x} {} {})", self.one_of(&["+", "-", "%"]), self.expression(ty, depth))
            }
            (Type::Duration { .. }, _) => {
                let factor = self.random.choice([Type::U64, Type::I64, Type::F64, DECIMAL]).unwrap();
                format!("({x} {} {})", self.one_of(&["*", "/"]), self.expression(factor, depth))
            }
            (_, 0 | 1) => {
                let other = if ty == Type::Date { Type::Timestamp } else { Type::Date };
                format!("({} as {ty})", self.expression(other, depth))
            }
            (_, 2..=4) if ty.is_timestamp() => format!("({x} {sign} {})", self.expression(DURATION, depth)),
            (_, 5) if ty.is_timestamp() => {
                let (number, rate) = (self.expression(Type::U64, depth), self.one_of(&["0.001", "2.5", "1M"]));
                format!("arrival({number} % 100K, {x}, {rate}, by_weekday: [1, 0, 2.5, 1, 1, 0.001, 0]{})", self.zone())
            }
            _ => format!("({x} {sign} {} % 999)", self.integer(depth)),
        }
    }

    /// A last argument `zone`, or none.
    fn zone(&mut self) -> &'static str {
        self.one_of(&[
            "",
            ", zone: \"Europe/Berlin\"",
            ", zone: \"-09:30\"",
            ", zone: choose(draw(), \"Australia/Lord_Howe\", \"America/Havana\", \"UTC\")",
            ", zone: nullable(draw(), 0.3, \"Pacific/Apia\")",
        ])
    }

    /// A date or timestamp that the calendar's nodes make of `x`, which is one.
    fn calendar_call(&mut self, x: String, depth: u32) -> String {
        let zone = self.zone();
        let nodes = [
            "add_months",
            "add_workdays",
            "months_between",
            "start_of_period",
            "year",
            "month",
            "day",
            "weekday",
            "hour",
        ];
        match self.one_of(&nodes) {
            node @ "months_between" => format!("add_months({x}, {node}({x}, {}{zone}))", self.leaf(Type::Timestamp)),
            node @ ("add_months" | "add_workdays") => format!("{node}({x}, {} % 999 - 400{zone})", self.integer(depth)),
            node @ "start_of_period" => {
                format!("{node}({x}, \"{}\"{zone})", self.one_of(&["hour", "day", "week", "month", "quarter", "year"]))
            }
            field => format!("({x} - {field}({}{zone}))", self.leaf(Type::Timestamp)),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        let ty = if self.random.bool() { Type::U64 } else { Type::I64 };
        self.expression(ty, depth)
    }

    fn scalar(&mut self, depth: u32) -> String {
        let ty = self.random.choice([Type::U64, Type::U64, Type::I64, Type::F64, Type::Bool]).unwrap();
        self.expression(ty, depth)
    }

    pub fn any_call(&mut self, depth: u32) -> String {
        let node = self.nodes[self.random.usize(..self.nodes.len())];
        self.call(node, depth)
    }

    /// A call made from nothing but a node's declaration, so that a new node is covered without being listed.
    pub fn call(&mut self, node: &NodeDef, depth: u32) -> String {
        let mut arguments = Vec::new();
        for (place, param) in node.params.iter().enumerate() {
            if param.default.is_some() && self.random.bool() {
                break;
            }
            for _ in 0..if param.repeats { self.random.u8(1..5) } else { 1 } {
                let argument = self.argument(node, param, depth);
                // A later number often sizes the result.
                let may_be_size = place > 0 && param.ty == Some(Type::U64) && !node.result.is_some_and(Type::is_scalar);
                arguments.push(if may_be_size { format!("{argument} % 40") } else { argument });
            }
        }
        if !node.params.iter().any(|param| param.repeats) && self.random.u8(..4) == 0 {
            let labelled =
                node.params.iter().zip(&arguments).map(|(param, value)| format!("{}: {value}", param.label()));
            arguments = labelled.rev().collect();
        }
        let output = self.random.choice(node.outputs).map_or(String::new(), |name| format!(".{name}"));
        format!("{}({}){output}", node.name, arguments.join(", "))
    }

    fn argument(&mut self, node: &NodeDef, param: &Param, depth: u32) -> String {
        // Hardly any value that is made up would do for these.
        match param.name {
            "time" if self.random.u8(..4) > 0 => {
                let ty = if self.random.bool() { Type::Date } else { Type::Timestamp };
                return self.expression(ty, depth);
            }
            "zone" => return self.zone().strip_prefix(", zone: ").unwrap_or("text").to_owned(),
            "locale" => {
                let varying = "choose(draw(), \"en_US\", \"en_GB\", \"fr_FR\", \"zh_CN\", null)";
                return self.one_of(&["\"de_DE\"", "\"pt_BR\"", "\"ja_JP\"", varying]).to_owned();
            }
            _ => {}
        }
        let Some(ty) = param.ty else { return self.showable(depth).0 };
        if param.is_random() {
            // Wrapping arithmetic brings random bits to the edges too.
            let start = self.one_of(&["draw()", "seed", "seed * 0"]);
            return format!("({start} + {})", self.expression(ty, depth));
        }
        if !param.constant && (ty != Type::Str || self.random.bool()) {
            return self.expression(ty, depth);
        }
        let (strings, numbers) = literals(node.example);
        let (own, others) = match ty {
            Type::Str => (strings, &["\"\"", "\"a-z\"", "\"a:1;b,\\\":2\""][..]),
            Type::F64 => (numbers, FLOATS),
            _ => (numbers.into_iter().filter(|number| !number.contains('.')).collect(), INTEGERS),
        };
        let choices = if own.is_empty() || self.random.u8(..3) == 0 { others } else { &own };
        self.one_of(choices).to_owned()
    }
}
