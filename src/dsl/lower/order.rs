//! `order by`: showing that a column rises, so that its rows can stream.
//!
//! A *floor* of a table is a value of its rows that never falls within a family, and that the column is not below in that
//! row or in any that descends from it. A run needs to hold only the rows that lie past the lowest floor still to come.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::formula::{Formula, has_order};
use super::frame::FrameId;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::compiled::RowOrder;
use crate::dsl::syntax::ast::{Binary, Name};
use crate::ir::{Effects, Op, Prim, Wire, deeper};
use crate::library::{Arithmetic, Rules};
use crate::value::{Type, Value, View};

/// The most steps that are spent on one floor. Without one, rows are sorted.
const FUEL: usize = 5000;

impl Lowerer<'_> {
    pub(super) fn row_order(&mut self, frame: FrameId, name: Name) -> Result<RowOrder> {
        let column = self.column(frame, name)?;
        self.check_not_child_key(column, name.span)?;
        let (text, ty) = (self.text(name), self.type_of(column));
        if !has_order(ty) {
            let error = Diagnostic::new(format!("rows cannot be ordered by `{text}`, which is of type {ty}"));
            return Err(error.at(name.span).help("order them by a timestamp, a date or a number"));
        } else if self.graph[column].effects.intersects(Effects::IMPURE) {
            bail!(name.span => "`{text}` is no pure function of its row, so rows cannot be ordered by it");
        }
        let lineage = std::iter::successors(Some(frame), |&frame| self.row_at(frame).parent);
        let indices: Vec<_> = lineage.map(|frame| self.tables.numbers[&frame]).collect();
        let floor = |&index: &Wire| {
            let mut prover = Prover { lowerer: self, index, span: name.span, fuel: FUEL, first_rows: Vec::new() };
            prover.floor(column).filter(|&floor| !prover.is_steady(floor))
        };
        let floors = indices.iter().rev().map(floor).collect();
        Ok(RowOrder { name: self.text(name).to_owned(), span: name.span, column, floors })
    }
}

/// Reasons about one table of a lineage.
struct Prover<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// The index of that table's rows.
    index: Wire,
    span: Span,
    fuel: usize,
    /// The rows that are taken to be the first of their families.
    first_rows: Vec<FrameId>,
}

/// A formula, or what the graph itself tells.
enum Form {
    Formula(Formula),
    /// One of these, chosen by a condition.
    Either(Wire, [Wire; 2]),
    /// The same number, after a check.
    Same(Wire),
    Unknown,
}

impl Prover<'_, '_> {
    fn form(&mut self, wire: Wire) -> Form {
        let Lowerer { graph, tables, .. } = &*self.lowerer;
        let node = &graph[wire];
        self.fuel = self.fuel.saturating_sub(1);
        match (tables.formulas.get(&wire), &node.op, &node.operands[..]) {
            _ if self.fuel == 0 || node.nullable => Form::Unknown,
            (Some(formula), ..) => Form::Formula(formula.clone()),
            (None, Op::If, &[condition, then, otherwise]) => Form::Either(condition, [then, otherwise]),
            (None, Op::After, &[_, value]) => Form::Same(value),
            _ => Form::Unknown,
        }
    }

    fn depth(&self, wire: Wire) -> u32 {
        let graph = &self.lowerer.graph;
        graph.depth(graph[wire].scope)
    }

    /// Whether it is the same for all the rows of a family.
    fn is_steady(&self, wire: Wire) -> bool {
        self.depth(wire) < self.depth(self.index)
    }

    fn is_factor(&mut self, wire: Wire) -> bool {
        self.is_steady(wire) && self.is_never_negative(wire)
    }

    fn is_never_negative(&mut self, wire: Wire) -> bool {
        let holds = |value: &Value| match value.view() {
            View::F64(x) => x >= 0.0,
            view => view.ty() == Some(Type::U64) || view.bits().cast_signed() >= 0,
        };
        let lowerer = &mut *self.lowerer;
        let node = &lowerer.graph[wire];
        match (&node.op, &node.operands[..]) {
            _ if matches!(node.ty, Type::U64 | Type::Bool) => return true,
            _ if lowerer.is_fixed(wire) => return lowerer.evaluator.value(&lowerer.graph, wire).is_ok_and(holds),
            (Op::Table(values), _) => return values.iter().all(holds),
            (Op::Prim(Prim::Same), &[bits]) if lowerer.graph[bits].ty.is_exact() => {
                return self.is_never_negative(bits);
            }
            _ => {}
        }
        deeper(|| match self.form(wire) {
            Form::Formula(Formula::Arithmetic(Arithmetic::Sub, ..) | Formula::Previous { .. }) | Form::Unknown => false,
            Form::Formula(Formula::Arithmetic(_, x, y)) | Form::Either(_, [x, y]) => {
                self.is_never_negative(x) && self.is_never_negative(y)
            }
            Form::Formula(Formula::Cast(x)) | Form::Same(x) => self.is_never_negative(x),
            Form::Formula(Formula::Call(rules, operands)) => match rules {
                _ if rules.intersects(Rules::MONOTONE | Rules::LEAST) => {
                    operands.iter().all(|&x| self.is_never_negative(x))
                }
                _ if rules.contains(Rules::NEVER_NEGATIVE) => true,
                _ => lower_bounds(rules, &operands).iter().any(|&x| self.is_never_negative(x)),
            },
        })
    }

