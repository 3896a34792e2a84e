//! Random tables: three generations and a table that they look up, over the wires of a generated program.

use super::program::Generator;
use crate::value::Type;

const KINDS: [Type; 7] =
    [Type::U64, Type::I64, Type::F64, Type::Str, Type::Date, Type::Timestamp, Type::Decimal { scale: 2 }];

impl Generator<'_> {
    /// A program with tables, whose root rows each hold this program's bindings.
    pub fn with_tables(&mut self) -> String {
        let is_outer = |line: &&str| line.starts_with("extern ");
        let lines = || self.source.lines().filter(|line| !line.starts_with("input "));
        let (top, own): (Vec<_>, Vec<_>) =
            (lines().filter(is_outer).collect(), lines().filter(|line| !is_outer(line)).collect());
        let (top, own, wires) = (top.join("\n"), own.join("\n"), self.wires.clone());
        let [children, grandchildren] = [(); 2].map(|()| {
            self.one_of(&[
                "between(draw(), 0, 5)",
                "3",
                "poisson(draw(), 2.0)",
                "picky(\"\", draw()) % 4",
                "hash(cycle) % 11 - 0",
            ])
        });
        let mut bodies = [own, String::new(), String::new()];
        let source = |[root, child, grandchild]: &[String; 3]| {
            format!(
                "{top}\ntable root rows 40 unique (`_r\"ow`) {{\n`_r\"ow` := cycle\n{root}\n}}\n\
                 table child per root rows {children} {{\n`its, root` := root.`_r\"ow`\n{child}\n}}\n\
                 table root.`grand child` per child rows {grandchildren} {{\n{grandchild}\n}}\n"
            )
        };
        let mut columns: [Vec<(String, Type)>; 3] = Default::default();
        columns[0] = wires.iter().filter(|(name, _)| !top.contains(&format!("extern {name}:"))).cloned().collect();
        for turn in 0..14 {
            let level = [1, 2, 1, 0][turn % 4];
            self.wires = self.seen_from(level, &columns);
            let (name, ty) = (self.name("c"), self.random.choice(KINDS).unwrap());
            let mut tried = bodies.clone();
            tried[level] += &format!("\n{name} := {}", self.expression(ty, 2));
            if let Some(program) =
                super::compile(&source(&tried), super::reference()).ok().filter(super::program::is_comparable)
            {
                let wires = &program.compiled().tables[level].body.wires;
                columns[level].push((name, program.compiled().graph[wires[wires.len() - 1].wire].ty));
                bodies = tried;
            }
        }
        self.wires = wires;
        source(&bodies.map(|body| body + "\nlast := hash(cycle) % 7"))
    }

    /// What a column of a table can read, as operands with their types.
    fn seen_from(&mut self, level: usize, columns: &[Vec<(String, Type)>; 3]) -> Vec<(String, Type)> {
        const TABLES: [&str; 3] = ["root", "child", "root.`grand child`"];
        let mut seen = vec![(if level > 0 { "index" } else { "cycle" }.to_owned(), Type::U64)];
        seen.extend((level > 0).then(|| ("permute(index % 20, 20)".to_owned(), Type::U64)));
        seen.push(("row_number()".to_owned(), Type::U64));
        seen.extend(columns[level].iter().map(|(name, ty)| (format!("prev({name}, {name})"), *ty)));
        for (table, columns) in TABLES.into_iter().zip(columns).take(level + 2) {
            for (name, ty) in columns {
                let operand = match (TABLES.get(level + 1) == Some(&table), self.random.u8(..4)) {
                    (_, 0) if table == "root" => format!("root[below(draw(), 40 + draw() % 40 / 39)].{name}"),
                    (false, 1) if table == "root" && self.random.bool() => {
                        format!("{}(root.{name})", self.one_of(&["min_of", "max_of", "last_of"]))
                    }
                    (false, _) => format!("{table}.{name}"),
                    (true, 0) => format!("(if rows({table}) {{ {table}[0].{name} }} else {{ null }})"),
                    (true, 1) if ty.is_number() || ty.is_decimal() => format!("sum_of({table}.{name})"),
                    (true, _) => format!("{}({table}.{name})", self.one_of(&["min_of", "max_of", "last_of"])),
                };
                seen.push((operand, *ty));
            }
        }
        seen
    }
}
