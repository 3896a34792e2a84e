//! The program for a planned schema.

use super::hints::{self, Words};
use super::kind::Kind;
use super::model::{Schema, Table};
use super::plan::{Counter, Plan, Role, TablePlan};
use super::sizes::Sizes;
use super::values::Values;
use crate::draft::text::{Line, ProgramText, TableText, name};

pub(super) fn program(schema: &Schema) -> ProgramText {
    let plan = Plan::new(schema);
    let sizes = Sizes::new(&plan);
    let qualified = |table: &Table| {
        table.name.schema.iter().chain([&table.name.name]).map(|part| name(part)).collect::<Vec<_>>().join(".")
    };
    let names = Vec::from_iter(schema.tables.iter().map(qualified));
    let parents: foldhash::HashSet<_> =
        schema.live().filter_map(|(number, _)| Some(plan.parent_reference(number)?.target)).collect();
    let table = |(number, table): (usize, &Table)| {
        let per =
            plan.parent_reference(number).map_or(String::new(), |parent| format!(" per {}", names[parent.target]));
        let header = format!("{}{per} rows {}", names[number], sizes.header(number, &names, parents.contains(&number)));
        let own = &plan.tables[number];
        let writer = TableWriter {
            plan: &plan,
            sizes: &sizes,
            names: &names,
            number,
            table,
            own,
            hidden: Vec::new(),
            rows: Vec::new(),
        };
        let mut comments = table.notes.clone();
        let pinned = (0..table.columns.len()).filter(|&column| own.roles[column] == Role::Pinned);
        comments.extend(pinned.map(|column| {
            format!("`{}` has one value, so that the foreign keys which share it agree.", table.columns[column].name)
        }));
        TableText { comments, header, lines: writer.lines() }
    };
    let mut heading = vec![
        "Drafted from a schema. To fill the database that has it:".to_owned(),
        String::new(),
        format!(
            "    polydat run THIS_FILE scale=1 --emit sql --data-only --dialect {}",
            format!("{:?}", schema.dialect).to_lowercase()
        ),
    ];
    heading.extend((!schema.notes.is_empty()).then(String::new).into_iter().chain(schema.notes.iter().cloned()));
    ProgramText {
        heading,
        statements: vec!["extern scale: u64 = 1".to_owned()],
        tables: schema.live().map(table).collect(),
    }
}

/// The name of a hidden column that none of a table's own has.
fn hidden_name(table: &Table, stem: &str) -> String {
    let mut hidden = format!("_{stem}");
    while table.columns.iter().any(|column| column.name == hidden) {
        hidden.push('_');
    }
    hidden
}

/// Whether an expression has a name of its own table in it.
fn reads(value: &str, name: &str) -> bool {
    value.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').any(|word| word == name)
}

struct TableWriter<'a> {
    plan: &'a Plan<'a>,
    sizes: &'a Sizes<'a>,
    names: &'a [String],
    number: usize,
    table: &'a Table,
    own: &'a TablePlan,
    /// The hidden columns so far, with their values.
    hidden: Vec<(String, String)>,
    /// For each foreign key that chooses a row, the number of that.
    rows: Vec<(usize, String)>,
}