    /// Whether it never falls from one row of a family to the next.
    fn rises(&mut self, wire: Wire) -> bool {
        if self.depth(wire) != self.depth(self.index) {
            return self.is_steady(wire) && !self.lowerer.graph[wire].nullable;
        } else if wire == self.index || self.builds_on(wire, wire).is_some_and(|frame| self.is_own(frame)) {
            return true;
        }
        use Arithmetic::*;
        deeper(|| match self.form(wire) {
            Form::Formula(Formula::Arithmetic(Add, x, y)) => self.rises(x) && self.rises(y),
            Form::Formula(Formula::Arithmetic(Sub, x, y)) => self.rises(x) && self.is_steady(y),
            Form::Formula(Formula::Arithmetic(Div, x, y)) => self.rises(x) && self.is_factor(y),
            Form::Formula(Formula::Arithmetic(Mul, x, y)) => {
                let is_sure = self.is_factor(x) || self.is_factor(y) || self.is_never_negative(wire);
                is_sure && self.rises(x) && self.rises(y)
            }
            Form::Formula(Formula::Cast(x)) | Form::Same(x) => self.rises(x),
            Form::Formula(Formula::Call(rules, operands)) if rules.contains(Rules::RISES) => {
                self.rises(operands[0]) && operands[1..].iter().all(|&other| self.is_steady(other))
            }
            Form::Formula(Formula::Call(rules, operands)) => {
                rules.intersects(Rules::MONOTONE | Rules::LEAST | Rules::GREATEST | Rules::CLAMPS)
                    && operands.iter().all(|&operand| self.rises(operand))
            }
            Form::Formula(Formula::Previous { frame, column, .. }) => {
                // It rises if its column is never below it.
                let column = self.lowerer.own_column(frame, column);
                self.is_own(frame)
                    && column.is_ok_and(|column| self.is_at_least(column, &|site, _| site == wire).is_some())
            }
            Form::Either(condition, arms) => self.is_steady(condition) && arms.into_iter().all(|arm| self.rises(arm)),
            Form::Formula(Formula::Arithmetic(Rem, ..)) | Form::Unknown => false,
        })
    }

    fn is_own(&self, frame: FrameId) -> bool {
        self.lowerer.tables.numbers[&frame] == self.index
    }

    /// The row in which `wire` is never below the `prev` of the column that has this wire, if there is one.
    fn builds_on(&mut self, wire: Wire, column: Wire) -> Option<FrameId> {
        self.is_at_least(wire, &|_, read| read == column)
    }

    /// The row of a `prev` that `wire` is never below, and that passes a test of its own wire and of its column's.
    fn is_at_least(&mut self, wire: Wire, is_wanted: &dyn Fn(Wire, Wire) -> bool) -> Option<FrameId> {
        deeper(|| match self.form(wire) {
            Form::Formula(Formula::Previous { frame, column, .. }) => {
                is_wanted(wire, self.lowerer.own_column(frame, column).ok()?).then_some(frame)
            }
            Form::Formula(Formula::Arithmetic(Arithmetic::Add, x, y)) => {
                [(x, y), (y, x)].into_iter().find_map(|(base, term)| {
                    let frame = self.is_at_least(base, is_wanted)?;
                    (self.widens(base, wire) && self.is_never_negative(term)).then_some(frame)
                })
            }
            Form::Formula(Formula::Cast(x)) | Form::Same(x) if self.widens(x, wire) => self.is_at_least(x, is_wanted),
            Form::Formula(Formula::Call(rules, operands)) => {
                lower_bounds(rules, &operands).iter().find_map(|&bound| self.is_at_least(bound, is_wanted))
            }
            Form::Either(_, [x, y]) => self.is_at_least(x, is_wanted).and_then(|_| self.is_at_least(y, is_wanted)),
            _ => None,
        })
    }

    /// Whether a value means the same in the type of another.
    fn widens(&self, from: Wire, to: Wire) -> bool {
        let (from, to) = (self.lowerer.type_of(from), self.lowerer.type_of(to));
        from.common_with(to) == Some(to) || from == Type::Date && to.is_time()
    }

