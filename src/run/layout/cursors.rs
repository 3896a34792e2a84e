//! The slices that the cursors of the top level have in a run.

use crate::diagnostics::Result;
use crate::dsl::Compiled;
use crate::ir::{Build, Effects, Evaluator, Graph};
use crate::run::options::Request;
use crate::value::{Value, View};

/// For each pass over the cycles, a slice for each cursor. Their expressions are evaluated at the first cycle.
pub(crate) fn cursor_passes(program: &Compiled, request: &Request) -> Result<Vec<Vec<Value>>> {
    if program.cursors.is_empty() {
        return Ok(vec![Vec::new()]);
    }
    let (graph, mut evaluator) = (&program.graph, Evaluator::default());
    for (index, input) in graph.inputs.iter().enumerate().filter(|(_, input)| input.start.is_none()) {
        let mut conversion = Graph::default();
        let b = Build::new(&mut conversion);
        if let Some(wire) = b.convert(b.constant(request.start), input.ty) {
            evaluator.set(index, Evaluator::default().value(&conversion, wire)?.clone());
        }
    }
    let fibers = request.fibers.filter(|_| program.top.traversals.is_empty());
    let (mut passes, mut count) = (Vec::<Vec<Value>>::new(), 1);
    let mut lists = vec![Value::NONE; program.cursors.len()];
    while passes.len() < count {
        let mut slices = Vec::new();
        for (number, (cursor, list)) in program.cursors.iter().zip(&mut lists).enumerate() {
            // Only a cursor that reads another can have other partitions in a later pass.
            let is_fresh = passes.is_empty() || graph[cursor.list].effects.contains(Effects::VOLATILE);
            if is_fresh {
                list.clone_from(evaluator.value(graph, cursor.list)?);
            }
            let slice = match list.view() {
                View::Partitions(list) if list.len() > 1 && fibers == Some(list.len() as u64) => {
                    count = list.len();
                    View::Partition(&list[passes.len()]).to_value()
                }
                _ if is_fresh => evaluator.value(graph, cursor.chosen)?.clone(),
                _ => passes[0][number].clone(),
            };
            evaluator.set(cursor.input, slice.clone());
            slices.push(slice);
        }
        passes.push(slices);
    }
    Ok(passes)
}

/// Makes the slices of one pass the values of their cursors.
pub(crate) fn set_cursors(program: &Compiled, slices: &[Value], graph: &mut Graph) {
    for (cursor, slice) in program.cursors.iter().zip(slices) {
        graph.inputs[cursor.input].start = Some(slice.clone());
    }
}
