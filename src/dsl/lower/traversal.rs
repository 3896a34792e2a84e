//! Traversals: a loop over tuples around a loop over each activation's cycles.

use super::Lowerer;
use super::frame::FrameKind;
use super::space::Entered;
use crate::diagnostics::{Result, bail};
use crate::dsl::syntax::ast::{self, Expr, Name, Statement};
use crate::dsl::{CompiledBody, Named, Role, Traversal};
use crate::ir::{Wire, deeper};

impl Lowerer<'_> {
    /// Lowers the current frame's traversals, after its other statements. Those that fail are left out.
    pub(super) fn traversals(&mut self, items: &ast::Body) -> Vec<Traversal> {
        let mut traversals = Vec::new();
        for (number, item) in items.iter().enumerate() {
            if let Statement::Traversal { space, body } = &item.statement {
                self.move_to(self.frame, number);
                traversals.extend(self.recover(|this| deeper(|| this.traversal(space, body))));
            }
        }
        traversals
    }

    fn traversal(&mut self, space: &ast::SpaceExpr, items: &ast::Body) -> Result<Traversal> {
        let Entered { head: activations, elements, poisoned } = self.enter_space(space)?;
        self.blame("the loop", space.span);
        let (cycle, cycle_symbol) = (self.graph.enter_loop(), self.files.names.intern("cycle"));
        let outer = self.open_frame(FrameKind::Traversal, Some(self.frame));
        self.frames[self.frame].given.insert(cycle_symbol, cycle);
        self.frames[self.frame].poisoned.extend(poisoned);
        self.frames[self.frame].location.key = self.location.key.within(activations.index).within(cycle);
        let mut wires = Vec::new();
        for (name, wire) in elements {
            if self.frames[self.frame].given.insert(name.symbol, wire).is_some() {
                bail!(name.span => "an element cannot be named `cycle`, which is the body's own count");
            }
            wires.push(self.named(self.text(name).to_owned(), wire, Role::Element, name.span));
        }
        let statements =
            items.iter().map(|item| &item.statement).filter(|statement| !matches!(statement, Statement::Input { .. }));
        if let Some(&name) =
            statements.flat_map(Statement::names).find(|name| self.frames[self.frame].given.contains_key(&name.symbol))
        {
            bail!(name.span => "`{}` is given by the traversal, so its body cannot define it", self.text(name));
        }
        wires.push(self.named("cycle".to_owned(), cycle, Role::Input, space.span));
        wires.extend(self.body(items, 0..items.len()));

        let is_constant = |named: &&Named| matches!(named.role, Role::Binding(modifiers) if modifiers.constant);
        let constants = wires.iter().filter(is_constant).map(|named| named.wire).collect();
        let cycles = self.recover(|this| this.activation_cycles(items));
        let traversals = self.traversals(items);
        let assertions = std::mem::take(&mut self.frames[self.frame].assertions);
        self.close_frame(outer);
        self.graph.leave_loop();
        self.graph.leave_loop();
        let body = CompiledBody { wires, assertions, traversals };
        Ok(Traversal { span: space.span, activations, constants, cycles: cycles?, cycle, body })
    }

    /// What an `input` statement in a body stands for.
    pub(super) fn body_cycle(&mut self, name: Name) -> Result<Wire> {
        if self.text(name) != "cycle" {
            bail!(name.span => "the only input of a traversal's body is `cycle`; make `{}` an element or an extern", self.text(name));
        }
        self.wire_named(name)
    }

    /// A `const` of a body, which is computed once in each activation.
    pub(super) fn activation_constant(
        &mut self,
        name: Name,
        ty: Option<&ast::DeclaredType>,
        value: &Expr,
    ) -> Result<Wire> {
        let cycles = self.graph.scope;
        self.graph.leave_loop();
        let wire = self.bound_value(name, ty, value)?;
        self.graph.scope = cycles;
        if self.graph[wire].scope == cycles {
            bail!(name.span => "`{}` is `const`, so it is computed once in each activation and cannot depend on `cycle`", self.text(name));
        }
        self.marked.push(wire);
        Ok(wire)
    }
}
