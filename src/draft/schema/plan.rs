//! How each table's rows are laid out, so that keys are unique and foreign keys resolve at any scale.
//!
//! Every row has a number from 0. A child table that others refer to has as many rows under each parent, so that the path
//! to a row follows from its number. A key is unique because one of its parts *counts*: it is a one-to-one function of that
//! number, or of the row's index under a parent that the key also holds. The table is then no larger than that part allows.

use super::hints::{self, Words};
use super::kind::Kind;
use super::model::{Reference, Schema, Table};
use super::values;
use foldhash::HashSet;

/// The most ancestors of a child, each of which multiplies its rows.
const MOST_DEPTH: usize = 4;
/// A part that can count so far limits no child, whose ancestors are capped for it instead.
const AMPLE: u128 = 1_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counter {
    Row,
    Index,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Free,
    Counts(Counter),
    /// It has one value, so that all foreign keys which share it agree.
    Pinned,
}

/// How a foreign key chooses its row.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub counts: Option<Counter>,
    /// Whether another foreign key's row makes this one hold.
    pub is_implied: bool,
    /// Another foreign key, and a table: the two rows descend from one row of that.
    pub under: Option<(usize, usize)>,
    /// Another foreign key to the same table, whose row this one must not choose.
    pub apart_from: Option<usize>,
    pub may_be_none: bool,
}

#[derive(Clone, Default)]
pub(super) struct TablePlan {
    /// The foreign key to its parent.
    pub parent: Option<usize>,
    pub is_referred_to: bool,
    pub roles: Vec<Role>,
    pub choices: Vec<Choice>,
    /// The most rows in all, and under one parent, that its counting columns allow.
    pub capacity: u128,
    pub family_capacity: u128,
}

pub(super) struct Plan<'s> {
    pub schema: &'s Schema,
    pub tables: Vec<TablePlan>,
    /// The tables that cannot be children, and the columns that are pinned. Planning starts again when either grows.
    roots: HashSet<usize>,
    pinned: HashSet<(usize, usize)>,
}

/// A part of a key that can count.
#[derive(Clone, Copy)]
enum Part {
    Column(usize),
    Reference(usize),
}

impl<'s> Plan<'s> {
    pub fn new(schema: &'s Schema) -> Plan<'s> {
        let mut plan = Plan { schema, tables: Vec::new(), roots: HashSet::default(), pinned: HashSet::default() };
        loop {
            let before = plan.roots.len() + plan.pinned.len();
            plan.start();
            schema.live().for_each(|(number, _)| plan.choose_parent(number));
            let too_deep = Vec::from_iter(
                schema.live().map(|(number, _)| number).filter(|&own| plan.lineage(own).count() == MOST_DEPTH + 2),
            );
            plan.roots.extend(too_deep);
            for (number, _) in schema.live() {
                plan.reconcile_references(number);
                plan.make_keys_unique(number);
            }
            if plan.roots.len() + plan.pinned.len() == before {
                return plan;
            }
        }
    }

    fn start(&mut self) {
        let plan = |(number, table): (usize, &Table)| {
            let role = |column| if self.pinned.contains(&(number, column)) { Role::Pinned } else { Role::Free };
            let (roles, choices) =
                ((0..table.columns.len()).map(role).collect(), vec![Choice::default(); table.references.len()]);
            TablePlan { roles, choices, capacity: u128::MAX, family_capacity: u128::MAX, ..TablePlan::default() }
        };
        self.tables = self.schema.tables.iter().enumerate().map(plan).collect();
        for reference in self.schema.live().flat_map(|(_, table)| &table.references) {
            self.tables[reference.target].is_referred_to = true;
        }
    }

    pub fn parent_reference(&self, table: usize) -> Option<&'s Reference> {
        self.tables[table].parent.map(|parent| &self.schema.tables[table].references[parent])
    }

