//! Finding the module that a name stands for, among files and the standard modules.

use super::syntax::ast::{Body, Interner, Item, Module, Name, ParamDecl, Statement, Symbol};
use super::syntax::{self, Delimiters};
use crate::diagnostics::{Diagnostic, Result, Sources, bail};
use crate::loader::Loader;
use crate::tile::Tile;
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) const STANDARD: &str = include_str!("standard.polydat");

#[derive(Clone)]
pub(super) struct Found {
    pub module: Rc<Module>,
    pub kind: ModuleKind,
}

#[derive(Clone, PartialEq)]
pub(super) enum ModuleKind {
    Defined,
    Standard,
    /// A binding of a file, whose body is the statements that it needs.
    Binding,
}

/// A file's statements, with an index of what they define.
pub(super) struct Parsed {
    pub body: Body,
    pub mistakes: Vec<Diagnostic>,
    /// The modules that it defines. One that did not parse, or is defined twice, is `None`.
    pub modules: HashMap<Symbol, Option<Rc<Module>>>,
    /// An error for each module that is defined again.
    pub duplicates: Vec<Diagnostic>,
    bound: HashSet<Symbol>,
}

pub(super) fn defined_twice(what: &str, names: &Interner, first: Name, second: Name) -> Diagnostic {
    let error = Diagnostic::new(format!("{what}`{}` is defined twice", &names[second.symbol])).at(second.span);
    error.note("it is first defined", first.span)
}

/// Source with LF for each line end, so that its texts do not depend on the editor that saved it.
pub(crate) fn with_lf(text: Arc<str>) -> Arc<str> {
    if !text.contains('\r') {
        return text;
    }
    let text = text.replace("\r\n", "\n");
    // Among lines that end in LF, a lone CR is content.
    if text.matches('\r').count() > text.matches('\n').count() { text.replace('\r', "\n").into() } else { text.into() }
}

/// The files of a compilation, each parsed once.
#[derive(Default)]
pub(super) struct Files {
    pub sources: Sources,
    pub names: Interner,
    listed: HashMap<PathBuf, Rc<[PathBuf]>>,
    parsed: indexmap::IndexMap<PathBuf, Result<Rc<Parsed>>>,
    /// Files that were parsed only to search them. Their spans are not valid.
    searched: HashMap<PathBuf, Rc<Parsed>>,
    standard: Option<HashMap<Symbol, Rc<Module>>>,
    found: HashMap<Symbol, Option<Found>>,
    /// The files whose mistakes were already reported.
    pub blamed: HashSet<usize>,
}

impl Files {
    pub fn parse(&mut self, name: &str, text: Arc<str>, delimiters: &Delimiters) -> Result<Parsed> {
        let text = with_lf(text);
        let offset = self.sources.add(name, text.clone())?;
        let (items, mistakes) = syntax::parse(&text, offset, &mut self.names, delimiters, false);
        Ok(self.index(items.into(), mistakes))
    }

    /// A host's tile is a file of its own, so that errors can point into it.
    pub fn parse_tile(&mut self, tile: &Tile, defaults: &Delimiters) -> Result<(Item, Vec<Diagnostic>)> {
        syntax::check_name(&tile.name, "a tile")?;
        let parsed = tile.text.clone().and_then(|text| {
            let offset = self.sources.add(&format!("<tile {}>", tile.name), text.clone())?;
            syntax::host_tile(tile, &text, offset, &mut self.names, defaults)
        });
        let named = |error: Diagnostic| error.within(format_args!("tile `{}`", tile.name));
        parsed.map(|(item, mistakes)| (item, mistakes.into_iter().map(named).collect())).map_err(named)
    }

    fn index(&self, body: Body, mistakes: Vec<Diagnostic>) -> Parsed {
        let (mut modules, mut firsts, mut duplicates) = (HashMap::default(), HashMap::default(), Vec::new());
        for item in body.iter() {
            match &item.statement {
                Statement::Module(module) => {
                    let (name, first) = (module.name, *firsts.entry(module.name.symbol).or_insert(module.name));
                    let is_first = first.span == name.span;
                    modules.insert(name.symbol, is_first.then(|| module.clone()));
                    duplicates.extend((!is_first).then(|| defined_twice("the module ", &self.names, first, name)));
                }
                Statement::Broken(broken) => {
                    broken.modules.iter().for_each(|name| _ = modules.entry(name.symbol).or_default())
                }
                _ => {}
            }
        }
        let bound = body.iter().flat_map(|item| item.statement.names()).map(|name| name.symbol).collect();
        Parsed { body, mistakes, modules, duplicates, bound }
    }

