//! P2: a closure for each step of a plan. Native code calls these too, for the steps that it has no lowering of.

use super::frame::{Code, Execution, Memory, with_stack_for};
use super::keys::Keys;
use super::planned::Planned;
use super::{Engine, Failure, RowWriter, Stream, Summary, write_each};
use crate::comprehension::{Element, Enumerator, Expression, Host};
use crate::diagnostics::{Result, Site};
use crate::encode::{Buffer, Encoder, HoleFormat, Notation};
use crate::ir::{Args, Formula, Operand, RowSink, Slot, Visitor, budget};
use crate::plan::{BlockId, BufferId, CallStep, EnumerateStep, Plan, ROWS, SPENT, SlotId, Step, WriteStep};
use crate::text::{Short, write_fixed, write_json_float, write_shown};
use crate::value::{Type, Value, View};

pub(super) type Closure = Box<dyn Fn(&mut Execution<'_>) -> Result<()> + Send + Sync>;

pub(super) struct Closures(Vec<Box<[Closure]>>);

pub(super) fn compile(plan: Plan) -> Planned<Closures> {
    let code = Closures(plan.blocks.iter().map(|steps| steps.iter().map(closure).collect()).collect());
    Planned::new(plan, code)
}

impl Code for Closures {
    #[inline]
    fn block(&self, block: BlockId, run: &mut Execution<'_>) -> Result<()> {
        self.0[block].iter().try_for_each(|step| step(run))
    }
}

/// A closure that cannot fail.
fn total(step: impl Fn(&mut Execution<'_>) + Send + Sync + 'static) -> Closure {
    Box::new(move |run| {
        step(run);
        Ok(())
    })
}

struct PrimClosure([SlotId; 3], SlotId);

impl Visitor for PrimClosure {
    type Output = Closure;

    fn visit<F: Formula>(self) -> Closure {
        let PrimClosure(operands, out) = self;
        total(move |run| {
            let operands = std::array::from_fn(|index| if index < F::ARITY { run.bits(operands[index]) } else { 0 });
            run.set_bits(out, F::apply(operands));
        })
    }
}

pub(super) fn closure(step: &Step) -> Closure {
    match *step {
        Step::Prim { prim, operands, out } => prim.visit(PrimClosure(operands, out)),
        Step::Lookup { ref table, index, out, .. } => {
            let table = table.clone();
            total(move |run| run.set(out, Slot::of(table[run.bits(index).min(table.len() as u64 - 1) as usize].view())))
        }
        Step::Move { from, to, .. } => total(move |run| run.set(to, run.slots[from as usize].get())),
        Step::Call(ref call) => call_closure((**call).clone()),
        Step::If { condition, then, otherwise } => {
            Box::new(move |run| run.block(if run.bits(condition) != 0 { then } else { otherwise }))
        }
        Step::Once { done, body } => Box::new(move |run| {
            if run.bits(done.slot) & done.mask == 0 {
                run.block(body)?;
                run.set_bits(done.slot, run.bits(done.slot) | done.mask);
            }
            Ok(())
        }),
        Step::Invalidate { ref keys, done } => {
            let keys = keys.clone();
            total(move |run| {
                let mut difference = 0;
                for &[key, last] in keys.iter() {
                    difference |= run.bits(key) ^ run.bits(last);
                    run.set_bits(last, run.bits(key));
                }
                if difference != 0 {
                    run.set_bits(done, 0);
                }
            })
        }
        Step::Increment(slot) => total(move |run| run.set_bits(slot, run.bits(slot) + 1)),
        Step::Spend { count, ref site } => {
            let site = site.clone();
            Box::new(move |run| run.spend(run.bits(count), &site))
        }
        Step::Count { count, index, buffer, body } => Box::new(move |run| {
            (0..run.bits(count)).try_for_each(|number| {
                run.set(index, Slot::scalar(number));
                run.block(body)?;
                buffer.map_or(Ok(()), |buffer| run.buffers[buffer].check_size())
            })
        }),
        Step::Enumerate(ref each) => {
            let each = (**each).clone();
            Box::new(move |run| run_each(&each, run))
        }
        Step::Render { buffer, body, out } => Box::new(move |run| {
            begin_render(run, buffer)?;
            run.block(body)?;
            end_render(run, buffer, out)
        }),
        Step::Row { heading, body } => Box::new(move |run| write_row(run, heading, |run| run.block(body))),
        Step::Write(buffer, ref write) => write_closure(buffer, write),
    }
}

/// A `Step::Row`.
#[inline]
pub(super) fn write_row(
    run: &mut Execution<'_>,
    heading: Option<u32>,
    body: impl FnOnce(&mut Execution<'_>) -> Result<()>,
) -> Result<()> {
    if run.sink.claim(&mut run.buffers[ROWS], heading)? {
        body(run)?;
        run.sink.end_row(&mut run.buffers[ROWS])?;
    }
    if heading.is_none() {
        run.set_bits(SPENT, 0);
    }
    Ok(())
}

pub(super) fn begin_render(run: &mut Execution<'_>, buffer: BufferId) -> Result<()> {
    run.buffers[buffer].clear();
    Ok(())
}

pub(super) fn end_render(run: &mut Execution<'_>, buffer: BufferId, out: SlotId) -> Result<()> {
    run.set(out, Slot::of(View::Str(&run.buffers[buffer].text)));
    run.buffers[buffer].check_size()
}

fn call_closure(CallStep { func, operands, out, scratch, site }: CallStep) -> Closure {
    Box::new(move |run| {
        // SAFETY: the plan has computed the operands. None borrows from this step's scratch, as the graph has no cycle.
        let args = unsafe { Args::new(run.slots, &operands) };
        let result = func.call(args, &mut run.scratches[scratch]).map_err(|failure| Site::blame(&site, failure))?;
        // Copied whole, a slot that was just stored in halves would stall the processor.
        run.set_bits(out, result.bits);
        if !func.result.is_scalar() {
            run.slot(out).update(|slot| Slot { len: result.len, ..slot });
        }
        Ok(())
    })
}

fn write_closure(buffer: BufferId, write: &WriteStep) -> Closure {
    match *write {
        WriteStep::Copy(ref text) if text.len() <= Short::MOST => {
            let text = Short::new(text);
            total(move |run| text.append_to(&mut run.buffers[buffer].text))
        }
        WriteStep::Pick { index, ref texts }
            if texts.len() <= 64 && texts.iter().all(|text| text.len() <= Short::MOST) =>
        {
            let texts: Vec<_> = texts.iter().map(|text| Short::new(text)).collect();
            total(move |run| texts[run.bits(index) as usize].append_to(&mut run.buffers[buffer].text))
        }
        WriteStep::Copy(ref text) => {
            let text = text.clone();
            total(move |run| run.buffers[buffer].text.push_str(&text))
        }
        WriteStep::Pick { index, ref texts } => {
            let texts = texts.clone();
            total(move |run| run.buffers[buffer].text.push_str(&texts[run.bits(index) as usize]))
        }
        WriteStep::Word { bits, len } => total(move |run| run.buffers[buffer].push_word(run.bits(bits), run.bits(len))),
        WriteStep::Excerpt { text, start, len, .. } => {
            total(move |run| run.buffers[buffer].push_excerpt(text, run.bits(start), run.bits(len)))
        }
        WriteStep::Fixup(ref fix) => {
            let fix = fix.clone();
            Box::new(move |run| run.buffers[buffer].apply(&fix))
        }
        WriteStep::Cell { column, value } if value.ty.is_scalar() => total(move |run| {
            let bits = value.present.is_none_or(|flag| run.bits(flag) != 0).then(|| run.bits(value.slot));
            run.buffers[buffer].cells[column].push_scalar(bits);
        }),
        WriteStep::Cell { column, value } => Box::new(move |run| {
            // SAFETY: the plan has computed the operand, which borrows from no cell.
            let value = unsafe { run.view(value) };
            run.buffers[buffer].push_cell(column, value)
        }),
        WriteStep::Hole(operand, ref encoder) => hole_closure(buffer, operand, **encoder),
    }
}

/// The commonest holes skip what the general encoder would find that they do not need.
fn hole_closure(buffer: BufferId, operand: Operand, encoder: Encoder) -> Closure {
    let general = move |run: &mut Execution<'_>| {
        // SAFETY: the plan has computed the operand, and a text is never a hole of itself.
        encoder.write(unsafe { run.view(operand) }, &mut run.buffers[buffer])
    };
    let HoleFormat { width, places, .. } = encoder.format;
    let is_bare = operand.present.is_none() && encoder.quotes[0].is_empty() && !encoder.guards_dash;
    match (operand.ty, places) {
        (Type::U64, None) if is_bare && encoder.format.pads_with_digits() => total(move |run| {
            let n = run.bits(operand.slot);
            encoder.format.write_digits(&mut run.buffers[buffer].text, n);
        }),
        (Type::F64, _) if is_bare && width == 0 && matches!(encoder.notation, Notation::Shown | Notation::Content) => {
            Box::new(move |run| {
                let (x, text) = (f64::from_bits(run.bits(operand.slot)), &mut run.buffers[buffer].text);
                match places {
                    _ if !x.is_finite() => return general(run),
                    Some(places) => write_fixed(text, x, places),
                    None => write_shown(text, x),
                }
                Ok(())
            })
        }
        (Type::Str, _) if width == 0 && operand.present.is_none() && encoder.refuses_nul.is_none() => {
            let (escape, quotes) = encoder.for_text();
            let [open, close] = quotes.map(Short::new);
            Box::new(move |run| {
                // SAFETY: as above.
                let View::Str(text) = (unsafe { run.view(Operand { ty: Type::Str, present: None, ..operand }) }) else {
                    return Ok(());
                };
                let buffer = &mut run.buffers[buffer];
                open.append_to(&mut buffer.text);
                escape.write(&mut buffer.text, text);
                close.append_to(&mut buffer.text);
                buffer.check_size()
            })
        }
        (Type::F64, None) if is_bare && encoder.notation == Notation::Json => total(move |run| {
            let x = f64::from_bits(run.bits(operand.slot));
            write_json_float(&mut run.buffers[buffer].text, x);
        }),
        _ => Box::new(general),
    }
}

fn run_each(each: &EnumerateStep, run: &mut Execution<'_>) -> Result<()> {
    let mut host = PlanHost { each, run, held: smallvec::smallvec![Value::NONE; each.elements.len()] };
    let (mut tuples, mut number) = (Enumerator::open(&each.space, &mut host)?, 0);
    if !each.writes_rows {
        budget::spend(host.run.bits(SPENT), tuples.least_len(), &each.site)?;
    }
    while tuples.advance(&mut host)? {
        host.run.spend(1, &each.site)?;
        host.run.set(each.index, Slot::scalar(number));
        host.run.block(each.prologue)?;
        crate::ir::deeper(|| host.run.block(each.body))?;
        each.buffer.map_or(Ok(()), |buffer| host.run.buffers[buffer].check_size())?;
        number += 1;
    }
    Ok(())
}

struct PlanHost<'a, 'r> {
    each: &'a EnumerateStep,
    run: &'a mut Execution<'r>,
    /// The values of the elements, which their slots borrow from.
    held: smallvec::SmallVec<[Value; 4]>,
}

impl Host for PlanHost<'_, '_> {
    fn evaluate(&mut self, expression: Expression) -> Result<Value> {
        let (block, result) = self.each.expressions[expression.0];
        self.run.spend(1, &self.each.site)?;
        self.run.block(self.each.prologue)?;
        self.run.block(block)?;
        // SAFETY: the block has just computed its result.
        Ok(unsafe { self.run.view(result) }.to_value())
    }

    fn bind(&mut self, element: Element, value: Value) {
        self.held[element.0] = value;
        self.run.set(self.each.elements[element.0], Slot::of(self.held[element.0].view()));
    }
}

struct Streaming<'a> {
    program: &'a Planned<Closures>,
    frame: Memory,
}

impl Stream for Planned<Closures> {
    fn writer(&self) -> Box<dyn RowWriter + '_> {
        Box::new(Streaming { program: self, frame: Memory::new(&self.plan) })
    }

    fn summary(&self) -> Summary {
        Summary {
            engine: Engine::Closures,
            closure_steps: self.plan.blocks.iter().map(Vec::len).sum(),
            ..Summary::default()
        }
    }
}

impl RowWriter for Streaming<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.frame.buffers[ROWS]
    }

    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        let Planned { plan, code, .. } = self.program;
        let block = plan.entries[0].block;
        with_stack_for(plan, || {
            write_each(&mut self.frame, keys.rows(), sink, |frame, row, sink| {
                for (key, input) in plan.inputs.iter().enumerate() {
                    frame.slots[input.slot as usize].set(Slot::scalar(keys.get(key, row)));
                }
                code.block(block, &mut frame.run(code, sink)).map(|()| &mut frame.buffers[ROWS])
            })
        })
    }
}
