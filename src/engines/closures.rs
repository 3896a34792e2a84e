//! The closure engine: a closure for each step of a plan. Native code calls them for steps without a lowering.

use super::keys::Keys;
use super::memory::{Code, Execution, Memory, with_stack_for};
use super::planned::Planned;
use super::traits::{Engine, Failure, RowWriter, Stream, Summary, write_each};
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
    fn block(&self, block: BlockId, exec: &mut Execution<'_>) -> Result<()> {
        self.0[block].iter().try_for_each(|step| step(exec))
    }
}

/// A closure that cannot fail.
pub(super) fn total(step: impl Fn(&mut Execution<'_>) + Send + Sync + 'static) -> Closure {
    Box::new(move |exec| {
        step(exec);
        Ok(())
    })
}

struct PrimClosure([SlotId; 3], SlotId);

impl Visitor for PrimClosure {
    type Output = Closure;

    fn visit<F: Formula>(self) -> Closure {
        let PrimClosure(operands, out) = self;
        total(move |exec| {
            let operands = std::array::from_fn(|index| if index < F::ARITY { exec.bits(operands[index]) } else { 0 });
            exec.set_bits(out, F::apply(operands));
        })
    }
}

pub(super) fn closure(step: &Step) -> Closure {
    match *step {
        Step::Prim { prim, operands, out } => prim.visit(PrimClosure(operands, out)),
        Step::Lookup { ref table, index, out, .. } => {
            let table = table.clone();
            total(move |exec| {
                exec.set(out, Slot::of(table[exec.bits(index).min(table.len() as u64 - 1) as usize].view()))
            })
        }
        Step::Move { from, to, .. } => total(move |exec| exec.set(to, exec.slots[from as usize].get())),
        Step::Call(ref call) => call_closure((**call).clone()),
        Step::If { condition, then, otherwise } => {
            Box::new(move |exec| exec.block(if exec.bits(condition) != 0 { then } else { otherwise }))
        }
        Step::Once { done, body } => Box::new(move |exec| {
            if exec.bits(done.slot) & done.mask == 0 {
                exec.block(body)?;
                exec.set_bits(done.slot, exec.bits(done.slot) | done.mask);
            }
            Ok(())
        }),
        Step::Invalidate { ref keys, done } => {
            let keys = keys.clone();
            total(move |exec| {
                let mut difference = 0;
                for &[key, last] in keys.iter() {
                    difference |= exec.bits(key) ^ exec.bits(last);
                    exec.set_bits(last, exec.bits(key));
                }
                if difference != 0 {
                    exec.set_bits(done, 0);
                }
            })
        }
        Step::Increment(slot) => total(move |exec| exec.set_bits(slot, exec.bits(slot) + 1)),
        Step::Spend { count, ref site } => {
            let site = site.clone();
            Box::new(move |exec| exec.spend(exec.bits(count), &site))
        }
        Step::Count { count, index, until, buffer, body } => Box::new(move |exec| {
            for number in 0..exec.bits(count) {
                exec.set(index, Slot::scalar(number));
                exec.block(body)?;
                buffer.map_or(Ok(()), |buffer| exec.buffers[buffer].check_size())?;
                if until.is_some_and(|until| exec.bits(until) != 0) {
                    break;
                }
            }
            Ok(())
        }),
        Step::Enumerate(ref each) => {
            let each = (**each).clone();
            Box::new(move |exec| enumerate(&each, exec))
        }
        Step::Render { buffer, body, out } => Box::new(move |exec| {
            exec.buffers[buffer].clear();
            exec.block(body)?;
            end_render(exec, buffer, out)
        }),
        Step::Row { heading, body } => Box::new(move |exec| write_row(exec, heading, |exec| exec.block(body))),
        Step::Write(buffer, ref write) => write_closure(buffer, write),
    }
}

/// A `Step::Row`.
#[inline]
pub(super) fn write_row(
    exec: &mut Execution<'_>,
    heading: Option<u32>,
    body: impl FnOnce(&mut Execution<'_>) -> Result<()>,
) -> Result<()> {
    if exec.sink.begin_row(&mut exec.buffers[ROWS], heading)? {
        body(exec)?;
        exec.sink.end_row(&mut exec.buffers[ROWS])?;
    }
    if heading.is_none() {
        exec.set_bits(SPENT, 0);
    }
    Ok(())
}

pub(super) fn end_render(exec: &mut Execution<'_>, buffer: BufferId, out: SlotId) -> Result<()> {
    exec.set(out, Slot::of(View::Str(&exec.buffers[buffer].text)));
    exec.buffers[buffer].check_size()
}

fn call_closure(CallStep { func, operands, out, scratch, site }: CallStep) -> Closure {
    Box::new(move |exec| {
        // SAFETY: the plan has computed the operands. None borrows from this step's scratch, as the graph has no cycle.
        let args = unsafe { Args::new(exec.slots, &operands) };
        let result = func.call(args, &mut exec.scratches[scratch]).map_err(|failure| Site::blame(&site, failure))?;
        // Copied whole, a slot that was just stored in halves would stall the processor.
        exec.set_bits(out, result.bits);
        if !func.result.is_scalar() {
            exec.slot(out).update(|slot| Slot { len: result.len, ..slot });
        }
        Ok(())
    })
}

fn write_closure(buffer: BufferId, write: &WriteStep) -> Closure {
    match *write {
        WriteStep::Copy(ref text) if text.len() <= Short::MOST => {
            let text = Short::new(text);
            total(move |exec| text.append_to(&mut exec.buffers[buffer].text))
        }
        WriteStep::Pick { index, ref texts }
            if texts.len() <= 64 && texts.iter().all(|text| text.len() <= Short::MOST) =>
        {
            let texts: Vec<_> = texts.iter().map(|text| Short::new(text)).collect();
            total(move |exec| texts[exec.bits(index) as usize].append_to(&mut exec.buffers[buffer].text))
        }
        WriteStep::Copy(ref text) => {
            let text = text.clone();
            total(move |exec| exec.buffers[buffer].text.push_str(&text))
        }
        WriteStep::Pick { index, ref texts } => {
            let texts = texts.clone();
            total(move |exec| exec.buffers[buffer].text.push_str(&texts[exec.bits(index) as usize]))
        }
        WriteStep::Word { bits, len } => {
            total(move |exec| exec.buffers[buffer].push_word(exec.bits(bits), exec.bits(len)))
        }
        WriteStep::Excerpt { ref text, start, len, .. } => {
            let text = text.clone();
            total(move |exec| exec.buffers[buffer].push_excerpt(&text, exec.bits(start), exec.bits(len)))
        }
        WriteStep::Fixup(ref fixup) => {
            let fixup = fixup.clone();
            Box::new(move |exec| exec.buffers[buffer].apply(&fixup))
        }
        WriteStep::Cell { column, value } if value.ty.is_scalar() => total(move |exec| {
            let bits = value.present.is_none_or(|flag| exec.bits(flag) != 0).then(|| exec.bits(value.slot));
            exec.buffers[buffer].cells[column].push_scalar(bits);
        }),
        WriteStep::Cell { column, value } => Box::new(move |exec| {
            // SAFETY: the plan has computed the operand, which borrows from no cell.
            let value = unsafe { exec.view(value) };
            exec.buffers[buffer].push_cell(column, value)
        }),
        WriteStep::Hole(operand, ref encoder) => hole_closure(buffer, operand, **encoder),
    }
}

/// The commonest kinds of hole have fast paths around the general encoder.
fn hole_closure(buffer: BufferId, operand: Operand, encoder: Encoder) -> Closure {
    let general = move |exec: &mut Execution<'_>| {
        // SAFETY: the plan has computed the operand, and a text is never a hole of itself.
        encoder.write(unsafe { exec.view(operand) }, &mut exec.buffers[buffer])
    };
    let HoleFormat { width, places, .. } = encoder.format;
    let is_bare = operand.present.is_none() && encoder.quotes[0].is_empty() && !encoder.guards_dash;
    match (operand.ty, places) {
        (Type::U64, None) if is_bare && encoder.format.pads_with_digits() => total(move |exec| {
            let n = exec.bits(operand.slot);
            encoder.format.write_digits(&mut exec.buffers[buffer].text, n);
        }),
        (Type::F64, _) if is_bare && width == 0 && matches!(encoder.notation, Notation::Shown | Notation::Content) => {
            Box::new(move |exec| {
                let x = f64::from_bits(exec.bits(operand.slot));
                let text = &mut exec.buffers[buffer].text;
                match places {
                    _ if !x.is_finite() => return general(exec),
                    Some(places) => write_fixed(text, x, places),
                    None => write_shown(text, x),
                }
                Ok(())
            })
        }
        (Type::Str, _) if width == 0 && operand.present.is_none() && encoder.refuses_nul.is_none() => {
            let (escape, quotes) = encoder.for_text();
            let [open, close] = quotes.map(Short::new);
            Box::new(move |exec| {
                // SAFETY: as above.
                let View::Str(text) = (unsafe { exec.view(Operand { ty: Type::Str, present: None, ..operand }) })
                else {
                    return Ok(());
                };
                let buffer = &mut exec.buffers[buffer];
                open.append_to(&mut buffer.text);
                escape.write(&mut buffer.text, text);
                close.append_to(&mut buffer.text);
                buffer.check_size()
            })
        }
        (Type::F64, None) if is_bare && encoder.notation == Notation::Json => total(move |exec| {
            let x = f64::from_bits(exec.bits(operand.slot));
            write_json_float(&mut exec.buffers[buffer].text, x);
        }),
        _ => Box::new(general),
    }
}

fn enumerate(each: &EnumerateStep, exec: &mut Execution<'_>) -> Result<()> {
    let mut host = PlanHost { each, exec, held: smallvec::smallvec![Value::NONE; each.elements.len()] };
    let mut tuples = Enumerator::open(&each.space, &mut host)?;
    let mut number = 0;
    if !each.writes_rows {
        budget::spend(host.exec.bits(SPENT), tuples.least_len(), &each.site)?;
    }
    while tuples.advance(&mut host)? {
        host.exec.spend(1, &each.site)?;
        host.exec.set(each.index, Slot::scalar(number));
        host.exec.block(each.prologue)?;
        crate::ir::deeper(|| host.exec.block(each.body))?;
        each.buffer.map_or(Ok(()), |buffer| host.exec.buffers[buffer].check_size())?;
        number += 1;
    }
    Ok(())
}

struct PlanHost<'a, 'r> {
    each: &'a EnumerateStep,
    exec: &'a mut Execution<'r>,
    /// The values of the elements, which their slots borrow from.
    held: smallvec::SmallVec<[Value; 4]>,
}

impl Host for PlanHost<'_, '_> {
    fn evaluate(&mut self, expression: Expression) -> Result<Value> {
        let (block, result) = self.each.expressions[expression.0];
        self.exec.spend(1, &self.each.site)?;
        self.exec.block(self.each.prologue)?;
        self.exec.block(block)?;
        // SAFETY: the block has just computed its result.
        Ok(unsafe { self.exec.view(result) }.to_value())
    }

    fn bind(&mut self, element: Element, value: Value) {
        self.held[element.0] = value;
        self.exec.set(self.each.elements[element.0], Slot::of(self.held[element.0].view()));
    }
}

struct ClosureWriter<'a> {
    program: &'a Planned<Closures>,
    memory: Memory,
}

impl Stream for Planned<Closures> {
    fn writer(&self) -> Box<dyn RowWriter + '_> {
        Box::new(ClosureWriter { program: self, memory: Memory::new(&self.plan) })
    }

    fn summary(&self) -> Summary {
        Summary {
            engine: Engine::Closures,
            closure_steps: self.plan.blocks.iter().map(Vec::len).sum(),
            ..Summary::default()
        }
    }
}

impl RowWriter for ClosureWriter<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.memory.buffers[ROWS]
    }

    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        let Planned { plan, code, .. } = self.program;
        let block = plan.entries[0].block;
        with_stack_for(plan, || {
            write_each(&mut self.memory, keys.rows(), sink, |memory, row, sink| {
                for (key, input) in plan.inputs.iter().enumerate() {
                    memory.slots[input.slot as usize].set(keys.slot(key, row));
                }
                code.block(block, &mut memory.execution(code, sink)).map(|()| &mut memory.buffers[ROWS])
            })
        })
    }
}
