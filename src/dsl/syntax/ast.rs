//! The syntax tree. Long chains of terms and of `else if` are lists, so its depth is that of the brackets.

use crate::comprehension::{Combinator, Generator, Measure, Order, Zip};
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::library::{Arithmetic, FieldFormat};
use crate::tile::Encoding;
use crate::value::Fraction;
use smallvec::SmallVec;
use std::rc::Rc;

/// An interned name. Its text is its spelling, which has backticks if it needs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

#[derive(Default)]
pub(crate) struct Interner(indexmap::IndexSet<Box<str>, foldhash::fast::RandomState>);

impl Interner {
    pub fn intern(&mut self, text: &str) -> Symbol {
        Symbol(self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0) as u32)
    }

    /// The name of a table within a schema.
    pub fn qualified(&mut self, schema: Name, own: Name) -> Name {
        let text = format!("{}.{}", &self[schema.symbol], &self[own.symbol]);
        Name { symbol: self.intern(&text), span: schema.span.to(own.span) }
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(|index| Symbol(index as u32))
    }
}

impl std::ops::Index<Symbol> for Interner {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.0[symbol.0 as usize]
    }
}

/// A name where it is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub(crate) type Body = Rc<[Rc<Item>]>;

pub(crate) struct Item {
    pub statement: Statement,
    /// The names that it may read, and its calls in written order.
    pub reads: SmallVec<[Symbol; 4]>,
    pub calls: SmallVec<[CallRef; 2]>,
}

#[derive(Clone, Copy)]
pub(crate) struct CallRef {
    pub name: Name,
    pub has_arguments: bool,
}

pub(crate) enum Statement {
    /// One for each name of an `input` statement.
    Input {
        name: Name,
        ty: Option<Name>,
    },
    Extern {
        name: Name,
        ty: Name,
        default: Option<Expr>,
    },
    Binding {
        name: Name,
        modifiers: Modifiers,
        ty: Option<Box<DeclaredType>>,
        value: Expr,
    },
    Destructuring {
        /// As written, with `None` for each `_`.
        pattern: Vec<Option<Name>>,
        names: Vec<Name>,
        /// The name by which its draws are labelled.
        label: Name,
        value: Expr,
    },
    Tile(TileDecl),
    Producer {
        name: Name,
        space: Box<SpaceExpr>,
    },
    Cursor(Cursor),
    Traversal {
        space: Box<SpaceExpr>,
        body: Body,
    },
    Module(Rc<Module>),
    Table(Rc<TableDecl>),
    Pragma(Name),
    Broken(Broken),
}

/// The type of a binding, such as `i16` or `decimal(7, 2)`.
pub(crate) struct DeclaredType {
    pub name: Name,
    pub arguments: Vec<u64>,
    pub span: Span,
}

/// A statement that did not parse, with what it was meant to define.
#[derive(Default)]
pub(crate) struct Broken {
    pub names: Vec<Name>,
    pub modules: Vec<Name>,
    pub span: Span,
}

impl Statement {
    /// The names that it defines as wires, producers or cursors.
    pub fn names(&self) -> &[Name] {
        match self {
            Statement::Input { name, .. } | Statement::Extern { name, .. } | Statement::Binding { name, .. } => {
                std::slice::from_ref(name)
            }
            Statement::Tile(TileDecl { name, .. })
            | Statement::Producer { name, .. }
            | Statement::Cursor(Cursor { name, .. }) => std::slice::from_ref(name),
            Statement::Destructuring { names, .. } => names,
            Statement::Traversal { .. }
            | Statement::Module(_)
            | Statement::Table(_)
            | Statement::Pragma(_)
            | Statement::Broken(_) => &[],
        }
    }

    /// The name by which its draws are labelled.
    pub fn label(&self) -> Option<Name> {
        if let Statement::Destructuring { label, .. } = self { Some(*label) } else { self.names().first().copied() }
    }

    /// A place in it that a message can point at.
    pub fn span(&self) -> Span {
        match self {
            Statement::Traversal { space, .. } => space.span,
            Statement::Module(module) => module.name.span,
            Statement::Table(table) => table.name.span,
            Statement::Pragma(name) => name.span,
            Statement::Broken(broken) => broken.span,
            _ => self.names()[0].span,
        }
    }

