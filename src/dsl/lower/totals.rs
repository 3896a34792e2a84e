//! Totals over the children of a row, or over a root table. Each walks the family once.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::frame::FrameId;
use super::nested::Step;
use super::origin::Marks;
use super::table::Row;
use crate::diagnostics::{Result, Span, bail};
use crate::dsl::syntax::ast::Binary;
use crate::ir::{Carried, Op, Wire};
use crate::value::Type;

#[derive(Clone, Copy)]
pub(super) enum Total {
    Sum,
    /// With the comparison that a better value passes.
    Extreme(Binary),
    Last,
}

pub(super) const TOTALS: [(&str, Total); 4] = [
    ("sum_of", Total::Sum),
    ("min_of", Total::Extreme(Binary::Lt)),
    ("max_of", Total::Extreme(Binary::Gt)),
    ("last_of", Total::Last),
];

impl Lowerer<'_> {
    pub(super) fn total(
        &mut self,
        total: Total,
        subject: &str,
        rows: Row,
        column: &[Step<'_>],
        span: Span,
    ) -> Result<Wire> {
        match total {
            Total::Sum => self.over_family(rows, span, |this| {
                this.sum_over(rows, subject, span, |this, frame| this.summand(frame, column, span))
            }),
            Total::Extreme(better) => {
                self.over_family(rows, span, |this| this.extreme_of(rows, subject, column, better, span))
            }
            // A row of a root that is looked up cannot build on those before it.
            Total::Last if rows.parent.is_none() && self.builds_on_earlier_rows(rows, column, span)? => {
                self.over_family(rows, span, |this| this.walk_to_last(rows, subject, column, span))
            }
            Total::Last => {
                let count = self.row_count(rows)?;
                let last = self.row_within(rows, count, count)?;
                let value = self.column(last, column[0].0)?;
                let value = self.follow_parts(value, column)?;
                let b = self.build();
                Ok(b.branch(count, value, b.none(b.type_of(value))))
            }
        }
    }

    /// Whether a column needs anything of the rows before its own.
    fn builds_on_earlier_rows(&mut self, rows: Row, column: &[Step<'_>], span: Span) -> Result<bool> {
        let (_, carries) = self.outside_trial(|this| {
            this.walk_rows(rows, "`last_of`", span, |this, frame| {
                this.column(frame, column[0].0).map(|_| (Vec::new(), this.carries(frame)))
            })
        })?;
        Ok(carries)
    }

    fn walk_to_last(&mut self, rows: Row, subject: &str, column: &[Step<'_>], span: Span) -> Result<Wire> {
        let mut own = None;
        let results = self.fold_rows(rows, subject, span, |this, frame| {
            let value = *own.insert(this.value_in(frame, column)?);
            let b = this.build();
            let carry = |next| {
                let ty = b.type_of(next);
                Carried { previous: b.push(Op::Element, &[], ty), first: b.zero(ty), next }
            };
            Ok([b.or_zero(value), b.present(value)].map(carry).into())
        })?;
        let b = self.build();
        let last = b.branch(results[1], results[0], b.none(b.type_of(results[0])));
        own.inspect(|&own| self.copy_origin(own, last));
        Ok(last)
    }

    fn summand(&mut self, frame: FrameId, column: &[Step<'_>], span: Span) -> Result<Wire> {
        let term = self.column(frame, column[0].0)?;
        let term = self.check_not_child_key(term, span).and_then(|term| self.follow_parts(term, column))?;
        let term = self.build().counted(term);
        let ty = self.type_of(term);
        if !ty.is_scalar() || ty.is_time() {
            bail!(span => "`sum_of` adds numbers, but `{}` is of type {}", self.text(column[0].0), self.column_type(term));
        }
        Ok(term)
    }

    /// The sum of a number over some rows. None counts as 0.
    pub(super) fn sum_over(
        &mut self,
        rows: Row,
        subject: &str,
        span: Span,
        term: impl FnOnce(&mut Self, FrameId) -> Result<Wire>,
    ) -> Result<Wire> {
        let sums = self.fold_rows(rows, subject, span, |this, frame| {
            let term = term(this, frame)?;
            this.blame(subject, span);
            let b = this.build();
            let ty = b.type_of(term);
            let (zero, so_far) = (b.zero(ty), b.push(Op::Element, &[], ty));
            let next = b.checked_sum(so_far, b.or_zero(term));
            Ok(vec![Carried { previous: so_far, first: zero, next }])
        });
        Ok(sums?[0])
    }

    fn extreme_of(
        &mut self,
        rows: Row,
        subject: &str,
        column: &[Step<'_>],
        better: Binary,
        span: Span,
    ) -> Result<Wire> {
        let (mut marks, mut declared) = (Marks::empty(), None);
        let results = self.fold_rows(rows, subject, span, |this, frame| {
            let new = this.column(frame, column[0].0)?;
            let new = this.follow_parts(new, column)?;
            let ty = this.type_of(new);
            if !ty.is_scalar() && ty != Type::Str {
                bail!(span => "`{}` is of type {}, which has no order", this.text(column[0].0), this.column_type(new));
            }
            (marks, declared) = (this.marks(new), this.declared_type(new));
            let [best, is_found] = [ty, Type::Bool].map(|ty| this.build().push(Op::Element, &[], ty));
            let [candidate, so_far] = [new, best].map(|wire| Term { wire, span });
            let is_better = this.operate(better, candidate, so_far, span, Overflow::Fails)?;
            // Anything is better than NaN.
            let is_real = this.operate(Binary::Eq, so_far, so_far, span, Overflow::Fails)?;
            let b = this.build();
            let is_there = b.present(new);
            let is_taken = b.branch(b.and(is_found, is_real), is_better, is_there);
            Ok(vec![
                Carried { previous: best, first: b.zero(ty), next: b.branch(is_taken, b.or_zero(new), best) },
                Carried { previous: is_found, first: b.constant(false), next: b.or(is_found, is_there) },
            ])
        })?;
        let b = self.build();
        let value = b.branch(results[1], results[0], b.none(b.type_of(results[0])));
        self.set_type(value, declared);
        Ok(self.mark(value, marks))
    }
}
