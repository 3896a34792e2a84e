//! Parses a regular expression into a tree from which matching strings are generated.

use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use regex_syntax::ast::{self, Ast, ClassSet, ClassSetBinaryOpKind, ClassSetItem};
use regex_syntax::hir::{self, Hir, HirKind, Look};

const MAX_PATTERN_BYTES: usize = 10_000;
/// The most characters of a string, where each repetition and alternative counts as at least one.
const MAX_LENGTH: u64 = 1_000_000;
/// The most repetitions of `*` and `+`.
const OPEN_ENDED: u32 = 8;

pub(super) enum Pattern {
    Text(String),
    Class(Class),
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    Repeat { least: usize, most: usize, body: Box<Pattern> },
}

/// At least one character.
pub(super) struct Class {
    /// For each run of consecutive characters, the number in the class and the code of its first.
    runs: Vec<(usize, u32)>,
    pub len: usize,
    /// All of them, if they are ASCII.
    pub ascii: Option<Box<[u8]>>,
}

impl Class {
    fn new(mut set: hir::ClassUnicode) -> Result<Class> {
        let only = |c| hir::ClassUnicode::new([hir::ClassUnicodeRange::new(c, c)]);
        // `(?i)` brings in the Kelvin sign with `k`, and the long s with `s`, which nobody means.
        for (letter, twin) in [('k', '\u{212a}'), ('s', '\u{17f}')] {
            if set.iter().any(|range| (range.start()..=range.end()).contains(&letter)) {
                set.difference(&only(twin));
            }
        }
        let mut class = Class { runs: Vec::new(), len: 0, ascii: None };
        for range in set.iter() {
            // A range may span the surrogates, which are no characters.
            for (first, last) in
                [(range.start(), range.end().min('\u{d7ff}')), (range.start().max('\u{e000}'), range.end())]
            {
                if first <= last {
                    class.runs.push((class.len, first.into()));
                    class.len += last as usize - first as usize + 1;
                }
            }
        }
        if class.len == 0 {
            let help =
                r"`.`, `\d`, `\w`, `\s` and negated classes draw from printable ASCII; list any other characters";
            return Err(Diagnostic::new("a class leaves no character to choose").help(help));
        }
        class.ascii = set.is_ascii().then(|| class.ranges().flatten().map(|code| code as u8).collect());
        Ok(class)
    }

    /// The codes of each run of consecutive characters.
    pub fn ranges(&self) -> impl Iterator<Item = std::ops::Range<u32>> {
        let ends = self.runs[1..].iter().map(|&(number, _)| number).chain([self.len]);
        self.runs.iter().zip(ends).map(|(&(number, code), end)| code..code + (end - number) as u32)
    }

    #[inline]
    pub fn nth(&self, n: usize) -> char {
        let (number, code) = self.runs[self.runs.partition_point(|&(number, _)| number <= n) - 1];
        char::from_u32(code + (n - number) as u32).expect("a run holds no surrogate")
    }
}

impl Pattern {
    pub fn parse(pattern: &str) -> Result<Pattern> {
        if pattern.len() > MAX_PATTERN_BYTES {
            bail!("the pattern is longer than {MAX_PATTERN_BYTES} bytes");
        }
        let invalid = |cause: &dyn std::fmt::Display| {
            Diagnostic::new(format!("{} is no valid regular expression: {cause}", quoted(pattern)))
        };
        let mut ast = ast::parse::Parser::new().parse(pattern).map_err(|error| invalid(error.kind()))?;
        narrow(&mut ast);
        let hir = hir::translate::Translator::new().translate(pattern, &ast).map_err(|error| invalid(error.kind()))?;
        let tree = Pattern::of(&hir, true, true).map_err(|error| error.within(quoted(pattern)))?;
        if tree.longest() > MAX_LENGTH {
            let message = format!("{} could repeat to more than {MAX_LENGTH} characters", quoted(pattern));
            return Err(Diagnostic::new(message).help("nested repetitions multiply; give them bounds, such as `{1,3}`"));
        }
        Ok(tree)
    }