    /// Whether it has an effect in a module.
    pub fn is_definition(&self) -> bool {
        matches!(
            self,
            Statement::Binding { .. }
                | Statement::Destructuring { .. }
                | Statement::Tile(_)
                | Statement::Producer { .. }
                | Statement::Broken(_)
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Modifiers {
    pub constant: bool,
    pub shared: bool,
    pub volatile: bool,
}

/// `cursor name = constructor(arguments) [over over]`
pub(crate) struct Cursor {
    pub name: Name,
    pub constructor: Name,
    pub arguments: Vec<Argument>,
    pub over: Option<Expr>,
}

/// The name of the binding that the condition after `until` becomes, at the end of its table's body.
pub(crate) const UNTIL: &str = "#until";

/// `table name [per parent] rows … [until …] [order by column] [keys] { body }`
pub(crate) struct TableDecl {
    /// With its schema, as one name.
    pub name: Name,
    /// The schema, and the name within it.
    pub parts: (Option<Name>, Name),
    pub parent: Option<Name>,
    /// The number of rows, as a binding of the name `#rows`.
    pub header: Rc<Item>,
    /// The name `UNTIL`, where its keyword stands.
    pub until: Option<Name>,
    pub order: Option<Name>,
    /// Those of the header and of the body.
    pub keys: Vec<KeyDecl>,
    pub body: Body,
}

/// `primary key (a, b)` or `unique (a)`
pub(crate) struct KeyDecl {
    pub is_primary: bool,
    pub columns: Vec<Name>,
    pub span: Span,
}

pub(crate) struct Module {
    pub name: Name,
    pub params: Vec<ParamDecl>,
    pub outputs: Vec<ParamDecl>,
    pub body: Body,
}

pub(crate) struct ParamDecl {
    pub name: Name,
    /// A binding that serves as a module has parameters without types.
    pub ty: Option<Name>,
    pub constant: bool,
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub(crate) enum ExprKind {
    Integer(u64),
    /// With the exact value of its digits, unless there are too many.
    Float(f64, Option<Box<Fraction>>),
    /// The lowerer reads its spelling, so that one which is out of range ends no more than its expression.
    Duration(Box<str>),
    Text(Box<Literal>),
    Name(Symbol),
    /// `a.b.c`
    Field(Name, Vec<Name>),
    /// `table[row].child[row].column` or `list[item].field`: names, of which some have an index.
    Path(Vec<(Name, Option<Expr>)>),
    /// With its place among the `calls` of its statement.
    Call(Name, Vec<Argument>, u32),
    /// `call(…).name`
    Output(Box<Expr>, Name),
    /// Fields and indices after anything else.
    Select(Box<Expr>, Vec<Selector>),
    List(Vec<Expr>),
    Unary(Unary, Box<Expr>),
    Cast(Box<Expr>, Vec<Name>),
    /// Operators of one precedence, which group to the left.
    Chain(Box<Expr>, Vec<Link>),
    /// Conditions with their arms, and the last `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    /// The text of a hole or a condition that did not parse.
    Broken,
}

pub(crate) enum Selector {
    Field(Name),
    Index(Expr),
}

pub(crate) struct Argument {
    pub label: Option<Name>,
    pub value: Expr,
}

impl Argument {
    /// Its value, for a function whose parameters have no names.
    pub fn unlabelled(&self, function: &str) -> Result<&Expr> {
        let Some(label) = self.label else { return Ok(&self.value) };
        let error = Diagnostic::new(format!("`{function}` takes its arguments by position, without labels"));
        Err(error.at(label.span).help("remove the label").patch([(label.span.to(self.value.span.before()), "")]))
    }
}

pub(crate) struct Link {
    pub operator: Binary,
    pub span: Span,
    pub operand: Expr,
}

pub(crate) struct Literal {
    /// The text with its escapes decoded.
    pub text: String,
    /// What it is made of, if it has placeholders.
    pub segments: Option<Vec<Segment>>,
    pub suspects: Vec<Suspect>,
    pub single_quoted: bool,
}

pub(crate) enum Segment {
    Text(String),
    Placeholder(Expr, FieldFormat),
}

/// Braces in a literal that is not interpolated. They are a mistake if all that they read is a wire.
pub(crate) enum Suspect {
    /// A placeholder with an unknown format.
    Format { reads: Vec<Symbol>, format: String, span: Span },
    /// A valid placeholder. Written `${name}` or `{{name}}`, it may be meant for another program.
    Placeholder { reads: Vec<Symbol>, span: Span, may_be_template: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Negate,
    Flip,
    /// `!` in a predicate.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// In a predicate. Its right side is a list.
    In,
    BitOr,
    BitXor,
    BitAnd,
    Shl,
    Shr,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
}

impl Binary {
    /// From 1 for the loosest.
    pub fn precedence(self) -> u8 {
        use Binary::*;
        match self {
            Or => 1,
            And => 2,
            Eq | Ne => 3,
            Lt | Le | Gt | Ge | In => 4,
            BitOr => 5,
            BitXor => 6,
            BitAnd => 7,
            Shl | Shr => 8,
            Add | Sub => 9,
            Mul | Div | Rem => 10,
            Pow => 11,
        }
    }

    /// Whether it gives a truth value.
    pub fn is_logical(self) -> bool {
        self.precedence() <= Binary::Lt.precedence()
    }

    pub fn arithmetic(self) -> Option<Arithmetic> {
        Some(match self {
            Binary::Add => Arithmetic::Add,
            Binary::Sub => Arithmetic::Sub,
            Binary::Mul => Arithmetic::Mul,
            Binary::Div => Arithmetic::Div,
            Binary::Rem => Arithmetic::Rem,
            _ => return None,
        })
    }

    pub fn text(self) -> &'static str {
        const TEXTS: [&str; 20] = [
            "||", "&&", "==", "!=", "<", "<=", ">", ">=", "in", "|", "^", "&", "<<", ">>", "+", "-", "*", "/", "%",
            "**",
        ];
        TEXTS[self as usize]
    }
}

pub(crate) struct TileDecl {
    pub name: Name,
    pub encoding: Encoding,
    pub strict: bool,
    pub in_string: bool,
    pub compact: bool,
    pub parts: Vec<TemplatePart>,
}

pub(crate) enum TemplatePart {
    Text(String, Span),
    Hole(HoleExpr),
    Branch { condition: Expr, then: Vec<TemplatePart>, otherwise: Vec<TemplatePart>, span: Span },
    Projection { space: SpaceExpr, separator: Option<String>, body: Vec<TemplatePart>, span: Span },
}

pub(crate) struct HoleExpr {
    pub value: Expr,
    pub ty: Option<Name>,
    pub format: Option<(String, Span)>,
    pub raw: bool,
    pub span: Span,
}

pub(crate) struct SpaceExpr {
    pub base: Base,
    pub predicate: Option<Expr>,
    pub order: Option<Order>,
    pub span: Span,
}

pub(crate) enum Base {
    Clauses(Vec<ClauseExpr>),
    Union(Vec<SpaceExpr>),
    Producer(Name),
}

impl SpaceExpr {
    /// Whether none of its elements comes from a producer.
    pub fn writes_its_names(&self) -> bool {
        match &self.base {
            Base::Clauses(_) => true,
            Base::Union(members) => members.iter().all(SpaceExpr::writes_its_names),
            Base::Producer(_) => false,
        }
    }

    /// The names of its elements, as far as they are written here.
    pub fn element_names(&self) -> Vec<Symbol> {
        match &self.base {
            Base::Clauses(clauses) => {
                clauses.iter().flat_map(|clause| &clause.bindings).map(|(name, _)| name.symbol).collect()
            }
            Base::Union(members) => members.iter().flat_map(SpaceExpr::element_names).collect(),
            Base::Producer(_) => Vec::new(),
        }
    }
}

pub(crate) struct ClauseExpr {
    pub bindings: Vec<(Name, SourceExpr)>,
    pub zip: Zip,
}

pub(crate) struct SourceExpr {
    pub kind: SourceKind,
    pub span: Span,
}

pub(crate) enum SourceKind {
    Range(Box<RangeExpr>),
    /// A word list, as written.
    Words(String),
    /// Items, each with whether it is spliced in.
    List(Vec<(SourceExpr, bool)>),
    Value(Expr),
    Generator(Generator, Vec<Argument>),
    Combinator(Combinator, Vec<SourceExpr>),
    Measure(Measure, Vec<Argument>, Option<Box<RangeExpr>>),
}

pub(crate) struct RangeExpr {
    pub from: Expr,
    pub to: Expr,
    pub inclusive: bool,
    pub step: Option<Expr>,
}