    pub fn standard(&mut self) -> &HashMap<Symbol, Rc<Module>> {
        self.standard.get_or_insert_with(|| {
            // Its positions are never shown: whatever happens in a standard module is blamed on the call.
            let (items, mistakes) = syntax::parse(STANDARD, 0, &mut self.names, &Delimiters::default(), true);
            assert!(mistakes.is_empty(), "the standard modules parse");
            let module = |item: &Rc<Item>| match &item.statement {
                Statement::Module(module) => Some((module.name.symbol, module.clone())),
                _ => None,
            };
            items.iter().filter_map(module).collect()
        })
    }

    /// For a module that is missing because its file has mistakes: those mistakes, unless already reported, and the
    /// module if its signature parsed.
    pub fn salvage(&mut self, name: Name) -> Option<(Vec<Diagnostic>, Option<Found>)> {
        let (number, file) = self.parsed.iter().enumerate().find_map(|(number, (path, file))| {
            let file = file.as_ref().ok().filter(|file| !file.mistakes.is_empty() || !file.duplicates.is_empty())?;
            let is_own =
                !file.mistakes.is_empty() && path.file_stem().is_some_and(|stem| *stem == self.names[name.symbol]);
            (is_own || file.modules.contains_key(&name.symbol)).then_some((number, file))
        })?;
        let mistakes =
            if self.blamed.insert(number) { [&file.mistakes[..], &file.duplicates].concat() } else { Vec::new() };
        let module = file.modules.get(&name.symbol).cloned().flatten();
        Some((mistakes, module.map(|module| Found { module, kind: ModuleKind::Defined })))
    }

    /// Looks in each folder in turn, and then among the standard modules. Only a definition hides a built-in name, and
    /// in the program's own folder only one in `NAME.polydat`, unless the name `yields` to any.
    pub fn find(
        &mut self,
        name: Name,
        is_node: bool,
        yields: bool,
        folders: &[PathBuf],
        loader: &mut Loader,
    ) -> Result<Option<Found>> {
        if let Some(found) = self.found.get(&name.symbol) {
            return Ok(found.clone());
        }
        let standard = self.standard().get(&name.symbol).cloned();
        let is_built_in = is_node || standard.is_some();
        let mut in_folders = folders.iter().enumerate().map(|(number, folder)| {
            let is_home = number == 0 && loader.home.is_some();
            if yields {
                let own = folder.join(format!("{}.polydat", &self.names[name.symbol]));
                return match self.listing(folder, loader).contains(&own) && self.may_offer(&own, name, false, loader) {
                    true => self.find_in_own_file(folder, name, false, loader),
                    // The programs of a folder have columns such as `day`, which are no reason to lose the node.
                    false => self.find_in_any_file(folder, name, is_home, loader),
                };
            }
            match self.find_in_own_file(folder, name, is_built_in, loader)? {
                None if !(is_built_in && is_home) => self.find_in_any_file(folder, name, is_built_in, loader),
                found => Ok(found),
            }
        });
        let found = in_folders.find_map(Result::transpose).transpose()?;
        let found = found.or(standard.map(|module| Found { module, kind: ModuleKind::Standard }));
        self.found.insert(name.symbol, found.clone());
        Ok(found)
    }

    /// The binding in the program's folder that `find` passed over for a node.
    pub fn find_binding(&mut self, name: Name, loader: &mut Loader) -> Option<Found> {
        self.find_in_any_file(&loader.home.clone()?, name, false, loader).ok()?
    }

    /// The name of each module that was found in a file, where it is defined.
    pub fn found_in_files(&self) -> impl Iterator<Item = Name> {
        self.found.values().flatten().filter(|found| found.kind != ModuleKind::Standard).map(|found| found.module.name)
    }

    fn listing(&mut self, folder: &Path, loader: &Loader) -> Rc<[PathBuf]> {
        self.listed.entry(folder.to_owned()).or_insert_with(|| loader.modules_in(folder).into()).clone()
    }