    /// `is_first` and `is_last` tell whether nothing can come before this part, and after it.
    fn of(hir: &Hir, is_first: bool, is_last: bool) -> Result<Pattern> {
        Ok(match hir.kind() {
            HirKind::Empty => Pattern::Text(String::new()),
            HirKind::Literal(literal) => Pattern::Text(String::from_utf8_lossy(&literal.0).into_owned()),
            HirKind::Class(hir::Class::Unicode(set)) => Pattern::Class(Class::new(set.clone())?),
            HirKind::Class(hir::Class::Bytes(set)) => {
                Pattern::Class(Class::new(set.to_unicode_class().expect("the translator allows only ASCII bytes"))?)
            }
            HirKind::Look(look) => {
                let holds = match look {
                    Look::Start | Look::StartLF | Look::StartCRLF => is_first,
                    Look::End | Look::EndLF | Look::EndCRLF => is_last,
                    _ => bail!("a word boundary cannot be generated; leave it out"),
                };
                if !holds {
                    bail!("an anchor can stand only at the start or the end");
                }
                Pattern::Text(String::new())
            }
            HirKind::Capture(group) => Pattern::of(&group.sub, is_first, is_last)?,
            HirKind::Repetition(hir::Repetition { min, max, sub, .. }) => {
                let most = max.unwrap_or((*min).max(1).saturating_add(OPEN_ENDED - 1));
                let body = Pattern::of(sub, is_first && most <= 1, is_last && most <= 1)?;
                Pattern::Repeat { least: *min as usize, most: most as usize, body: Box::new(body) }
            }
            HirKind::Concat(parts) => {
                let has_text = |part: &Hir| part.properties().maximum_len() != Some(0);
                let first = parts.iter().position(has_text).unwrap_or(parts.len());
                let last = parts.iter().rposition(has_text).unwrap_or(0);
                let part = |(at, part)| Pattern::of(part, is_first && at <= first, is_last && at >= last);
                Pattern::Sequence(parts.iter().enumerate().map(part).collect::<Result<_>>()?)
            }
            HirKind::Alternation(arms) => {
                Pattern::Choice(arms.iter().map(|arm| Pattern::of(arm, is_first, is_last)).collect::<Result<_>>()?)
            }
        })
    }

    fn longest(&self) -> u64 {
        match self {
            Pattern::Text(text) => text.chars().count() as u64,
            Pattern::Class(_) => 1,
            Pattern::Sequence(parts) => parts.iter().map(Pattern::longest).fold(0, u64::saturating_add),
            Pattern::Choice(arms) => arms.iter().map(Pattern::longest).fold(1, u64::max),
            Pattern::Repeat { most, body, .. } => body.longest().max(1).saturating_mul(*most as u64),
        }
    }
}

/// Cuts `.`, `\d`, `\w`, `\s` and negated classes down to printable ASCII. After translation they could not be told
/// from a class that names other characters on purpose.
fn narrow(ast: &mut Ast) {
    let span = *ast.span();
    let mut item = match ast {
        Ast::Repetition(repetition) => return narrow(&mut repetition.ast),
        Ast::Group(group) => return narrow(&mut group.ast),
        Ast::Alternation(alternation) => return alternation.asts.iter_mut().for_each(narrow),
        Ast::Concat(concat) => return concat.asts.iter_mut().for_each(narrow),
        Ast::Dot(_) => printable(span),
        Ast::ClassPerl(class) => ClassSetItem::Perl((**class).clone()),
        Ast::ClassUnicode(class) => ClassSetItem::Unicode((**class).clone()),
        Ast::ClassBracketed(class) => ClassSetItem::Bracketed(class.clone()),
        Ast::Empty(_) | Ast::Flags(_) | Ast::Literal(_) | Ast::Assertion(_) => return,
    };
    narrow_item(&mut item);
    *ast = Ast::class_bracketed(ast::ClassBracketed { span, negated: false, kind: ClassSet::Item(item) });
}

fn narrow_item(item: &mut ClassSetItem) {
    let is_broad = match item {
        ClassSetItem::Union(union) => return union.items.iter_mut().for_each(narrow_item),
        ClassSetItem::Bracketed(class) if !class.negated => return narrow_set(&mut class.kind),
        ClassSetItem::Bracketed(_) | ClassSetItem::Perl(_) => true,
        ClassSetItem::Ascii(class) => class.negated,
        ClassSetItem::Unicode(class) => class.is_negated(),
        ClassSetItem::Empty(_) | ClassSetItem::Literal(_) | ClassSetItem::Range(_) => false,
    };
    if is_broad {
        let span = *item.span();
        let [lhs, rhs] = [item.clone(), printable(span)].map(|item| Box::new(ClassSet::Item(item)));
        let both =
            ClassSet::BinaryOp(ast::ClassSetBinaryOp { span, kind: ClassSetBinaryOpKind::Intersection, lhs, rhs });
        *item = ClassSetItem::Bracketed(Box::new(ast::ClassBracketed { span, negated: false, kind: both }));
    }
}

fn narrow_set(set: &mut ClassSet) {
    match set {
        ClassSet::Item(item) => narrow_item(item),
        // To narrow what is taken away would let in characters that do not match.
        ClassSet::BinaryOp(operation) if operation.kind == ClassSetBinaryOpKind::SymmetricDifference => {}
        ClassSet::BinaryOp(operation) => narrow_set(&mut operation.lhs),
    }
}

fn printable(span: ast::Span) -> ClassSetItem {
    ClassSetItem::Ascii(ast::ClassAscii { span, kind: ast::ClassAsciiKind::Print, negated: false })
}
