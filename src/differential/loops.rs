//! Loops that carry more than a total does, which no program can spell: several values, texts, and over any domain.

use super::setup::{compile, reference, rivals};
use crate::encode::Encoder;
use crate::engines::{Keys, compile_stream};
use crate::ir::{Build, Builder, Carried, Graph, Loop, NoSink, Op, Wire, WriteOp};
use crate::value::Type;

/// Has a loop carry two texts that change places, of which one grows by the index, and a number that doubles.
fn carrying(graph: &mut Graph, head: &Loop) -> (Loop, [Wire; 3]) {
    let scope = graph[head.index].scope;
    let outer = std::mem::replace(&mut graph.scope, scope);
    let previous @ [x, y, n] = [Type::Str, Type::Str, Type::U64].map(|ty| graph.push(Op::Element, &[], ty));
    graph.scope = outer;
    let b = Build::new(graph);
    let longer = b.render(vec![hole(x), hole(head.index)]);
    let carried = [(x, b.constant("x"), y), (y, b.constant("y"), longer), (n, b.constant(1u64), b.add(n, n))];
    let carried = carried.map(|(previous, first, next)| Carried { previous, first, next }).into();
    (Loop { carried, ..head.clone() }, previous)
}

fn hole(value: Wire) -> WriteOp {
    WriteOp::Hole(value, Encoder::default())
}

#[test]
fn every_engine_carries_values_of_any_type() {
    for space in ["0..cycle + 2", "[5, 6, 7, 8] where k < cycle + 7"] {
        let program = compile(&format!("input cycle: u64\nfor k in {space} {{ }}"), reference()).unwrap();
        let mut graph = program.compiled().graph.clone();
        let (head, previous) = carrying(&mut graph, &program.compiled().top.traversals[0].activations);
        let b = Build::new(&mut graph);
        let body = previous.map(hole).into_iter().chain([WriteOp::Copy(" ".to_owned())]).collect();
        let repeat = WriteOp::Repeat(Box::new(head.clone()), body);
        let last = hole(b.push(Op::Loop(head.into()), &[], Type::Str));
        for (write_op, wanted) in [(repeat, "xy1 yx02 |xy1 yx02 x0y14 |"), (last, "x0|y1|")] {
            let row = Build::new(&mut graph).render(vec![write_op, WriteOp::Copy("|".to_owned())]);
            for settings in rivals().into_iter().chain([reference()]) {
                let stream = compile_stream(&graph, row, &[(0, 1)], 2, settings);
                let mut writer = stream.writer();
                assert!(writer.write(Keys::Cycles { first: 0, count: 2 }, &mut NoSink).is_ok());
                assert_eq!(writer.buffer().text, wanted, "{space} on {settings:?}");
            }
        }
    }
}
