//! Sites: the calls that get a label and a key from where they stand, so that each is a random stream of its own.

use super::Lowerer;
use super::call::Callee;
use crate::dsl::modules::Kind as ModuleKind;
use crate::dsl::syntax::ast::{Item, Mention, Module, Name, Statement, Symbol};
use crate::error::{Diagnostic, Result};
use crate::graph::deeper;
use crate::source::Span;
use crate::value::{Type, Wire};
use foldhash::HashMap;
use std::rc::Rc;

/// Where an expression stands. Nothing is worked out from it until a site is met.
#[derive(Clone, Default)]
pub(super) struct Standing {
    /// The statement in whose text it is.
    pub item: Option<Rc<Item>>,
    pub owner: Owner,
    pub key: Key,
}

#[derive(Clone, Default)]
pub(super) enum Owner {
    #[default]
    Top,
    Table(Symbol),
    /// A module's call, with its number among the calls of its statement.
    Call(Rc<Standing>, u32),
}

#[derive(Clone, Default)]
pub(super) enum Key {
    #[default]
    Top,
    Row(Wire),
    /// The outer key, and the number of a repetition, an activation or an activation's cycle.
    Within(Rc<Key>, Wire),
}

impl Key {
    pub fn within(&self, number: Wire) -> Key {
        Key::Within(Rc::new(self.clone()), number)
    }
}

/// What was worked out for sites.
#[derive(Default)]
pub(super) struct Sites {
    /// For each call of a statement, how many sites are written before it. The statement is held, so that its
    /// address stays its own.
    earlier: HashMap<*const Item, (Rc<Item>, Vec<u32>)>,
    holders: HashMap<*const Module, bool>,
    top_key: Option<Wire>,
}

impl Lowerer<'_> {
    /// The label of call number `call` of the statement that is being lowered.
    pub(super) fn label(&mut self, call: u32, span: Span) -> Result<String> {
        let (mut parts, mut standing, mut call) = (Vec::new(), self.standing.clone(), call);
        loop {
            let item = standing.item.clone().expect("every expression is in a statement");
            let name = item.statement.names().first().map_or("#for", |&name| self.text(name)).to_owned();
            parts.push(match self.sites_before(&item, call) {
                0 => name,
                earlier => format!("{name}#{}", earlier + 1),
            });
            match standing.owner {
                Owner::Call(outer, number) => (standing, call) = (Standing::clone(&outer), number),
                Owner::Table(table) => break parts.push(self.files.names[table].to_owned()),
                Owner::Top => break,
            }
        }
        parts.reverse();
        let label = parts.join(".");
        self.spend(label.len() / 16, span).map(|()| label)
    }

    fn sites_before(&mut self, item: &Rc<Item>, call: u32) -> u32 {
        if !self.sites.earlier.contains_key(&Rc::as_ptr(item)) {
            let mut count = 0;
            let before = |&mention: &Mention| {
                let next = count + u32::from(self.is_site(mention));
                std::mem::replace(&mut count, next)
            };
            let earlier = item.calls.iter().map(before).collect();
            self.sites.earlier.insert(Rc::as_ptr(item), (item.clone(), earlier));
        }
        self.sites.earlier[&Rc::as_ptr(item)].1.get(call as usize).copied().unwrap_or(0)
    }

    /// A call that does not resolve is none. It is refused when its turn comes.
    fn is_site(&mut self, Mention { name, has_arguments }: Mention) -> bool {
        let module = match self.resolve(name) {
            Ok(Some(Callee::Node(node))) => return node.name == "permute" || node.name == "draw" && !has_arguments,
            Ok(Some(Callee::Module(found))) if found.kind != ModuleKind::Standard => found.module,
            _ => return false,
        };
        // Until it is known, a module that calls itself holds none.
        if let Some(&holds) = self.sites.holders.get(&Rc::as_ptr(&module)) {
            return holds;
        }
        self.sites.holders.insert(Rc::as_ptr(&module), false);
        let mut calls = module.body.iter().flat_map(|item| &item.calls);
        let holds = deeper(|| calls.any(|&mention| self.is_site(mention)));
        self.sites.holders.insert(Rc::as_ptr(&module), holds);
        holds
    }

    pub(super) fn key_wire(&mut self, key: &Key, span: Span) -> Result<Wire> {
        self.spend(1, span)?;
        match key {
            Key::Row(cycle) => Ok(*cycle),
            Key::Within(outer, number) => {
                let outer = deeper(|| self.key_wire(outer, span))?;
                let b = self.build();
                Ok(b.add(b.hash(outer), *number))
            }
            Key::Top if self.tables.is_empty() => {
                let wire = self.sites.top_key.map_or_else(|| self.first_input(span), Ok)?;
                Ok(*self.sites.top_key.insert(wire))
            }
            Key::Top => Ok(self.build().constant(0u64)),
        }
    }

    /// The first input that is declared or, if none is, the first that is read. A program with neither gets `cycle`.
    fn first_input(&mut self, span: Span) -> Result<Wire> {
        let (cycle, items) = (self.files.names.intern("cycle"), self.frames[0].items.clone());
        if let Some(number) = items.iter().position(|item| matches!(item.statement, Statement::Input { .. })) {
            let (name, wire) = (items[number].statement.names()[0], self.statement_outputs(0, number)?[0]);
            if self.type_of(wire) == Type::U64 {
                return Ok(wire);
            }
            let (name, ty) = (self.text(name), self.type_of(wire));
            let error = Diagnostic::new(format!("`draw()` needs the first input to be a u64, but `{name}` is a {ty}"));
            return Err(error.at(span).help("declare `input cycle: u64` first, or write `draw(x, \"label\")`"));
        }
        let is_free = |symbol: &Symbol| {
            !self.frames[0].defined.contains_key(symbol)
                && !matches!(&self.files.names[*symbol], "true" | "false" | "null")
        };
        let wired = items.iter().filter(|item| item.statement.is_definition());
        let wired = wired.filter(|item| !matches!(item.statement, Statement::Producer { .. }));
        let Some(symbol) = wired.flat_map(|item| &item.reads).copied().chain([cycle]).find(is_free) else {
            return Ok(self.hidden_input(Type::U64, None));
        };
        let outer = (self.frame, self.producer_depth);
        (self.frame, self.producer_depth) = (0, 0);
        let wire = match self.inferred.is_some() || self.meaning(symbol).is_some() {
            true => self.wire_named(Name { symbol, span }),
            false => self.input(Name { symbol, span }, Type::U64),
        };
        (self.frame, self.producer_depth) = outer;
        wire
    }
}
