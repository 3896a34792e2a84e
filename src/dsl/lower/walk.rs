//! Walks: loops over the rows of one family, which carry what a row needs of the row before it.
//!
//! A run walks each table, and a total walks the family that it goes over. A row that is looked up stands in no walk, so
//! it gets one of its own, which replays the rows before it.

use super::Lowerer;
use super::carried::{Shape, Words};
use super::frame::FrameId;
use super::table::Row;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::Symbol;
use crate::ir::{Carried, Domain, Effects, Loop, Wire};
use crate::value::Type;
use foldhash::HashMap;

/// Something that a row hands to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum State {
    Column(Symbol),
    /// How many rows of this table descend from the rows so far.
    RowsOf(usize),
}

#[derive(Default)]
pub(super) struct Walks {
    /// For the frame of each walk that is being lowered, what it carries so far.
    open: HashMap<FrameId, Vec<State>>,
    /// What a row was handed.
    handed: HashMap<(FrameId, State), Words>,
    /// What is being replayed, by its table.
    replaying: Vec<(usize, State)>,
    /// The projections that are being lowered: the index of each, and what it carries for the look-ups in it.
    projections: Vec<(Wire, Vec<Carried>)>,
    /// For each row whose replay can go on from that of the last repetition of a projection, the size of its family.
    resumable: HashMap<FrameId, Wire>,
}