    /// A value of the same type that rises, and that `wire` is never below.
    fn floor(&mut self, wire: Wire) -> Option<Wire> {
        if self.rises(wire) {
            return Some(wire);
        }
        // A column that builds on itself is never below its value in the first row.
        let is_walked = |frame: &FrameId, this: &Self| {
            let number = this.lowerer.tables.numbers[frame];
            matches!(this.lowerer.graph[number].op, Op::Element) && this.depth(number) > this.depth(this.index)
        };
        let (outer, frame) = (self.first_rows.len(), self.builds_on(wire, wire).filter(|frame| is_walked(frame, self)));
        self.first_rows.extend(frame);
        let floor = deeper(|| self.floor_by_form(wire));
        self.first_rows.truncate(outer);
        let ty = self.lowerer.type_of(wire);
        self.lowerer.blame("`order by`", self.span);
        let b = self.lowerer.build();
        b.convert(floor?, ty).or_else(|| b.cast(floor?, ty))
    }

    fn floor_by_form(&mut self, wire: Wire) -> Option<Wire> {
        use Arithmetic::*;
        match self.form(wire) {
            Form::Formula(Formula::Arithmetic(Add, x, y)) => match (self.floor(x), self.floor(y)) {
                (Some(x), Some(y)) => self.apply(Binary::Add, x, y),
                (Some(floor), None) => (self.widens(x, wire) && self.is_never_negative(y)).then_some(floor),
                (None, Some(floor)) => (self.widens(y, wire) && self.is_never_negative(x)).then_some(floor),
                (None, None) => None,
            },
            Form::Formula(Formula::Arithmetic(Sub, x, y)) if self.is_steady(y) => self.scaled(Binary::Sub, x, y),
            Form::Formula(Formula::Arithmetic(Mul, x, y)) if self.is_factor(x) => self.scaled(Binary::Mul, y, x),
            Form::Formula(Formula::Arithmetic(Mul, x, y)) if self.is_factor(y) => self.scaled(Binary::Mul, x, y),
            Form::Formula(Formula::Arithmetic(Div, x, y)) if self.is_factor(y) => self.scaled(Binary::Div, x, y),
            Form::Formula(Formula::Cast(x)) | Form::Same(x) => self.floor(x),
            Form::Formula(Formula::Call(rules, operands)) if rules.contains(Rules::LEAST) => {
                self.lowest_floor(&operands, wire)
            }
            Form::Formula(Formula::Call(rules, operands)) => {
                let floors: Vec<_> =
                    lower_bounds(rules, &operands).iter().filter_map(|&bound| self.floor(bound)).collect();
                floors.into_iter().max_by_key(|&floor| self.depth(floor))
            }
            Form::Formula(Formula::Previous { frame, first, .. }) if self.first_rows.contains(&frame) => {
                self.floor(first)
            }
            Form::Formula(Formula::Previous { frame, column, first }) => {
                let column = self.lowerer.own_column(frame, column).ok()?;
                // A floor that varies with the row itself says nothing of the row before.
                let is_below = self.depth(self.lowerer.tables.numbers[&frame]) > self.depth(self.index);
                (is_below && self.builds_on(column, column).is_some())
                    .then(|| self.lowest_floor(&[first, column], wire))?
            }
            Form::Either(_, arms) => self.lowest_floor(&arms, wire),
            Form::Formula(Formula::Arithmetic(..)) | Form::Unknown => None,
        }
    }

    fn scaled(&mut self, operator: Binary, varying: Wire, steady: Wire) -> Option<Wire> {
        self.floor(varying).and_then(|floor| self.apply(operator, floor, steady))
    }

    fn apply(&mut self, operator: Binary, x: Wire, y: Wire) -> Option<Wire> {
        let [x, y] = [x, y].map(|wire| Term { wire, span: self.span });
        self.lowerer.operate(operator, x, y, self.span, Overflow::Fails).ok()
    }

    /// The least of the floors of some wires, in the type of `like`.
    fn lowest_floor(&mut self, wires: &[Wire], like: Wire) -> Option<Wire> {
        let floors: Vec<_> = wires.iter().map(|&wire| self.floor(wire)).collect::<Option<_>>()?;
        let b = self.lowerer.build();
        let floors: Vec<_> =
            floors.into_iter().map(|floor| b.convert(floor, b.type_of(like))).collect::<Option<_>>()?;
        floors.into_iter().reduce(|x, y| b.branch(b.le(b.sort_key(x), b.sort_key(y)), x, y))
    }
}

/// The arguments of a call that its result is never below.
fn lower_bounds(rules: Rules, operands: &[Wire]) -> &[Wire] {
    match rules {
        _ if rules.contains(Rules::GREATEST) => operands,
        _ if rules.intersects(Rules::TAKES_BOUNDS | Rules::CLAMPS | Rules::RISES) => &operands[1..2],
        _ => &[],
    }
}
