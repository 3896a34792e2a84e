//! Values that all rows share, such as the total of a root table. The first to need one computes it, for all threads.

use crate::diagnostics::{Result, Site};
use crate::encode::{Cells, Encoder};
use crate::engines::{Engine, Keys, RowWriter, Settings, compile_stream};
use crate::ir::{AsciiText, Build, Func, Graph, NoSink, Op, Wire, WriteOp, budget};
use crate::value::{MAX_VALUE_BYTES, Type, Value};
use parking_lot::Mutex;
use std::sync::Arc;

const MAX_TEXT_BYTES: usize = 1 << 30;
/// From so many rows on, a value is computed in native code whichever engine writes the rows.
const MANY_ROWS: u64 = 100_000;

type Outcome = Result<Vec<Value>>;

struct Shared {
    graph: Graph,
    roots: Vec<Wire>,
    rows: u64,
    settings: Settings,
    site: Option<Arc<Site>>,
    /// The last values of the externs, and what came of them.
    known: Mutex<Option<(Vec<Value>, Outcome)>>,
}

/// A function for each root, which is never None, of the graph's inputs, which are externs. They go over about so many rows.
pub(crate) fn shared_values(graph: Graph, roots: Vec<Wire>, rows: u64, mut settings: Settings) -> Vec<Func> {
    if rows >= MANY_ROWS {
        settings = Settings { engine: Engine::Auto, ..settings };
    }
    let site = graph.site.clone();
    let shared = Arc::new(Shared { graph, roots, rows, settings, site, known: Mutex::default() });
    let func = |(number, &root): (usize, &Wire)| {
        let own = shared.clone();
        let fetch = Arc::new(move |externs: &[Value]| own.get(externs, number));
        // SAFETY: `compute` gives each root's value.
        unsafe { Func::held(shared.graph[root].ty, shared.graph.inputs.len(), fetch) }
    };
    shared.roots.iter().enumerate().map(func).collect()
}

impl Shared {
    fn get(&self, externs: &[Value], number: usize) -> Result<Value> {
        let mut known = self.known.lock();
        known.take_if(|(last, _)| last != externs);
        let compute = || self.compute(externs).map_err(|failure| budget::of_shared(failure, &self.site));
        let (_, values) = known.get_or_insert_with(|| (externs.to_vec(), crate::ir::deeper(compute)));
        values.as_ref().map(|values| values[number].clone()).map_err(Clone::clone)
    }

    /// They are the one row of a stream. A text is written as the row itself, and all else as cells.
    fn compute(&self, externs: &[Value]) -> Outcome {
        let mut graph = self.graph.clone();
        graph.inputs.iter_mut().zip(externs).for_each(|(input, value)| input.start = Some(value.clone()));
        graph.spent_at_first = budget::SHARED_START;
        let types = Vec::from_iter(self.roots.iter().map(|&root| graph[root].ty));
        let writes = match &graph[self.roots[0]].op {
            Op::Render(writes) if types == [Type::Str] => writes.to_vec(),
            _ if types == [Type::Str] => vec![WriteOp::Hole(self.roots[0], Encoder::default())],
            _ => self.roots.iter().enumerate().map(|(column, &value)| WriteOp::Cell { column, value }).collect(),
        };
        let row = Build::new(&mut graph).render(writes);
        let stream = compile_stream(&graph, row, &[(0, 0)], 1, self.settings);
        let mut writer = stream.writer();
        if types == [Type::Str] {
            return self.text(&mut *writer).map(|text| vec![text.into()]);
        }
        let cells = |ty: &Type| Cells { values: (!ty.is_scalar()).then(Vec::new), ..Cells::default() };
        writer.buffer().cells = types.iter().map(cells).collect();
        write_row(&mut *writer)?;
        let value = |(cells, ty): (&Cells, Type)| match &cells.values {
            Some(values) => values[0].clone(),
            None => Value::scalar(ty, cells.words[0]),
        };
        Ok(writer.buffer().cells.iter().zip(types).map(value).collect())
    }

    fn text(&self, writer: &mut dyn RowWriter) -> Result<String> {
        let buffer = writer.buffer();
        buffer.allowance = MAX_TEXT_BYTES - MAX_VALUE_BYTES;
        // Only the pages that are written take memory. Where the system refuses so many, the text grows as any does.
        if self.rows >= MANY_ROWS && buffer.text.try_reserve_exact(MAX_TEXT_BYTES).is_ok() {
            ask_for_huge_pages(&mut buffer.text);
        }
        write_row(writer)?;
        let mut text = std::mem::take(&mut writer.buffer().text);
        text.reserve_exact(AsciiText::LOAD_BYTES);
        text.shrink_to(text.len() + AsciiText::LOAD_BYTES);
        Ok(text)
    }
}

fn write_row(writer: &mut dyn RowWriter) -> Result<()> {
    writer.write(Keys::Cycles { first: 0, count: 1 }, &mut NoSink).map_err(|failure| failure.cause)
}

/// With small pages, most of the time that a random excerpt takes goes to finding its page.
fn ask_for_huge_pages(_text: &mut String) {
    #[cfg(target_os = "linux")]
    // SAFETY: the pages are those that hold the text, and the advice changes none of their contents.
    unsafe {
        let (start, page) = (_text.as_mut_ptr(), libc::sysconf(libc::_SC_PAGESIZE) as usize);
        let before = start.addr() % page;
        libc::madvise(start.wrapping_sub(before).cast(), before + _text.capacity(), libc::MADV_HUGEPAGE);
    }
}
