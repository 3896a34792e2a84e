//! All that a program can call: the nodes, the standard modules and the forms of tables.

use crate::library::{Topic, families};

const MODULES: &str = "Standard modules";

pub(in crate::cli) struct Callable {
    pub topic: &'static str,
    pub family: String,
    /// Its name, and then any others.
    pub names: Vec<&'static str>,
    pub signature: String,
    /// Markdown, a line at a time.
    pub description: Vec<&'static str>,
    pub example: Example,
}

pub(in crate::cli) enum Example {
    Expression(&'static str),
    /// A whole program, whose last table is shown.
    Tables(String),
}

pub(in crate::cli) fn all() -> Vec<Callable> {
    let nodes = families().into_iter().flat_map(|family| family.nodes.iter().map(move |node| (family, node)));
    let arrow = |result| format!(" → {result}");
    let nodes = nodes.map(|(family, node)| Callable {
        topic: family.topic.title(),
        family: family.title.to_owned(),
        names: node.names().collect(),
        signature: format!("{}({}){}", node.name, node.signature(), node.gives().map_or(String::new(), arrow)),
        description: node.description.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect(),
        example: Example::Expression(node.example),
    });
    let record = Callable {
        topic: Topic::Lists.title(),
        family: "Records".to_owned(),
        names: vec!["record"],
        signature: "record(name: any…)".to_owned(),
        description: vec![
            "A record with a field for each label, which is read as `x.name`. See [Lists, records and maps](nested.md).",
        ],
        example: Example::Expression("record(id: cycle, tags: [\"new\"])"),
    };
    let mut all: Vec<_> = nodes.chain(table_forms()).chain(standard_modules()).collect();
    let lists = all.iter().rposition(|one| one.topic == record.topic).expect("the topic has nodes");
    all.insert(lists + 1, record);
    all
}

/// Reads the comments of the standard modules, whose file says how they are written.
fn standard_modules() -> Vec<Callable> {
    let (mut modules, mut family, mut description, mut example) = (Vec::new(), "", Vec::new(), "");
    for line in crate::dsl::STANDARD.lines() {
        if let Some(title) = line.strip_prefix("// # ") {
            family = title;
        } else if let Some(call) = line.strip_prefix("/// > ") {
            example = call;
        } else if let Some(text) = line.strip_prefix("/// ") {
            description.push(text);
        } else if let Some((signature, _)) = line.split_once(" := {").filter(|_| line.starts_with(char::is_alphabetic))
        {
            modules.push(Callable {
                topic: MODULES,
                family: format!("{MODULES}: {family}"),
                names: signature.split('(').take(1).collect(),
                signature: signature.replace("const ", "#").replace("->", "→"),
                description: std::mem::take(&mut description),
                example: Example::Expression(std::mem::take(&mut example)),
            });
        }
    }
    modules
}

/// The name, signature, description and example column of each.
const TABLE_FORMS: [(&str, &str, &str, &str); 12] = [
    (
        "rows",
        "rows(TABLE) → u64",
        "The number of rows of a root table. In the body of a table's parent, this row's number of children.",
        "count := rows(lines)",
    ),
    (
        "sum_of",
        "sum_of(TABLE.column)",
        "In the body of a table's parent: the sum over this row's children, passing over None. With none it is 0.",
        "total := sum_of(lines.amount)",
    ),
    (
        "min_of",
        "min_of(TABLE.column)",
        "In the body of a table's parent: the least among this row's children, passing over None. With none it is None.",
        "least := min_of(lines.amount)",
    ),
    (
        "max_of",
        "max_of(TABLE.column)",
        "In the body of a table's parent: the greatest among this row's children, passing over None. With none it is None.",
        "most := max_of(lines.amount)",
    ),
    (
        "last_of",
        "last_of(TABLE.column)",
        "In the body of a table's parent: that of this row's last child. With none it is None.",
        "last := last_of(lines.amount)",
    ),
    (
        "list_of",
        "list_of(TABLE.column), list_of(TABLE)",
        "In the body of a table's parent: the list of a column of this row's children, or of a record of each child's written columns.",
        "amounts := list_of(lines.amount)",
    ),
    (
        "map_of",
        "map_of(TABLE.key, TABLE.value)",
        "In the body of a table's parent: the map with an entry for each of this row's children. A key that is repeated or None fails.",
        "places := map_of(lines.amount, lines.index)",
    ),
    (
        "join_of",
        "join_of(TABLE.column, separator) → str",
        "In the body of a table's parent: the texts of this row's children with the separator between them, passing over None.",
        "sum := join_of(lines.amount, \" + \")",
    ),
    (
        "prev",
        "prev(column), prev(column, first)",
        "The column of the row before, under the same parent. In the first row it is `first`, or else None.",
        "total := prev(total, 0) + sum_of(lines.amount)",
    ),
    (
        "row_number",
        "row_number() → u64",
        "The number of the row among all of its table, from 1 and without gaps.",
        "id := row_number()",
    ),
    (
        "TABLE[k].column",
        "TABLE[k].column",
        "A look-up: the column of row `k` of a root table, which is computed again and never stored. In the body of a table's parent, that of this row's child `k`. A `k` past the end fails.",
        "first := lines[0].amount",
    ),
    (
        "PARENT.column",
        "PARENT.column",
        "In the body of a child table: the column of its parent's row, or of a further ancestor's.",
        "",
    ),
];

fn table_forms() -> impl Iterator<Item = Callable> {
    let example = |column| match column {
        "" => "table orders rows 2 { id := 100 + cycle }\ntable lines per orders rows 2 { order_id := orders.id }"
            .to_owned(),
        _ => format!(
            "table lines per orders rows cycle + 1 {{ amount := 10 * (index + 1) }}\ntable orders rows 3 {{ {column} }}"
        ),
    };
    TABLE_FORMS.into_iter().map(move |(name, signature, description, column)| Callable {
        topic: "Tables",
        family: "Tables".to_owned(),
        names: vec![name],
        signature: signature.to_owned(),
        description: vec![description],
        example: Example::Tables(example(column)),
    })
}