    /// Looks in `NAME.polydat`.
    fn find_in_own_file(
        &mut self,
        folder: &Path,
        name: Name,
        is_built_in: bool,
        loader: &mut Loader,
    ) -> Result<Option<Found>> {
        let own = folder.join(format!("{}.polydat", &self.names[name.symbol]));
        if !self.listing(folder, loader).contains(&own) || is_built_in && !self.may_offer(&own, name, true, loader) {
            return Ok(None);
        }
        let file = self.load(&own, loader).map_err(|error| error.at(name.span))?;
        match self.offer(&file, name, is_built_in)? {
            None => {
                let function = &self.names[name.symbol];
                bail!(name.span => "unknown function `{function}`: it is no node, and `{}` neither defines nor binds it", own.display())
            }
            found => Ok(found),
        }
    }

    fn find_in_any_file(
        &mut self,
        folder: &Path,
        name: Name,
        is_built_in: bool,
        loader: &mut Loader,
    ) -> Result<Option<Found>> {
        for path in self.listing(folder, loader).iter() {
            if self.may_offer(path, name, is_built_in, loader)
                && let Ok(file) = self.load(path, loader)
            {
                return self.offer(&file, name, is_built_in);
            }
        }
        Ok(None)
    }

    /// Whether a file offers a module, or would but for its mistakes. This does not make it part of the program.
    fn may_offer(&mut self, path: &Path, name: Name, definitions_only: bool, loader: &mut Loader) -> bool {
        let file = match self.searched.get(path) {
            Some(file) => file.clone(),
            None => {
                let may_hold = |text: &Arc<str>| {
                    text.contains(&self.names[name.symbol]) && (!definitions_only || text.contains("->"))
                };
                let Some(text) = loader.peek(path).ok().filter(may_hold) else { return false };
                let (items, mistakes) =
                    syntax::parse(&with_lf(text), 0, &mut self.names, &Delimiters::default(), false);
                let file = Rc::new(self.index(items.into(), mistakes));
                self.searched.insert(path.to_owned(), file.clone());
                file
            }
        };
        file.modules.contains_key(&name.symbol)
            || file.mistakes.is_empty() && matches!(self.offer(&file, name, definitions_only), Ok(Some(_)))
    }

    /// Parses a file once, and fails with its first mistake.
    fn load(&mut self, path: &Path, loader: &mut Loader) -> Result<Rc<Parsed>> {
        if !self.parsed.contains_key(path) {
            let name = path.display().to_string();
            let file = loader.text(path).and_then(|text| self.parse(&name, text, &Delimiters::default()));
            self.parsed.insert(path.to_owned(), file.map(Rc::new));
        }
        let file = self.parsed[path].clone()?;
        file.mistakes.first().cloned().map_or(Ok(file), Err)
    }

    fn offer(&self, file: &Parsed, name: Name, definitions_only: bool) -> Result<Option<Found>> {
        match (file.modules.get(&name.symbol), file.duplicates.first()) {
            (Some(_), Some(duplicate)) => Err(duplicate.clone()),
            (Some(module), None) => Ok(module.clone().map(|module| Found { module, kind: ModuleKind::Defined })),
            _ if definitions_only || !file.bound.contains(&name.symbol) => Ok(None),
            _ => Ok(self.binding_as_module(&file.body, name.symbol)),
        }
    }

    fn binding_as_module(&self, body: &Body, symbol: Symbol) -> Option<Found> {
        let definitions = body.iter().enumerate().filter(|(_, item)| item.statement.is_definition());
        // Every definition of a name is taken along, so that a second one is refused as it is in a program.
        let mut bound: HashMap<_, Vec<_>> = HashMap::default();
        for (index, item) in definitions {
            item.statement.names().iter().for_each(|&name| bound.entry(name.symbol).or_default().push((index, name)));
        }
        let is_wire = |index: usize| !matches!(body[index].statement, Statement::Producer { .. });
        let &(_, name) = bound.get(&symbol)?.iter().find(|&&(index, _)| is_wire(index))?;
        let calls_itself = |index: usize| body[index].calls.iter().any(|call| call.name.symbol == symbol);
        let mut needed = Vec::new();
        let mut free = Vec::new();
        let mut pending = vec![symbol];
        let mut seen = HashSet::default();
        while let Some(read) = pending.pop() {
            match bound.get(&read) {
                _ if !seen.insert(read) => {}
                Some(places) if places.iter().any(|&(index, _)| calls_itself(index)) => return None,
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
        let untyped = |symbol| ParamDecl { name: Name { symbol, ..name }, ty: None, constant: false };
        let module = Module {
            name,
            params: free.into_iter().map(untyped).collect(),
            outputs: vec![untyped(symbol)],
            body: needed.into_iter().map(|index| body[index].clone()).collect(),
        };
        Some(Found { module: Rc::new(module), kind: ModuleKind::Binding })
    }
}