impl Lowerer<'_> {
    /// Opens the frame of the row that has this number, in a walk whose scope is that of the number.
    pub(super) fn open_walk(&mut self, rows: Row, number: Wire) -> Result<FrameId> {
        let frame = self.open_row(rows, number)?;
        self.walks.open.insert(frame, Vec::new());
        Ok(frame)
    }

    /// Lowers all that a walk has to carry.
    pub(super) fn close_walk(&mut self, frame: FrameId, span: Span) -> Result<Vec<Carried>> {
        let outer = std::mem::replace(&mut self.graph.scope, self.frames[frame].scope);
        let (mut carried, mut done) = (Vec::new(), 0);
        // Each may need further ones.
        while let Some(&state) = self.walks.open[&frame].get(done) {
            let previous = self.walks.handed[&(frame, state)].clone();
            let next = match state {
                State::Column(column) => self.handed_on(frame, column)?,
                State::RowsOf(table) => Words::from_elem(self.rows_so_far(frame, table, span)?, 1),
            };
            let b = self.build();
            let carry = |(previous, next)| Carried { previous, first: b.zero(b.type_of(previous)), next };
            carried.extend(previous.into_iter().zip(next).map(carry));
            done += 1;
        }
        self.graph.scope = outer;
        Ok(carried)
    }

    /// What tells that a row is the last of its family, if its table has an `until`.
    pub(super) fn until(&mut self, frame: FrameId) -> Result<Option<Wire>> {
        let Some(name) = self.tables.written[self.row_at(frame).table].until else { return Ok(None) };
        let holds = self.own_column(frame, name.symbol)?;
        if self.graph[holds].effects.intersects(Effects::IMPURE) {
            bail!(name.span => "the condition of `until` is computed more than once, so it must be a pure function of its row");
        }
        let holds = self.as_condition(holds, name.span)?;
        Ok(Some(self.build().branch(holds, 1, 0)))
    }

    /// Walks a whole family, and gives the last of each value that `body` has it carry.
    pub(super) fn fold_rows(
        &mut self,
        rows: Row,
        subject: &str,
        span: Span,
        body: impl FnOnce(&mut Self, FrameId) -> Result<Vec<Carried>>,
    ) -> Result<Vec<Wire>> {
        let (head, ()) = self.walk_rows(rows, subject, span, |this, frame| Ok((body(this, frame)?, ())))?;
        Ok(self.build().fold(head))
    }

    /// The loop over a whole family. `body` gives what it is to carry first, and whatever else it makes of a row.
    pub(super) fn walk_rows<T>(
        &mut self,
        rows: Row,
        subject: &str,
        span: Span,
        body: impl FnOnce(&mut Self, FrameId) -> Result<(Vec<Carried>, T)>,
    ) -> Result<(Loop, T)> {
        let count = self.most_rows(rows)?;
        self.blame(subject, span);
        let index = self.graph.enter_loop();
        let frame = self.open_walk(rows, index)?;
        let (mut carried, made) = body(self, frame)?;
        let until = self.until(frame)?;
        carried.extend(self.close_walk(frame, span)?);
        self.graph.leave_loop();
        Ok((Loop { index, domain: Domain::Count(count), carried, until }, made))
    }

    /// What a row was handed by the one before it. In the first row of a family it means nothing.
    pub(super) fn handed(&mut self, frame: FrameId, state: State, shape: &Shape, span: Span) -> Result<Words> {
        if !self.walks.handed.contains_key(&(frame, state)) {
            let index = match self.walks.open.get_mut(&frame) {
                // A trial needs only the types.
                _ if self.trial.is_some() => self.graph.add_rows(self.frames[frame].scope),
                Some(states) => {
                    states.push(state);
                    self.tables.numbers[&frame]
                }
                None => return self.replay(frame, state, shape, span),
            };
            let elements = shape.word_types().map(|ty| self.graph.add_element(index, ty)).collect();
            self.walks.handed.insert((frame, state), elements);
        }
        Ok(self.walks.handed[&(frame, state)].clone())
    }

    /// Whether anything was asked of the rows before that of a walk.
    pub(super) fn carries(&self, frame: FrameId) -> bool {
        !self.walks.open[&frame].is_empty()
    }

    fn replay(&mut self, frame: FrameId, state: State, shape: &Shape, span: Span) -> Result<Words> {
        let rows = self.row_at(frame);
        let name = self.table_name(rows.table);
        if rows.parent.is_none() {
            let message = format!("a row of `{name}` that is looked up cannot build on the rows before it");
            let mut error = Diagnostic::new(message).at(span);
            if let Some(&(reader, number)) = self.lowering.iter().rfind(|&&(reader, _)| reader != frame) {
                error = error.note("it is looked up here", self.frames[reader].items[number].statement.span());
            }
            return Err(error.help(format!(
                "each look-up would compute all of `{name}` up to that row; read the value from a child of `{name}`, or put the rows under a parent"
            )));
        }
        if self.walks.replaying.contains(&(rows.table, state)) {
            let error = Diagnostic::new(format!("this depends on itself, through a look-up in `{name}`"));
            return Err(error.at(span).help("read the earlier rows only with `prev`"));
        }
        // The columns that are being lowered for this row may be needed for the earlier ones too.
        let others = self.tables.cache.lowering.iter().copied().filter(|&(table, _)| table != rows.table).collect();
        let lowering = std::mem::replace(&mut self.tables.cache.lowering, others);
        let scope = std::mem::replace(&mut self.graph.scope, self.frames[frame].scope);
        self.walks.replaying.push((rows.table, state));
        let replayed = self.replay_in_scope(frame, state, shape, span);
        self.walks.replaying.pop();
        (self.tables.cache.lowering, self.graph.scope) = (lowering, scope);
        replayed.map(|()| self.walks.handed[&(frame, state)].clone())
    }

    fn replay_in_scope(&mut self, frame: FrameId, state: State, shape: &Shape, span: Span) -> Result<()> {
        let (rows, mut end) = (self.row_at(frame), self.tables.numbers[&frame]);
        let scope = self.graph.scope;
        let projection = self.walks.projections.iter().position(|&(index, _)| self.graph[index].scope == scope);
        let resumed = projection.zip(self.walks.resumable.get(&frame).copied());
        let mut start = self.build().constant(0u64);
        let mut reached = None;
        if let Some((projection, count)) = resumed {
            let last = self.graph.add_element(self.walks.projections[projection].0, Type::U64);
            let b = self.build();
            end = b.min(end, count);
            reached = Some(Carried { previous: last, first: start, next: end });
            start = b.select(b.le(last, end), last, 0);
        }
        self.blame(format!("the look-up in `{}`", self.table_name(rows.table)), span);
        let index = self.graph.enter_loop();
        let number = self.build().add(index, start);
        let walk = self.open_walk(rows, number)?;
        self.handed(walk, state, shape, span)?;
        let mut carried = self.close_walk(walk, span)?;
        self.graph.leave_loop();

        // A projection keeps what the last replay came to, and the next starts from that.
        let mut kept = Vec::new();
        if let Some((projection, _)) = resumed {
            for Carried { first, .. } in &mut carried {
                let previous = self.graph.add_element(self.walks.projections[projection].0, self.type_of(*first));
                kept.push((previous, std::mem::replace(first, previous)));
            }
        }
        let b = self.build();
        let finals = b.fold(Loop { carried, ..Loop::new(index, Domain::Count(b.sub(end, start))) });
        if let Some((projection, _)) = resumed {
            let kept =
                kept.into_iter().zip(&finals).map(|((previous, first), &next)| Carried { previous, first, next });
            self.walks.projections[projection].1.extend(kept.chain(reached));
        }
        let mut finals = finals.into_iter();
        for state in self.walks.open[&walk].clone() {
            let words = finals.by_ref().take(self.walks.handed[&(walk, state)].len()).collect();
            self.walks.handed.entry((frame, state)).or_insert(words);
        }
        Ok(())
    }

    /// Notes a looked-up row whose family stays the same while its number changes. A projection then replays it in every
    /// repetition, read or not, so the number must not be able to fail.
    pub(super) fn note_resumable(&mut self, frame: FrameId, number: Wire, count: Wire) {
        let parent = self.row_at(frame).parent;
        let is_steady = parent.is_some_and(|parent| self.frames[parent].scope != self.frames[frame].scope);
        if is_steady && self.graph[number].is_total() {
            self.walks.resumable.insert(frame, count);
        }
    }

    /// Lowers the body of a projection, and has its loop carry what lets the look-ups in it walk each family once.
    pub(super) fn in_projection<T>(&mut self, head: &mut Loop, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.walks.projections.push((head.index, Vec::new()));
        let body = lower(self);
        head.carried = self.walks.projections.pop().expect("it was pushed above").1;
        body
    }
}
