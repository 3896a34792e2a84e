//! Which names a place in a text can read, for an editor. It is told from the syntax alone, so it survives mistakes.

use super::syntax::ast::{Base, Body, Interner, Name, SpaceExpr, Statement, Symbol, TableDecl, TemplatePart, UNTIL};
use super::syntax::pieces::{self, Kind, Piece};
use crate::diagnostics::Span;
use crate::ir::deeper;
use crate::text::without_backticks;
use foldhash::{HashMap, HashSet};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    Wire,
    /// The `cycle` or `index` of a body, which is defined where its header is.
    Key,
    Module,
    /// With the number of its scope.
    Table(usize),
}

#[derive(Clone)]
pub(crate) struct Definition {
    /// As a program spells it.
    pub name: String,
    pub span: Span,
    pub meaning: Meaning,
    /// The type in a signature.
    pub stated_type: Option<String>,
}

impl Definition {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || name.starts_with('`') && self.name == without_backticks(name)
    }
}

struct Scope {
    bytes: RangeInclusive<usize>,
    /// The scope that is searched next. A module has none.
    outer: Option<usize>,
    parent_table: Option<String>,
    names: Vec<Definition>,
}

/// What a byte of the text is part of.
#[derive(PartialEq)]
pub(crate) enum Place {
    Code,
    Comment,
    /// A string or a tile's body, which starts at this byte.
    Text(usize),
}

pub(crate) struct Scopes {
    /// The top level first, and each before those within it.
    scopes: Vec<Scope>,
    tables: Vec<Definition>,
    pub modules: Vec<Definition>,
    pieces: Vec<Piece>,
    name_starts: HashSet<usize>,
}

impl Scopes {
    pub fn new(text: &str) -> Scopes {
        let pieces::Reading { items, names, pieces, name_starts, bodies, .. } = pieces::read(text);
        let scopes = Scopes { scopes: Vec::new(), tables: Vec::new(), modules: Vec::new(), pieces, name_starts };
        let mut walk = Walk { scopes, names: &names, bodies: &bodies, producers: HashMap::default() };
        let top = walk.open(0..=text.len(), None);
        walk.body(&items, top);
        walk.scopes
    }

    pub fn place(&self, at: usize) -> Place {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.range.end <= at));
        match piece.filter(|piece| piece.range.start <= at && !self.name_starts.contains(&at)) {
            Some(Piece { kind: Kind::Comment, .. }) => Place::Comment,
            Some(Piece { kind: Kind::Text, range, .. }) => Place::Text(range.start),
            _ => Place::Code,
        }
    }

    /// The wires that can be read at a byte, nearest first, and then the tables.
    pub fn visible(&self, at: usize) -> impl Iterator<Item = &Definition> {
        let inner = self.scopes.iter().rfind(|scope| scope.bytes.contains(&at));
        let scopes = std::iter::successors(inner, |scope| scope.outer.map(|outer| &self.scopes[outer]));
        scopes.flat_map(|scope| &scope.names).chain(&self.tables)
    }

    /// What can follow the names of a path and a dot: the columns and children of a table, or the tables of a schema.
    pub fn members(&self, path: &[&str]) -> Vec<Definition> {
        let [.., last] = path else { return Vec::new() };
        let qualified = path[path.len().saturating_sub(2)..].join(".");
        let named = |name: &str| self.tables.iter().find(|table| table.is_named(name));
        let Some(Definition { name, meaning: Meaning::Table(scope), .. }) = named(&qualified).or(named(last)) else {
            let own_name = |table: &Definition| {
                Some(Definition { name: table.name.strip_prefix(last)?.strip_prefix('.')?.to_owned(), ..table.clone() })
            };
            return self.tables.iter().filter_map(own_name).collect();
        };
        let is_child = |table: &&Definition| matches!(table.meaning, Meaning::Table(own) if self.scopes[own].parent_table.as_ref() == Some(name));
        self.scopes[*scope].names.iter().chain(self.tables.iter().filter(is_child)).cloned().collect()
    }

    /// The definition whose own name starts at a byte.
    pub fn defined_at(&self, at: usize) -> Option<&Definition> {
        let all = self.scopes.iter().flat_map(|scope| &scope.names).chain(&self.tables).chain(&self.modules);
        all.filter(|one| one.meaning != Meaning::Key).find(|one| one.span.start as usize == at)
    }
}

struct Walk<'a> {
    scopes: Scopes,
    names: &'a Interner,
    bodies: &'a [std::ops::Range<usize>],
    /// The elements of each producer so far.
    producers: HashMap<Symbol, Vec<Name>>,
}

