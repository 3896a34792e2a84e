//! P2: a closure for each step of a plan. Native code calls these too, for the steps that it has no lowering of.

use super::frame::{Code, Frame, Run, with_stack_for};
use super::keys::Keys;
use super::planned::Planned;
use super::{Engine, Failure, Stream, Summary, Worker, write_each};
use crate::comprehension::{Element, Enumerator, Expression, Host};
use crate::diagnostics::{Result, Site};
use crate::encode::{Encoder, Format, Notation, Page};
use crate::ir::{Args, Formula, Operand, Outlet, Slot, Visitor, budget};
use crate::plan::{BlockId, Call, Each, PageId, Plan, ROWS, SPENT, SlotId, Step, Write};
use crate::text::{Short, write_fixed, write_json_float, write_shown};
use crate::value::{Type, Value, View};

pub(super) type Closure = Box<dyn Fn(&mut Run<'_>) -> Result<()> + Send + Sync>;

pub(super) struct Closures(Vec<Box<[Closure]>>);

pub(super) fn compile(plan: Plan) -> Planned<Closures> {
    let code = Closures(plan.blocks.iter().map(|steps| steps.iter().map(closure).collect()).collect());
    Planned::new(plan, code)
}

impl Code for Closures {
    #[inline]
    fn block(&self, block: BlockId, run: &mut Run<'_>) -> Result<()> {
        self.0[block].iter().try_for_each(|step| step(run))
    }
}

/// A closure that cannot fail.
fn total(step: impl Fn(&mut Run<'_>) + Send + Sync + 'static) -> Closure {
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
        Step::Watch { ref keys, done } => {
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
        Step::Tally(slot) => total(move |run| run.set_bits(slot, run.bits(slot) + 1)),
        Step::Spend { count, ref site } => {
            let site = site.clone();
            Box::new(move |run| run.spend(run.bits(count), &site))
        }
        Step::Count { count, index, page, body } => Box::new(move |run| {
            (0..run.bits(count)).try_for_each(|number| {
                run.set(index, Slot::scalar(number));
                run.block(body)?;
                page.map_or(Ok(()), |page| run.pages[page].check_size())
            })
        }),
        Step::Each(ref each) => {
            let each = (**each).clone();
            Box::new(move |run| run_each(&each, run))
        }
        Step::Render { page, body, out } => Box::new(move |run| {
            begin_render(run, page)?;
            run.block(body)?;
            end_render(run, page, out)
        }),
        Step::Row { heading, body } => Box::new(move |run| write_row(run, heading, |run| run.block(body))),
        Step::Write(page, ref write) => write_closure(page, write),
    }
}

/// A `Step::Row`.
#[inline]
pub(super) fn write_row(
    run: &mut Run<'_>,
    heading: Option<u32>,
    body: impl FnOnce(&mut Run<'_>) -> Result<()>,
) -> Result<()> {
    if run.outlet.claim(&mut run.pages[ROWS], heading)? {
        body(run)?;
        run.outlet.end_row(&mut run.pages[ROWS])?;
    }
    if heading.is_none() {
        run.set_bits(SPENT, 0);
    }
    Ok(())
}

pub(super) fn begin_render(run: &mut Run<'_>, page: PageId) -> Result<()> {
    run.pages[page].clear();
    Ok(())
}

pub(super) fn end_render(run: &mut Run<'_>, page: PageId, out: SlotId) -> Result<()> {
    run.set(out, Slot::of(View::Str(&run.pages[page].text)));
    run.pages[page].check_size()
}

fn call_closure(Call { func, operands, out, scratch, site }: Call) -> Closure {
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

fn write_closure(page: PageId, write: &Write) -> Closure {
    match *write {
        Write::Copy(ref text) if text.len() <= Short::MOST => {
            let text = Short::new(text);
            total(move |run| text.append_to(&mut run.pages[page].text))
        }
        Write::Pick { index, ref texts } if texts.len() <= 64 && texts.iter().all(|text| text.len() <= Short::MOST) => {
            let texts: Vec<_> = texts.iter().map(|text| Short::new(text)).collect();
            total(move |run| texts[run.bits(index) as usize].append_to(&mut run.pages[page].text))
        }
        Write::Copy(ref text) => {
            let text = text.clone();
            total(move |run| run.pages[page].text.push_str(&text))
        }
        Write::Pick { index, ref texts } => {
            let texts = texts.clone();
            total(move |run| run.pages[page].text.push_str(&texts[run.bits(index) as usize]))
        }
        Write::Word { bits, len } => total(move |run| run.pages[page].push_word(run.bits(bits), run.bits(len))),
        Write::Excerpt { text, start, len, .. } => {
            total(move |run| run.pages[page].push_excerpt(text, run.bits(start), run.bits(len)))
        }
        Write::Fix(ref fix) => {
            let fix = fix.clone();
            Box::new(move |run| run.pages[page].apply(&fix))
        }
        Write::Cell { column, value } if value.ty.is_scalar() => total(move |run| {
            let bits = value.present.is_none_or(|flag| run.bits(flag) != 0).then(|| run.bits(value.slot));
            run.pages[page].cells[column].push_scalar(bits);
        }),
        Write::Cell { column, value } => Box::new(move |run| {
            // SAFETY: the plan has computed the operand, which borrows from no cell.
            let value = unsafe { run.view(value) };
            run.pages[page].push_cell(column, value)
        }),
        Write::Hole(operand, ref encoder) => hole_closure(page, operand, **encoder),
    }
}

/// The commonest holes skip what the general encoder would find that they do not need.
fn hole_closure(page: PageId, operand: Operand, encoder: Encoder) -> Closure {
    let general = move |run: &mut Run<'_>| {
        // SAFETY: the plan has computed the operand, and a text is never a hole of itself.
        encoder.write(unsafe { run.view(operand) }, &mut run.pages[page])
    };
    let Format { width, places, .. } = encoder.format;
    let is_bare = operand.present.is_none() && encoder.quotes[0].is_empty() && !encoder.guards_dash;
    match (operand.ty, places) {
        (Type::U64, None) if is_bare && encoder.format.pads_with_digits() => total(move |run| {
            let n = run.bits(operand.slot);
            encoder.format.write_digits(&mut run.pages[page].text, n);
        }),
        (Type::F64, _) if is_bare && width == 0 && matches!(encoder.notation, Notation::Shown | Notation::Content) => {
            Box::new(move |run| {
                let (x, text) = (f64::from_bits(run.bits(operand.slot)), &mut run.pages[page].text);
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
                let page = &mut run.pages[page];
                open.append_to(&mut page.text);
                escape.write(&mut page.text, text);
                close.append_to(&mut page.text);
                page.check_size()
            })
        }
        (Type::F64, None) if is_bare && encoder.notation == Notation::Json => total(move |run| {
            let x = f64::from_bits(run.bits(operand.slot));
            write_json_float(&mut run.pages[page].text, x);
        }),
        _ => Box::new(general),
    }
}

fn run_each(each: &Each, run: &mut Run<'_>) -> Result<()> {
    let mut host = Callbacks { each, run, held: smallvec::smallvec![Value::NONE; each.elements.len()] };
    let (mut tuples, mut number) = (Enumerator::open(&each.space, &mut host)?, 0);
    if !each.writes_rows {
        budget::spend(host.run.bits(SPENT), tuples.least_len(), &each.site)?;
    }
    while tuples.advance(&mut host)? {
        host.run.spend(1, &each.site)?;
        host.run.set(each.index, Slot::scalar(number));
        host.run.block(each.prologue)?;
        crate::ir::deeper(|| host.run.block(each.body))?;
        host.run.pages[each.page].check_size()?;
        number += 1;
    }
    Ok(())
}

struct Callbacks<'a, 'r> {
    each: &'a Each,
    run: &'a mut Run<'r>,
    /// The values of the elements, which their slots borrow from.
    held: smallvec::SmallVec<[Value; 4]>,
}

impl Host for Callbacks<'_, '_> {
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
    frame: Frame,
}

impl Stream for Planned<Closures> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Streaming { program: self, frame: Frame::new(&self.plan) })
    }

    fn summary(&self) -> Summary {
        Summary {
            engine: Engine::Closures,
            closure_steps: self.plan.blocks.iter().map(Vec::len).sum(),
            ..Summary::default()
        }
    }
}

impl Worker for Streaming<'_> {
    fn page(&mut self) -> &mut Page {
        &mut self.frame.pages[ROWS]
    }

    fn write(&mut self, keys: Keys<'_>, outlet: &mut dyn Outlet) -> Result<(), Failure> {
        let Planned { plan, code, .. } = self.program;
        let block = plan.entries[0].block;
        with_stack_for(plan, || {
            write_each(&mut self.frame, keys.rows(), outlet, |frame, row, outlet| {
                for (key, input) in plan.inputs.iter().enumerate() {
                    frame.slots[input.slot as usize].set(Slot::scalar(keys.get(key, row)));
                }
                code.block(block, &mut frame.run(code, outlet)).map(|()| &mut frame.pages[ROWS])
            })
        })
    }
}