    /// A table, and then its ancestors.
    pub fn lineage(&self, table: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(table), |&own| self.parent_reference(own).map(|parent| parent.target))
    }

    /// Makes a table the child of the one that owns its rows, if any does.
    fn choose_parent(&mut self, number: usize) {
        let table = &self.schema.tables[number];
        let claim = |(place, reference): (usize, &Reference)| {
            let target = &self.schema.tables[reference.target];
            let is_needed = |&column: &usize| !table.columns[column].nullable;
            let is_eligible = reference.columns.iter().all(is_needed)
                && self.lineage(reference.target).take(MOST_DEPTH + 1).all(|above| above != number)
                && self.lineage(reference.target).nth(MOST_DEPTH).is_none();
            let identifies = table
                .keys
                .iter()
                .any(|key| reference.is_within(&key.columns) && (key.is_primary || key.columns.len() > 1));
            let in_primary = table.primary_key().is_some_and(|key| reference.is_within(&key.columns));
            let is_named = Words::of(&table.name.name).extends(&Words::of(&target.name.name));
            let (size, scales) = hints::size(target);
            let is_owned = in_primary
                || identifies && table.keys.len() < 3 && is_composite_target(table)
                || scales && (is_named || reference.cascades);
            (is_eligible && is_owned).then_some((
                in_primary,
                is_named,
                reference.columns.len(),
                size,
                std::cmp::Reverse(place),
            ))
        };
        let best = table.references.iter().enumerate().filter_map(claim).max();
        self.tables[number].parent = best.filter(|_| !self.roots.contains(&number)).map(|(.., place)| place.0);
    }

    /// The foreign keys of a table, that to its parent first and then the widest.
    pub fn references_in_order(&self, number: usize) -> Vec<usize> {
        let references = &self.schema.tables[number].references;
        let mut order = Vec::from_iter(0..references.len());
        let is_late = |own: usize| (self.tables[number].parent != Some(own), references[own].target == number);
        order.sort_by_key(|&own| (is_late(own), std::cmp::Reverse(references[own].columns.len())));
        order
    }

    /// Has foreign keys that share a column agree on it.
    fn reconcile_references(&mut self, number: usize) {
        let (table, order) = (&self.schema.tables[number], self.references_in_order(number));
        for (place, &own) in order.iter().enumerate() {
            let reference = &table.references[own];
            let is_shared =
                |column: &usize| order[..place].iter().any(|&other| table.references[other].columns.contains(column));
            let shared = Vec::from_iter(reference.columns.iter().copied().filter(is_shared));
            let is_free = |&column: &usize| {
                let own = &table.columns[column];
                own.nullable
                    && own.limits.null.is_none()
                    && !table.is_keyed(column)
                    && !table.unequal.iter().any(|pair| [pair.0, pair.1].contains(&column))
                    && table.references.iter().filter(|other| other.columns.contains(&column)).count() == 1
            };
            self.tables[number].choices[own].may_be_none = reference.columns.iter().all(is_free);
            if shared.is_empty() {
                continue;
            }
            let covers =
                |&&other: &&usize| shared.iter().all(|column| table.references[other].columns.contains(column));
            let earlier = Vec::from_iter(
                order[..place]
                    .iter()
                    .filter(covers)
                    .filter(|&&other| !self.tables[number].choices[other].is_implied)
                    .copied(),
            );
            if earlier.iter().any(|&other| self.implies(&table.references[other], &reference.columns, reference, 0)) {
                self.tables[number].choices[own].is_implied = true;
            } else if let Some(under) = earlier
                .iter()
                .find_map(|&other| Some((other, self.common_ancestor(&table.references[other], reference, &shared)?)))
            {
                self.tables[number].choices[own].under = Some(under);
            } else {
                self.pin(number, &shared);
            }
        }
        for &(first, second, _) in &table.unequal {
            let [first, second] =
                [first, second].map(|column| table.reference_of(column).expect("it was found to have one"));
            let is_later = order.iter().position(|&own| own == first) < order.iter().position(|&own| own == second);
            let (earlier, later) = if is_later { (first, second) } else { (second, first) };
            self.tables[number].choices[later].apart_from = Some(earlier).filter(|&earlier| earlier != later);
        }
    }

    fn pin(&mut self, table: usize, columns: &[usize]) {
        self.pinned.extend(columns.iter().flat_map(|&column| self.schema.origins(table, column)));
    }

    /// Whether following a foreign key, and those of its target, leads some columns to where `wanted` does.
    fn implies(&self, by: &Reference, columns: &[usize], wanted: &Reference, depth: usize) -> bool {
        let Some(there) = columns.iter().map(|&column| by.referred_by(column)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        by.target == wanted.target && there == wanted.referred
            || depth < MOST_DEPTH
                && self.schema.tables[by.target]
                    .references
                    .iter()
                    .any(|next| self.implies(next, &there, wanted, depth + 1))
    }

    /// The table from one row of which the rows of two foreign keys get the columns that they share.
    fn common_ancestor(&self, first: &Reference, second: &Reference, shared: &[usize]) -> Option<usize> {
        let upward = |reference: &Reference| {
            let step = |by: &Reference, columns: &[usize]| {
                Some((by.target, columns.iter().map(|&column| by.referred_by(column)).collect::<Option<Vec<_>>>()?))
            };
            Vec::from_iter(std::iter::successors(step(reference, shared), |(table, columns)| {
                step(self.parent_reference(*table)?, columns)
            }))
        };
        let others = upward(second);
        upward(first).into_iter().rfind(|place| others.contains(place)).map(|(table, _)| table)
    }

    fn make_keys_unique(&mut self, number: usize) {
        let table = &self.schema.tables[number];
        for (column, own) in table.columns.iter().enumerate() {
            let is_id = own.is_serial || own.name.eq_ignore_ascii_case("id") && !table.is_keyed(column);
            if is_id && self.can_count(number, column) {
                self.count(number, Part::Column(column), Counter::Row);
            }
        }
        let mut keys = Vec::from_iter(&table.keys);
        keys.sort_by_key(|key| key.columns.len());
        keys.into_iter().for_each(|key| self.make_unique(number, &key.columns));
    }

    fn can_count(&self, number: usize, column: usize) -> bool {
        let (table, own) = (&self.schema.tables[number], &self.schema.tables[number].columns[column]);
        let is_free = self.tables[number].roles[column] != Role::Pinned && table.reference_of(column).is_none();
        is_free && !own.is_left_out && own.limits.follows.is_empty() && own.limits.null != Some(true)
    }

    fn make_unique(&mut self, number: usize, key: &[usize]) {
        let (table, plan) = (&self.schema.tables[number], &self.tables[number]);
        let holds_parent = self.parent_reference(number).is_some_and(|parent| parent.is_within(key));
        let is_enough = |counter| counter == Counter::Row || holds_parent;
        let references =
            (0..table.references.len()).filter(|&own| table.references[own].is_within(key) && plan.parent != Some(own));
        let references = Vec::from_iter(references.filter(|&own| !plan.choices[own].is_implied));
        if key.iter().any(|&column| {
            table.columns[column].limits.null == Some(true)
                || matches!(plan.roles[column], Role::Counts(counter) if is_enough(counter))
        }) || references.iter().any(|&own| plan.choices[own].counts.is_some_and(is_enough))
        {
            return;
        }
        // A whole number counts most plainly, and a foreign key keeps the other columns as their names suggest.
        let column = |&column: &usize| {
            let (own, capacity) = (&table.columns[column], values::capacity(table, column));
            let is_plain = matches!(own.kind, Kind::Integer(_) | Kind::Uuid) && capacity >= 100;
            ((is_plain, !holds_parent && capacity >= AMPLE, false, capacity), Part::Column(column))
        };
        let reference = |&own: &usize| {
            let (choice, (size, scales)) =
                (plan.choices[own], hints::size(&self.schema.tables[table.references[own].target]));
            let is_bound = choice.under.is_some() || choice.apart_from.is_some();
            (holds_parent || !is_bound).then_some(((false, false, scales, size.into()), Part::Reference(own)))
        };
        let columns = key.iter().filter(|&&own| self.can_count(number, own)).map(column);
        let best = columns.chain(references.iter().filter_map(reference)).max_by_key(|&(rank, _)| rank);
        match best {
            // Text looks more varied if it does not start again under each parent.
            Some(((false, .., AMPLE..), part @ Part::Column(_))) => self.count(number, part, Counter::Row),
            Some((_, part)) => {
                let is_uuid = matches!(part, Part::Column(own) if table.columns[own].kind == Kind::Uuid);
                self.count(number, part, if holds_parent && !is_uuid { Counter::Index } else { Counter::Row })
            }
            None if holds_parent => self.tables[number].family_capacity = 1,
            None => self.limit(number, 1),
        }
    }

    fn count(&mut self, number: usize, part: Part, counter: Counter) {
        let (table, plan) = (&self.schema.tables[number], &mut self.tables[number]);
        match (part, counter) {
            (Part::Column(column), Counter::Row) => {
                plan.roles[column] = Role::Counts(counter);
                self.limit(number, values::capacity(table, column));
            }
            (Part::Column(column), Counter::Index) => {
                plan.roles[column] = Role::Counts(counter);
                plan.family_capacity = plan.family_capacity.min(values::capacity(table, column));
            }
            (Part::Reference(own), _) => {
                plan.choices[own].counts = Some(counter);
                // Only the size of a root table can follow that of another.
                self.roots.extend((counter == Counter::Row && plan.parent.is_some()).then_some(number));
            }
        }
    }

    fn limit(&mut self, number: usize, capacity: u128) {
        let plan = &mut self.tables[number];
        plan.capacity = plan.capacity.min(capacity);
        self.roots.extend((capacity < AMPLE && plan.parent.is_some()).then_some(number));
    }
}

/// Whether a table has a key of several columns beside an `id`, as those of a tenant have for others to refer to.
fn is_composite_target(table: &Table) -> bool {
    table.primary_key().is_none_or(|primary| {
        table
            .keys
            .iter()
            .any(|key| key.columns.len() > 1 && primary.columns.iter().all(|own| key.columns.contains(own)))
    })
}