impl Walk<'_> {
    fn open(&mut self, bytes: RangeInclusive<usize>, outer: Option<usize>) -> usize {
        self.scopes.scopes.push(Scope { bytes, outer, parent_table: None, names: Vec::new() });
        self.scopes.scopes.len() - 1
    }

    /// Opens the scope that reaches from a header to the end of the next body.
    fn open_body(&mut self, header: Span, outer: Option<usize>) -> usize {
        let start = header.start as usize;
        let body = self.bodies.get(self.bodies.partition_point(|body| body.start < start));
        self.open(start..=body.map_or(start, |body| body.end), outer)
    }

    fn definition(&self, name: Name, meaning: Meaning) -> Definition {
        Definition { name: self.names[name.symbol].to_owned(), span: name.span, meaning, stated_type: None }
    }

    fn define(&mut self, scope: usize, names: &[Name]) {
        let written = names.iter().filter(|name| &self.names[name.symbol] != UNTIL);
        let wires: Vec<_> = written.map(|&name| self.definition(name, Meaning::Wire)).collect();
        self.scopes.scopes[scope].names.extend(wires);
    }

    fn give(&mut self, scope: usize, key: &str, span: Span) {
        let key = Definition { name: key.to_owned(), span, meaning: Meaning::Key, stated_type: Some("u64".to_owned()) };
        self.scopes.scopes[scope].names.push(key);
    }

    fn body(&mut self, items: &Body, scope: usize) {
        for statement in items.iter().map(|item| &item.statement) {
            self.define(scope, statement.names());
            match statement {
                Statement::Table(table) => self.table(table),
                Statement::Module(module) => {
                    self.scopes.modules.push(self.definition(module.name, Meaning::Module));
                    let inner = self.open_body(module.name.span, None);
                    deeper(|| self.body(&module.body, inner));
                    // An output comes after its binding, which is the better place to go to.
                    for param in module.params.iter().chain(&module.outputs) {
                        let stated_type = param.ty.map(|ty| self.names[ty.symbol].to_owned());
                        let wire = Definition { stated_type, ..self.definition(param.name, Meaning::Wire) };
                        self.scopes.scopes[inner].names.push(wire);
                    }
                }
                Statement::Traversal { space, body } => {
                    let inner = self.open_body(space.span, Some(scope));
                    self.define(inner, &self.elements(space));
                    self.give(inner, "cycle", space.span);
                    deeper(|| self.body(body, inner));
                }
                Statement::Producer { name, space } => {
                    let inner = self.open(space.span.start as usize..=space.span.end as usize, Some(scope));
                    let elements = self.elements(space);
                    self.define(inner, &elements);
                    self.producers.insert(name.symbol, elements);
                }
                Statement::Tile(tile) => _ = self.template(&tile.parts, scope),
                Statement::Broken(broken) => {
                    self.define(scope, &broken.names);
                    for &name in &broken.modules {
                        self.scopes.modules.push(self.definition(name, Meaning::Module));
                    }
                }
                _ => {}
            }
        }
    }

    fn table(&mut self, table: &TableDecl) {
        let scope = self.open_body(table.name.span, Some(0));
        self.scopes.tables.push(self.definition(table.name, Meaning::Table(scope)));
        self.body(&table.body, scope);
        self.give(scope, "cycle", table.name.span);
        if let Some(parent) = table.parent {
            self.scopes.scopes[scope].parent_table = Some(self.names[parent.symbol].to_owned());
            self.give(scope, "index", table.name.span);
        }
    }

    fn elements(&self, space: &SpaceExpr) -> Vec<Name> {
        match &space.base {
            Base::Clauses(clauses) => clauses.iter().flat_map(|one| &one.bindings).map(|(name, _)| *name).collect(),
            // All members have the same names.
            Base::Union(members) => members.first().map_or(Vec::new(), |first| deeper(|| self.elements(first))),
            Base::Producer(name) => self.producers.get(&name.symbol).cloned().unwrap_or_default(),
        }
    }

    /// Opens a scope for each `@for`, and gives the byte where the parts end.
    fn template(&mut self, parts: &[TemplatePart], scope: usize) -> u32 {
        let end_of = |part: &TemplatePart| match part {
            TemplatePart::Text(_, span) => span.end,
            TemplatePart::Hole(hole) => hole.span.end,
            TemplatePart::Branch { then, otherwise, span, .. } => {
                deeper(|| self.template(then, scope).max(self.template(otherwise, scope))).max(span.end)
            }
            TemplatePart::Projection { space, body, span, .. } => {
                let inner = self.open(0..=0, Some(scope));
                self.define(inner, &self.elements(space));
                let end = deeper(|| self.template(body, inner)).max(span.end);
                self.scopes.scopes[inner].bytes = span.start as usize..=end as usize;
                end
            }
        };
        parts.iter().map(end_of).max().unwrap_or(0)
    }
}