impl TableWriter<'_> {
    fn lines(mut self) -> Vec<Line> {
        for reference in
            self.plan.references_in_order(self.number).into_iter().filter(|&own| !self.own.choices[own].is_implied)
        {
            let row = self.chosen_row(reference);
            self.rows.push((reference, row));
        }
        let written = (0..self.table.columns.len()).filter(|&column| !self.table.columns[column].is_left_out);
        let mut columns = Vec::from_iter(written.map(|column| self.binding(column)));
        let place = hidden_name(self.table, "place");
        if columns.iter().any(|(_, value)| value.contains("address(_place)")) {
            columns
                .iter_mut()
                .for_each(|(_, value)| *value = value.replace("address(_place)", &format!("address({place})")));
            self.hidden.push((place, "draw()".to_owned()));
        }
        if let Some(parent) = self.plan.parent_reference(self.number) {
            let row = self.row_of(self.number);
            let is_read = self.hidden.iter().chain(&columns).any(|(_, value)| reads(value, &row));
            let value = match self.sizes.under(self.number, parent.target) {
                1 => self.parent_row(),
                each if self.own.is_referred_to => format!("{} * {each} + index", self.parent_row()),
                _ => "row_number() - 1".to_owned(),
            };
            self.hidden.splice(..0, (is_read || self.own.is_referred_to).then_some((row, value)));
        }
        let mut lines =
            Vec::from_iter(self.hidden.into_iter().chain(columns).map(|(target, value)| Line::Binding(target, value)));
        let (mut stated, mut has_primary) = (foldhash::HashSet::default(), false);
        let mut keys = Vec::from_iter(&self.table.keys);
        keys.sort_by_key(|key| !key.is_primary);
        for key in keys.into_iter().filter(|key| stated.insert(std::collections::BTreeSet::from_iter(&key.columns))) {
            let columns = Vec::from_iter(key.columns.iter().map(|&column| name(&self.table.columns[column].name)));
            let is_primary = key.is_primary && !std::mem::replace(&mut has_primary, true);
            lines.push(Line::Statement(format!(
                "{} ({})",
                if is_primary { "primary key" } else { "unique" },
                columns.join(", ")
            )));
        }
        lines
    }

    /// What a table calls the number of its row.
    fn row_of(&self, table: usize) -> String {
        if self.plan.tables[table].parent.is_some() {
            hidden_name(&self.plan.schema.tables[table], "row")
        } else {
            "cycle".to_owned()
        }
    }

    fn parent_row(&self) -> String {
        let parent = self.plan.parent_reference(self.number).expect("it is a child").target;
        format!("{}.{}", self.names[parent], self.row_of(parent))
    }

    fn row_for(&self, reference: usize) -> &str {
        self.rows.iter().find(|(own, _)| *own == reference).map_or("0", |(_, row)| row)
    }

    /// The number of the row that a foreign key refers to. It gets a name if it is read more than once.
    fn chosen_row(&mut self, number: usize) -> String {
        let (reference, choice) = (&self.table.references[number], self.own.choices[number]);
        if self.own.parent == Some(number) {
            return self.parent_row();
        }
        let (target, row) = (reference.target, self.row_of(self.number));
        let total = self.sizes.total(target, self.names);
        let among = |count: &str| match choice.counts {
            Some(Counter::Index) => format!("permute(index, {count})"),
            _ => format!("below(draw(), {count})"),
        };
        let is_nullable = reference.columns.iter().all(|&column| self.table.columns[column].nullable);
        let mut value = match (choice.under, choice.apart_from) {
            (Some((_, ancestor)), _) if target == self.number && choice.counts.is_none() => {
                format!("{row} - below(draw(), {row} % {} + 1)", self.sizes.under(target, ancestor))
            }
            (Some((other, ancestor)), _) => {
                let [theirs, own] =
                    [self.table.references[other].target, target].map(|table| self.sizes.under(table, ancestor));
                let top = if theirs == 1 {
                    self.row_for(other).to_owned()
                } else {
                    format!("{} / {theirs}", self.row_for(other))
                };
                if own == 1 { top } else { format!("{top} * {own} + {}", among(&own.to_string())) }
            }
            (_, Some(other)) => {
                let step = if choice.counts.is_some() {
                    "index".to_owned()
                } else {
                    format!("below(draw(), max({total}, 2) - 1)")
                };
                format!("({} + 1 + {step}) % ({total})", self.row_for(other))
            }
            // Each row refers to an earlier one, so that they make a tree.
            _ if target == self.number => match (is_nullable, choice.counts) {
                (true, None) if choice.may_be_none => {
                    format!("if {row} == 0 {{ null }} else {{ below(draw(), {row}) }}")
                }
                (true, _) => format!("if {row} == 0 {{ null }} else {{ {row} - 1 }}"),
                (false, None) => format!("below(draw(), {row} + 1)"),
                (false, _) => row,
            },
            _ if choice.counts == Some(Counter::Row) => row,
            _ => among(&total),
        };
        if choice.may_be_none {
            value = format!(
                "nullable(draw(), {}, {value})",
                hints::share(&self.table.columns[reference.columns[0]].name, false)
            );
        }
        let is_read = |other: &super::plan::Choice| {
            other.apart_from == Some(number) || other.under.is_some_and(|(own, _)| own == number)
        };
        let is_simple =
            reference.columns.len() == 1 && self.plan.tables[target].parent.is_none() && choice.apart_from.is_none();
        if is_simple && value.len() < 60 && !self.own.choices.iter().any(is_read) || !value.contains(['(', ' ']) {
            return value;
        }
        let named_after =
            if let [only] = reference.columns[..] { &self.table.columns[only].name } else { &reference.written.0.name };
        let mut hidden =
            hidden_name(self.table, format!("{}_row", Words::of(named_after).stem()).trim_start_matches('_'));
        if hidden == self.row_of(self.number) || self.hidden.iter().any(|(taken, _)| *taken == hidden) {
            hidden = hidden_name(self.table, &format!("row{number}"));
        }
        self.hidden.push((hidden.clone(), value));
        hidden
    }

    /// The path to the row of a table whose number is `row / divisor`.
    fn path(&self, table: usize, row: &str, divisor: u64) -> String {
        let own = if divisor == 1 { row.to_owned() } else { format!("{row} / {divisor}") };
        let Some(parent) = self.plan.parent_reference(table) else { return format!("{}[{own}]", self.names[table]) };
        let each = self.sizes.under(table, parent.target);
        let index = if each == 1 { "0".to_owned() } else { format!("{own} % {each}") };
        format!("{}.{}[{index}]", self.path(parent.target, row, divisor * each), self.names[table])
    }

    /// The look-up that a column of a foreign key gets its value from.
    fn looked_up(&self, column: usize) -> Option<String> {
        let (number, row) = self.rows.iter().find(|(own, _)| self.table.references[*own].columns.contains(&column))?;
        let reference = &self.table.references[*number];
        let referred = &self.plan.schema.tables[reference.target].columns[reference.referred_by(column)?];
        let source = if self.own.parent == Some(*number) {
            self.names[reference.target].clone()
        } else {
            self.path(reference.target, row, 1)
        };
        Some(format!("{source}.{}", name(&referred.name)))
    }

    fn binding(&self, number: usize) -> (String, String) {
        let (column, row) = (&self.table.columns[number], self.row_of(self.number));
        let values = Values { table: self.table, column, row: &row };
        let mut declared = column.kind.declared();
        let ordered = self
            .table
            .unequal
            .iter()
            .find(|&&(first, second, is_ordered)| is_ordered && [first, second].contains(&number));
        let value = match (self.looked_up(number), self.own.roles[number]) {
            _ if column.limits.null == Some(true) => {
                declared = declared.filter(|_| values.none() == "null");
                values.none().to_owned()
            }
            (Some(value), _) => {
                // SQLite lets a column refer to one of another type, whose values it then takes as they are.
                let is_alike = |&(table, own): &(usize, usize)| {
                    let other = &self.plan.schema.tables[table].columns[own].kind;
                    std::mem::discriminant(other) == std::mem::discriminant(&column.kind)
                };
                declared = declared.filter(|_| self.plan.schema.origins(self.number, number).iter().all(is_alike));
                match ordered
                    .and_then(|&(first, second, _)| Some((first, self.looked_up(first)?, self.looked_up(second)?)))
                {
                    Some((first, a, b)) if first == number => format!("if {a} < {b} {{ {a} }} else {{ {b} }}"),
                    Some((_, a, b)) => format!("if {a} < {b} {{ {b} }} else {{ {a} }}"),
                    None => value,
                }
            }
            (_, Role::Counts(Counter::Row)) => values.counted(&row).0,
            (_, Role::Counts(Counter::Index)) => values.counted("index").0,
            (_, Role::Pinned) => values.pinned(),
            _ if column.nullable
                && !column.has_default
                && column.limits.null.is_none()
                && !self.table.is_keyed(number) =>
            {
                format!("nullable(draw(), {}, {})", hints::share(&column.name, false), values.any())
            }
            _ => values.any(),
        };
        let declared = declared.filter(|_| !matches!(column.kind, Kind::Unknown(_)));
        (declared.map_or(name(&column.name), |ty| format!("{}: {ty}", name(&column.name))), value)
    }
}
