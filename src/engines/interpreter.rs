//! The interpreter: the graph's plain evaluator as an engine.

use super::kernel::{Interface, Kernel, KernelState, instance};
use super::keys::Keys;
use super::traits::{Engine, Failure, Pulls, RowWriter, Stream, Summary, write_each};
use crate::diagnostics::Result;
use crate::encode::Buffer;
use crate::ir::{Evaluator, Graph, Op, RowSink, Wire};
use crate::value::{Type, Value, View};
use std::sync::Arc;

pub(super) struct Interpreted {
    pub graph: Graph,
    pub roots: Vec<Wire>,
}

struct InterpreterKernel {
    program: Arc<Interpreted>,
    evaluator: Evaluator,
}

impl Pulls for Interpreted {
    fn kernel(self: Arc<Self>, interface: Arc<Interface>) -> Box<dyn Kernel> {
        instance(interface, InterpreterKernel { program: self, evaluator: Evaluator::default() })
    }
}

impl KernelState for InterpreterKernel {
    fn set_scalar(&mut self, input: usize, ty: Type, bits: u64) {
        self.evaluator.set_scalar(input, ty, bits);
    }

    fn set(&mut self, input: usize, value: Value) {
        self.evaluator.set(input, value);
    }

    #[inline]
    fn pull(&mut self, output: usize) -> Result<View<'_>> {
        self.evaluator.value(&self.program.graph, self.program.roots[output]).map(Value::view)
    }

    fn steps(&self) -> u64 {
        self.evaluator.steps
    }
}

struct InterpreterWriter<'a> {
    program: &'a Interpreted,
    evaluator: Evaluator,
    buffer: Buffer,
}

impl Stream for Interpreted {
    fn writer(&self) -> Box<dyn RowWriter + '_> {
        Box::new(InterpreterWriter {
            program: self,
            evaluator: Evaluator::default(),
            buffer: Buffer::new(self.graph[self.roots[0]].site.clone()),
        })
    }

    fn summary(&self) -> Summary {
        let interpreted_nodes = self.graph.uses(&self.roots).into_iter().filter(|&uses| uses > 0).count();
        Summary { engine: Engine::Interpreter, interpreted_nodes, ..Summary::default() }
    }
}

impl RowWriter for InterpreterWriter<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.buffer
    }

    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        let Interpreted { graph, roots } = self.program;
        let Op::Render(writes) = &graph[roots[0]].op else { unreachable!("a row is a skeleton") };
        write_each(self, keys.rows(), sink, |this, row, sink| {
            for key in 0..keys.depth() {
                match keys.value(key, row) {
                    Some(value) => this.evaluator.set(key, value.clone()),
                    None => this.evaluator.set_scalar(key, Type::U64, keys.get(key, row)),
                }
            }
            this.evaluator.write(graph, writes, &mut this.buffer, sink).map(|()| &mut this.buffer)
        })
    }
}
