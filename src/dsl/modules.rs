//! Finding the module that a name stands for, among files and the standard modules.

use super::syntax::ast::{Body, Item, Module, Name, Names, Param, Statement, Symbol};
use super::syntax::{self, Delimiters};
use crate::error::{Result, bail};
use crate::loader::Loader;
use crate::source::Sources;
use crate::tile::Tile;
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) const STANDARD: &str = include_str!("standard.polydat");

#[derive(Clone)]
pub(super) struct Found {
    pub module: Rc<Module>,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Defined,
    Standard,
    /// A binding of a file, whose body is the statements that it needs.
    Binding,
}

/// The files of a compilation, each parsed once.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    pub names: Names,
    parsed: HashMap<PathBuf, Result<Body>>,
    standard: Option<HashMap<Symbol, Rc<Module>>>,
    found: HashMap<Symbol, Option<Found>>,
}

impl Files {
    pub fn parse(&mut self, name: &str, text: Arc<str>, delimiters: &Delimiters) -> Result<Vec<Rc<Item>>> {
        let offset = self.sources.add(name, text.clone())?;
        syntax::parse(&text, offset, &mut self.names, delimiters, false)
    }

    /// A host's tile is a file of its own, so that errors can point into it.
    pub fn parse_tile(&mut self, tile: &Tile, defaults: &Delimiters) -> Result<Item> {
        syntax::check_name(&tile.name, "a tile")?;
        let item = tile.text.clone().and_then(|text| {
            let offset = self.sources.add(&format!("<tile {}>", tile.name), text.clone())?;
            syntax::host_tile(tile, &text, offset, &mut self.names, defaults)
        });
        item.map_err(|error| error.within(format_args!("tile `{}`", tile.name)))
    }

    /// The modules that a file defines.
    pub fn definitions(&self, body: &[Rc<Item>]) -> Result<HashMap<Symbol, Rc<Module>>> {
        let mut modules = HashMap::default();
        for item in body.iter() {
            if let Statement::Module(module) = &item.statement
                && modules.insert(module.name.symbol, module.clone()).is_some()
            {
                bail!(module.name.span => "the module `{}` is defined twice", &self.names[module.name.symbol]);
            }
        }
        Ok(modules)
    }

    pub fn standard(&mut self) -> &HashMap<Symbol, Rc<Module>> {
        if self.standard.is_none() {
            // Its positions are never shown: whatever happens in a standard module is blamed on the call.
            let body = syntax::parse(STANDARD, 0, &mut self.names, &Delimiters::default(), true);
            self.standard = Some(body.and_then(|body| self.definitions(&body)).expect("the standard modules parse"));
        }
        self.standard.get_or_insert_default()
    }

    /// Looks in each folder in turn, and then among the standard modules. Only a definition hides a built-in name.
    pub fn find(
        &mut self,
        name: Name,
        is_node: bool,
        folders: &[PathBuf],
        loader: &mut Loader,
    ) -> Result<Option<Found>> {
        if let Some(found) = self.found.get(&name.symbol) {
            return Ok(found.clone());
        }
        let standard = self.standard().get(&name.symbol).cloned();
        let mut in_folders =
            folders.iter().map(|folder| self.find_in(folder, name, is_node || standard.is_some(), loader));
        let found = in_folders
            .find_map(Result::transpose)
            .transpose()?
            .or(standard.map(|module| Found { module, kind: Kind::Standard }));
        self.found.insert(name.symbol, found.clone());
        Ok(found)
    }

    fn find_in(&mut self, folder: &Path, name: Name, is_built_in: bool, loader: &mut Loader) -> Result<Option<Found>> {
        let (paths, own) = (loader.modules_in(folder), folder.join(format!("{}.polydat", &self.names[name.symbol])));
        if paths.contains(&own) {
            let body = self.load(&own, loader).map_err(|error| error.at(name.span))?;
            match self.offer(&body, name, is_built_in)? {
                None if is_built_in => {}
                None => {
                    bail!(name.span => "`{}` neither defines nor binds `{}`", own.display(), &self.names[name.symbol])
                }
                found => return Ok(found),
            }
        }
        let mut offers = paths.iter().map(|path| {
            // Most programs call some built-in name, and most files define no module.
            if is_built_in && !loader.text(path).is_ok_and(|text| text.contains("->")) {
                return Ok(None);
            }
            self.load(path, loader).map_or(Ok(None), |body| self.offer(&body, name, is_built_in))
        });
        offers.find_map(Result::transpose).transpose()
    }

    fn load(&mut self, path: &Path, loader: &mut Loader) -> Result<Body> {
        if !self.parsed.contains_key(path) {
            let body = loader
                .text(path)
                .and_then(|text| self.parse(&path.display().to_string(), text, &Delimiters::default()));
            self.parsed.insert(path.to_owned(), body.map(Body::from));
        }
        self.parsed[path].clone()
    }

    fn offer(&self, body: &Body, name: Name, definitions_only: bool) -> Result<Option<Found>> {
        if body
            .iter()
            .any(|item| matches!(&item.statement, Statement::Module(module) if module.name.symbol == name.symbol))
        {
            return Ok(self
                .definitions(body)?
                .remove(&name.symbol)
                .map(|module| Found { module, kind: Kind::Defined }));
        }
        Ok(if definitions_only { None } else { self.binding_as_module(body, name.symbol) })
    }

    fn binding_as_module(&self, body: &Body, symbol: Symbol) -> Option<Found> {
        let definitions = body.iter().enumerate().filter(|(_, item)| item.statement.is_definition());
        // Every definition of a name is taken along, so that a second one is refused as it is in a program.
        let mut bound: HashMap<_, Vec<_>> = HashMap::default();
        for (index, item) in definitions {
            item.statement.names().iter().for_each(|&name| bound.entry(name.symbol).or_default().push((index, name)));
        }
        let &(_, name) = bound
            .get(&symbol)?
            .iter()
            .find(|(index, _)| !matches!(body[*index].statement, Statement::Producer { .. }))?;
        let (mut needed, mut free, mut pending, mut seen) = (Vec::new(), Vec::new(), vec![symbol], HashSet::default());
        while let Some(read) = pending.pop() {
            match bound.get(&read) {
                _ if !seen.insert(read) => {}
                Some(places)
                    if places
                        .iter()
                        .any(|&(index, _)| body[index].calls.iter().any(|call| call.name.symbol == symbol)) =>
                {
                    return None;
                }
                Some(places) => {
                    needed.extend(places.iter().map(|&(index, _)| index));
                    pending.extend(places.iter().flat_map(|&(index, _)| &body[index].reads));
                }
                None => free.push(read),
            }
        }
        needed.sort_unstable();
        needed.dedup();
        let producers = needed.iter().filter_map(|&index| {
            if let Statement::Producer { space, .. } = &body[index].statement { Some(space) } else { None }
        });
        let elements: Vec<_> = producers.flat_map(|space| space.element_names()).collect();
        free.retain(|symbol| !elements.contains(symbol) && !matches!(&self.names[*symbol], "true" | "false" | "null"));
        free.sort_by_key(|&symbol| &self.names[symbol]);
        let untyped = |symbol| Param { name: Name { symbol, ..name }, ty: None, constant: false };
        let module = Module {
            name,
            params: free.into_iter().map(untyped).collect(),
            outputs: vec![untyped(symbol)],
            body: needed.into_iter().map(|index| body[index].clone()).collect(),
        };
        Some(Found { module: Rc::new(module), kind: Kind::Binding })
    }
}
