//! A text for each row of a file, kept in memory that is bounded by the file's size.

use crate::ir::{Func, Lent, Scratch, Slot};
use crate::library::choices::cyclic;
use crate::library::prelude::*;
use crate::sheet::lines::{Places, Raw};
use std::marker::PhantomData;
use std::sync::Arc;

/// Rows within both limits become a table, whose entries a tile escapes at compile time. Others stay packed,
/// which is cheaper for so many.
const MAX_TABLE_ROWS: usize = 1 << 14;
const MAX_TABLE_BYTES: usize = 4 << 20;
/// The `CopyBudget` of even the smallest file.
const LEAST_BUDGET: usize = 16 << 20;

/// A file, cut into rows.
#[derive(Clone)]
pub(super) struct FileRows {
    pub text: Arc<str>,
    places: Arc<Places>,
}

/// How many more bytes may be spent on copies of parts of one file.
pub(super) struct CopyBudget(usize);

/// Extracts the same part of every row, such as a field.
pub(super) trait Extractor: Send + Sync + 'static {
    type Workspace: Default + Send + 'static;

    /// Appends the part of one row, and tells whether it has a value.
    fn write(&self, row: Raw<'_>, workspace: &mut Self::Workspace, out: &mut String) -> Result<bool>;
}

/// A text or None for each of at least one row.
pub(super) struct FileColumn {
    count: u64,
    texts: ColumnData,
    /// A bit for each row that has a value, unless all have.
    present: Option<Vec<u64>>,
}

enum ColumnData {
    Table(Vec<Value>),
    /// A function of a row's number, modulo their count.
    Func(Arc<Func>),
}

impl CopyBudget {
    pub fn for_file(text: &str) -> CopyBudget {
        CopyBudget(text.len().max(LEAST_BUDGET))
    }
}

impl FileRows {
    pub fn new(text: &Arc<str>, places: Places, budget: &mut CopyBudget) -> FileRows {
        budget.0 = budget.0.saturating_sub(places.bytes());
        FileRows { text: text.clone(), places: Arc::new(places) }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Raw<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline]
    fn get(&self, row: usize) -> Raw<'_> {
        Raw::at(&self.text, self.places.get(row))
    }

    fn count(&self) -> Result<u64> {
        if self.len() == 0 {
            bail!("it has no rows");
        }
        Ok(self.len() as u64)
    }

    /// Each row as it is written, which takes no copy.
    pub fn whole(&self) -> Result<FileColumn> {
        let count = self.count()?;
        let rows = self.clone();
        let bytes = self.iter().map(|row| checked_len(row.text.len() as u64, 1)).sum::<Result<usize>>()?;
        let texts = ColumnData::table(bytes, (0..self.len()).map(|row| self.get(row).text)).unwrap_or_else(|| {
            ColumnData::func(func!((i: u64) -> &str { &rows.text[rows.places.get((i % count) as usize)] }))
        });
        Ok(FileColumn { count, texts, present: None })
    }

    /// A part of each row. It is copied out if the budget allows, and else extracted each time that it is read.
    pub fn part<P: Extractor>(&self, part: P, budget: &mut CopyBudget) -> Result<FileColumn> {
        let count = self.count()?;
        let mut present = vec![0u64; self.len().div_ceil(64)];
        let (mut workspace, mut text) = (P::Workspace::default(), String::new());
        let most_bytes = budget.0.checked_sub(self.len() * size_of::<u32>());
        let mut copy = most_bytes.map(|_| Packed { text: String::new(), offsets: vec![0] });
        for (number, row) in self.iter().enumerate() {
            text.clear();
            present[number / 64] |= u64::from(part.write(row, &mut workspace, &mut text)?) << (number % 64);
            checked_len(text.len() as u64, 1)?;
            copy.take_if(|copy| Some(copy.text.len() + text.len()) > most_bytes);
            copy.iter_mut().for_each(|copy| copy.push(&text));
        }
        let texts = match copy {
            Some(mut copy) => {
                copy.text.shrink_to_fit();
                copy.offsets.shrink_to_fit();
                budget.0 -= copy.text.len() + self.len() * size_of::<u32>();
                ColumnData::table(copy.text.len(), (0..self.len()).map(|row| copy.get(row)))
                    .unwrap_or_else(|| ColumnData::func(func!((i: u64) -> &str { copy.get((i % count) as usize) })))
            }
            None => {
                let rows = self.clone();
                ColumnData::func(func!((i: u64) into lent -> Writing<P::Workspace> {
                    let written = part.write(rows.get((i % count) as usize), &mut lent.0, &mut lent.1);
                    written.expect("every row was read once before");
                }))
            }
        };
        let is_full = present.iter().map(|bits| u64::from(bits.count_ones())).sum::<u64>() == count;
        Ok(FileColumn { count, texts, present: (!is_full).then_some(present) })
    }
}

impl ColumnData {
    fn table<'a>(bytes: usize, texts: impl ExactSizeIterator<Item = &'a str>) -> Option<ColumnData> {
        (texts.len() <= MAX_TABLE_ROWS && bytes <= MAX_TABLE_BYTES)
            .then(|| ColumnData::Table(texts.map(Into::into).collect()))
    }

    fn func(func: Func) -> ColumnData {
        ColumnData::Func(Arc::new(func))
    }
}

impl FileColumn {
    /// Row number `index mod rows`.
    pub fn cyclic(&self, b: &Build<'_>, index: Wire) -> Result<Wire> {
        let text = match &self.texts {
            ColumnData::Table(values) => cyclic(b, values.clone(), index)?,
            ColumnData::Func(func) => b.call(func.clone(), &[index]),
        };
        let Some(present) = &self.present else { return Ok(text) };
        let row = b.rem(index, self.count);
        let bits = b.table(present.iter().copied(), b.shr(row, 6));
        Ok(b.branch(b.and(b.shr(bits, b.and(row, 63)), 1), text, b.none(Type::Str)))
    }
}

/// Texts end to end.
struct Packed {
    text: String,
    /// Where each starts, and where the last one ends.
    offsets: Vec<u32>,
}

impl Packed {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.offsets.push(self.text.len() as u32);
    }

    #[inline]
    fn get(&self, index: usize) -> &str {
        &self.text[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }
}

/// The result of a text function that is lent a workspace `W` beside its buffer.
struct Writing<W>(PhantomData<W>);

impl<W: Default + Send + 'static> Lent for Writing<W> {
    const TYPE: Type = Type::Str;
    type Buffer = (W, String);
    type Status = ();

    fn lend(scratch: &mut Scratch, fill: impl FnOnce(&mut (W, String))) -> Result<Slot> {
        let lent: &mut (W, String) = scratch.get();
        lent.1.clear();
        fill(lent);
        Ok(Slot::of(View::Str(&lent.1)))
    }
}
