//! Random tiles, of every encoding, hole shape and directive.

use super::program::{DocumentShape, Generator};
use crate::value::Type;

impl Generator<'_> {
    pub fn tile(&mut self) -> bool {
        let (name, encoding) =
            (self.name("t"), self.one_of(&["json", "json", "json", "csv", "csv", "sql", "xml", "text"]));
        let fields = self.random.usize(2..6);
        let (body, shape) = match encoding {
            "json" => (self.json(3), Some(DocumentShape::Json)),
            "csv" => {
                ((0..fields).map(|_| self.field()).collect::<Vec<_>>().join(","), Some(DocumentShape::Csv { fields }))
            }
            "sql" => {
                let (run, operator) = (self.run(2, "sql"), self.one_of(&["-", "!=", "%", "="]));
                let (hole, prefix, text) = (self.hole(), self.one_of(&["", "E"]), self.text(1));
                (format!("VALUES ({run}, 1{operator}{hole}, {prefix}'{text}', \"{}\")", self.hole()), None)
            }
            "xml" => {
                let (name, brackets) = (self.expression(Type::U64, 1), self.one_of(&["", "]]"]));
                let (attribute, data, run) = (self.text(1), self.text(1), self.run(2, "xml"));
                (format!("<a${{({name})}} b='{attribute}'><![CDATA[{brackets}{data}]]>{run}"), None)
            }
            _ => (self.run(3, encoding), None),
        };
        let option = if encoding == "json" && self.random.u8(..4) == 0 { "(compact)" } else { "" };
        let is_added = self
            .add(&name, &format!("tile {name} : {encoding} {option} := <<<{body} >>>").replace(" >>>", "\n>>>"))
            .is_some();
        if is_added {
            self.documents.extend(shape.map(|shape| (name.clone(), shape)));
            self.tiles.push((name, encoding));
        }
        is_added
    }

    fn hole(&mut self) -> String {
        let (value, ty) = self.showable(2);
        let declared = match ty {
            _ if self.random.u8(..6) > 0 => "",
            Type::U64 | Type::I64 | Type::Bool => self.one_of(&[": str", ": f64", ": bool", ": json", ": bytes"]),
            Type::F64 | Type::Str | Type::Json | Type::VecI32 => ": str",
            _ => "",
        };
        let format = match ty {
            _ if self.random.bool() || !matches!(declared, "" | ": str") => "",
            Type::U64 | Type::I64 => {
                self.one_of(&[" | x", " | X", " | 04", " | 08x", " | 011", " | 020", " | .1", " | <7"])
            }
            Type::F64 => self.one_of(&[" | .0", " | .1", " | .2", " | .2", " | .7", " | .12", " | 9.2", " | 08.1"]),
            _ => self.one_of(&[" | 6", " | <4", " | ^9", " | 05"]),
        };
        // A tile's bare name would be a splice.
        let value =
            if self.tiles.iter().any(|(tile, _)| *tile == value) { format!("identity({value})") } else { value };
        format!("${{{value}{declared}{format}}}")
    }

    fn splice(&mut self, encoding: &str) -> Option<String> {
        let fitting: Vec<_> =
            self.tiles.iter().filter(|(_, own)| *own == encoding).map(|(name, _)| format!("${{{name}}}")).collect();
        self.random.choice(fitting)
    }

    /// Another JSON tile as a value.
    fn document(&mut self) -> Option<String> {
        let splice = self.splice("json")?;
        let name = &splice[2..splice.len() - 1];
        Some(match self.random.u8(..4) {
            0 => format!("${{({name})}}"),
            1 => format!("${{if ({}) {{ {name} }} else {{ null }}}}", self.condition(1)),
            2 => format!("${{({name})!}}"),
            _ => splice,
        })
    }

    /// A branch or a projection around bodies.
    fn directive(&mut self, separators: &[&str], mut body: impl FnMut(&mut Self) -> String) -> String {
        if self.random.bool() {
            let otherwise = if self.random.bool() { format!(" @else {{{}}}", body(self)) } else { String::new() };
            return format!("@if ({}) {{{}}}{otherwise}", self.condition(1), body(self));
        }
        let (k, j, n) = (self.name("k"), self.name("j"), format!("({} % 4)", self.expression(Type::U64, 1)));
        let (space, types) = match self.random.u8(..17) {
            0 => (format!("{k} in 0..{}", self.one_of(&["0", "1", "3", "20"])), vec![Type::U64]),
            1 | 2 => (format!("{k} in 1..={n}"), vec![Type::U64]),
            3 => (format!("{k} in north,south,a b"), vec![Type::Str]),
            4 => (format!("{k} in [{}, 0.25]", self.expression(Type::F64, 1)), vec![Type::F64]),
            5 => (format!("{k} in 0..{n}, {j} in 0..={k} * 2 where ({k} * 2 + {j}) % 3 != 1"), vec![Type::U64; 2]),
            6 => (
                format!("{k} in 0..3, {j} in 0..{n} order {}", self.one_of(&["shuffle/4", "diagonal", "halton/3"])),
                vec![Type::U64; 2],
            ),
            7 => (
                format!("({k}, {j}) in zip_cycle(0..{n}, {})", self.expression(Type::Str, 0)),
                vec![Type::U64, Type::Str],
            ),
            8 => (format!("{k} in 0..6, {j} in 0..5 where hash({k}) % 5 != {j}"), vec![Type::U64; 2]),
            9 => (format!("{k} in {n}..{} step 3", self.one_of(&["2", "=9", "70"])), vec![Type::U64]),
            10 => (format!("{k} in 1..={n}, {j} in [\"a\", \"b,\"], z{j} in {n}..2"), vec![Type::U64, Type::Str]),
            11 => (format!("{k} in 0..{n} where hash({k} + cycle) % 3 != 0"), vec![Type::U64]),
            12 => (format!("{k} in [3, 5, 8] where {} || {k} == 5", self.condition(1)), vec![Type::U64]),
            14 => (format!("{k} in 0..{}, {j} in {k}..{n}", self.one_of(&["2", "7", &n])), vec![Type::U64; 2]),
            15 => {
                let zip = self.one_of(&["zip_cycle", "zip_truncate"]);
                (format!("({k}, {j}) in {zip}(0..{n}, 3..12 step 4)"), vec![Type::U64; 2])
            }
            16 => (format!("({k}, {j}) in (0..{n}, 2..2 + min({n}, 5))"), vec![Type::U64; 2]),
            _ => (format!("{k} in 9..{n} step -4"), vec![Type::U64]),
        };
        let outer = self.wires.len();
        self.wires.extend([k, j].into_iter().zip(types));
        let projection = format!("@for {space}{} {{{}}}", self.one_of(separators), body(self));
        self.wires.truncate(outer);
        projection
    }

    /// Holes and plain words, which may stand inside any quotes.
    pub fn text(&mut self, depth: u32) -> String {
        let part = |_| match self.random.u8(..5) {
            0 if depth > 0 => self.directive(&[" sep \";\"", " sep \"\""], |this| this.text(depth - 1)),
            1 => self.one_of(&["id-", " é ", "_"]).to_owned(),
            _ => self.hole(),
        };
        (0..2).map(part).collect()
    }

    /// Anything, for the encodings that are not read back.
    fn run(&mut self, depth: u32, encoding: &str) -> String {
        let part = |_| match self.random.u8(..6) {
            0 | 1 if depth > 0 => self.directive(&["", " sep \" + \""], |this| this.run(depth - 1, encoding)),
            2 => self.splice(encoding).unwrap_or_else(|| " ".repeat(self.random.usize(..400))),
            3 => self.hole().strip_suffix('}').map_or(String::new(), |hole| format!("{hole}!}}")),
            _ => self.hole() + self.one_of(&["", " ", "- "]),
        };
        (0..3).map(part).collect()
    }

    fn field(&mut self) -> String {
        match self.random.u8(..4) {
            0 => format!("\"{}\"", self.text(2)),
            1 => self.text(2),
            _ => self.hole(),
        }
    }

    fn json(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 6 } else { 12 }) {
            0 => format!("\"{}\"", self.text(depth.min(1))),
            1 => self.document().unwrap_or_else(|| "null".to_owned()),
            2 => format!("${{{} % 100}}.${{{} | 02}}", self.expression(Type::U64, 1), self.expression(Type::U64, 1)),
            3..6 => self.hole(),
            6..9 => format!("[{}]", self.entries(depth - 1, false)),
            _ => format!("{{{}}}", self.entries(depth - 1, true)),
        }
    }

    /// Items or members, some of which may vanish or repeat.
    fn entries(&mut self, depth: u32, keyed: bool) -> String {
        let count = self.random.usize(1..4);
        let entry = |_| match self.random.u8(..3) {
            0 if depth > 0 => self.directive(&["", " sep \" , \""], |this| this.entries(depth - 1, keyed)),
            _ if keyed => format!(
                "\"k{}\": {}",
                if self.random.u8(..4) == 0 { self.hole() } else { String::new() },
                self.json(depth)
            ),
            _ => self.json(depth),
        };
        (0..count).map(entry).collect::<Vec<_>>().join(", ")
    }
}
