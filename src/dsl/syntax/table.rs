//! The header of a table, and its keys.

use super::ast::{Item, KeyDecl, Modifiers, Name, Statement, TableDecl, UNTIL};
use super::lex::Token;
use super::parser::Parser;
use crate::diagnostics::{Result, bail};
use std::rc::Rc;

impl Parser<'_, '_> {
    pub fn table(&mut self) -> Result<Statement> {
        let start = self.bump();
        if self.context.depth > 0 {
            bail!(start => "a table stands only at the top level; to nest it, write `table NAME per PARENT rows …`");
        }
        self.keys = Some(Vec::new());
        self.rest_of_table().inspect_err(|_| self.keys = None)
    }

    fn rest_of_table(&mut self) -> Result<Statement> {
        let (name, parts) = self.table_name("the table's name")?;
        let parent = self.eat_word("per").then(|| self.table_name("the name of the parent table")).transpose()?;
        let parent = parent.map(|(name, _)| name);
        let Some(header) = self.header_clause("rows", "#rows")? else {
            return Err(self.unexpected("`rows` and the number of rows"));
        };
        let ending = self.header_clause("until", UNTIL)?;
        let order = self.eat_word("order").then(|| self.order_by()).transpose()?;
        while self.starts_key() {
            self.key()?;
        }
        if matches!(self.word(), Some("order" | "until")) {
            return Err(self.unexpected("`{`").help("the keys come last in a table's header"));
        }
        let until = ending.as_ref().map(|item| item.statement.names()[0]);
        let body = self.body()?.iter().cloned().chain(ending).collect();
        let keys = self.keys.take().unwrap_or_default();
        Ok(Statement::Table(Rc::new(TableDecl { name, parts, parent, header, until, order, keys, body })))
    }

    /// The expression after a keyword of a table's header, as a binding of a name that no program can spell.
    fn header_clause(&mut self, keyword: &str, name: &str) -> Result<Option<Rc<Item>>> {
        let name = Name { symbol: self.context.names.intern(name), span: self.span() };
        if !self.eat_word(keyword) {
            return Ok(None);
        }
        let value = self.expression()?;
        Ok(Some(self.finish_item(Statement::Binding { name, modifiers: Modifiers::default(), ty: None, value })))
    }

    fn order_by(&mut self) -> Result<Name> {
        if !self.eat_word("by") {
            return Err(self.unexpected("`by` and the name of a column"));
        }
        let column = self.name("the name of a column")?;
        if self.peek() == Token::Mark(b'{') || self.starts_key() {
            return Ok(column);
        }
        Err(self.unexpected("`{`").help(match self.word() {
            Some("until") => "`until` comes before `order by`",
            _ => "rows rise by one column; for any other order, compute a hidden one, such as `_rank := -score`",
        }))
    }

    /// Whether a key is next. Outside a table, `unique(` starts a module.
    pub fn starts_key(&self) -> bool {
        match self.word() {
            Some("primary") => self.spelling(&self.after(&self.next)).eq_ignore_ascii_case("key"),
            Some("unique") => self.keys.is_some() && matches!(self.second(), Token::Mark(b'(') | Token::Word),
            _ => false,
        }
    }

    /// Adds the key that is next to those of the table.
    pub fn key(&mut self) -> Result<()> {
        const HELP: &str = "a table states its keys as `primary key (a, b)` and `unique (a)`";
        let (is_primary, start) = (self.word() == Some("primary"), self.bump());
        if is_primary && !self.eat_word("key") {
            return Err(self.unexpected("`key`").help(HELP));
        } else if self.peek() != Token::Mark(b'(') {
            return Err(self.unexpected("the columns of the key in parentheses").help(HELP));
        }
        let columns = self.names(|this| this.name("the name of a column"))?;
        let span = self.since(start);
        let Some(keys) = &mut self.keys else {
            bail!(span => "only a table has a key"; help "put the columns and the key in `table NAME rows 100 {{ … }}`")
        };
        keys.push(KeyDecl { is_primary, columns, span });
        Ok(())
    }

    /// `name` or `schema.name`: as one name, and in its parts.
    fn table_name(&mut self, wanted: &str) -> Result<(Name, (Option<Name>, Name))> {
        let first = self.name(wanted)?;
        if !self.eat_mark(b'.') {
            return Ok((first, (None, first)));
        }
        let own = self.name(wanted)?;
        if self.peek() == Token::Mark(b'.') {
            bail!(self.span() => "a table's name has at most a schema before it";
                help "write `schema.table`; a name that holds a dot goes in backticks");
        }
        Ok((self.context.names.qualified(first, own), (Some(first), own)))
    }
}
