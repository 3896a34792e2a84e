//! Which of a call's outputs are taken: by name, or by position.

use super::Lowerer;
use super::call::Callee;
use super::frame::Resolution;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::syntax::ast::{Expr, ExprKind, Name, Statement};
use crate::library;

#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    First,
    /// `call(…).name`
    Named(Name),
    /// `(a, _, b) := call(…)`, where `None` skips one.
    Pattern(&'a [Option<Name>]),
}

/// The place of the output that a name such as `guest_email` or `last_name` asks for.
fn place_meant(name: &str, outputs: &[&str]) -> Option<usize> {
    let name = ["_name", "_number", "_address"].iter().find_map(|word| name.strip_suffix(word)).unwrap_or(name);
    let is_meant = |output: &&str| name.strip_suffix(output).is_some_and(|rest| rest.is_empty() || rest.ends_with('_'));
    outputs.iter().position(is_meant)
}

impl Lowerer<'_> {
    /// The names of a function's outputs, if it is a node that has several.
    fn node_outputs(&mut self, function: Name) -> &'static [&'static str] {
        let outputs = library::find(self.text(function)).map_or(&[][..], |node| node.outputs);
        if outputs.is_empty() || matches!(self.resolve_callee(function), Ok(Some(Callee::Node(_)))) {
            outputs
        } else {
            &[]
        }
    }

    /// Refuses `email := person(cycle)`, which would give the first output under the name of another.
    pub(super) fn check_first_output(&mut self, name: Name, value: &Expr) -> Result<()> {
        let ExprKind::Call(function, ..) = value.kind else { return Ok(()) };
        let outputs = self.node_outputs(function);
        let Some(place @ 1..) = place_meant(self.text(name), outputs) else { return Ok(()) };
        let (function, first, meant) = (self.text(function), outputs[0], outputs[place]);
        let error = Diagnostic::new(format!("this gives the output `{first}` of `{function}`, not `{meant}`"));
        let error = error.at(value.span).help(format!("name the output: `{function}(…).{meant}`"));
        Err(error.patch([(value.span.after(), format!(".{meant}"))]))
    }

    /// The help for `home.city`, where `home` is bound to the first output of a node that also has `city`.
    pub(super) fn other_output_help(&mut self, name: Name, field: &str) -> Option<String> {
        let Resolution::Statement(frame, number, _) = self.resolve_name(name.symbol)? else { return None };
        let Statement::Binding { value, .. } = &self.frames[frame].items[number].statement else { return None };
        let ExprKind::Call(function, ..) = value.kind else { return None };
        let (first, others) = self.node_outputs(function).split_first()?;
        let (own, function) = (self.text(name), self.text(function));
        let example = format!("({first}, {field}) := {function}(…)");
        let help = format!("`{own}` is only the output `{first}`; name those that you need, as in `{example}`");
        others.contains(&field).then_some(help)
    }

    /// The indices of the wanted outputs among a function's `count`. `names` is empty if they have none.
    pub(super) fn output_places(
        &self,
        function: Name,
        (names, count): (&[&str], usize),
        wanted: Wanted<'_>,
    ) -> Result<Vec<usize>> {
        let listed = || crate::diagnostics::cut(&format!("its outputs are ({})", names.join(", ")), 400);
        let pattern = match wanted {
            Wanted::First => return Ok(vec![0]),
            Wanted::Named(name) => {
                if let Some(place) = names.iter().position(|&own| own == self.text(name)) {
                    return Ok(vec![place]);
                }
                let error = Diagnostic::new(format!("`{}` has no output `{}`", self.text(function), self.text(name)));
                let help = match (names, count) {
                    ([], 1) => "it gives one value; there are no methods, so call a function on that",
                    ([], _) => "its outputs have no names; take them apart with `(a, b) := …`",
                    _ => &listed(),
                };
                return Err(self.suggest(error.at(name.span).help(help), name, names.iter().copied()));
            }
            Wanted::Pattern(pattern) => pattern,
        };
        let places: foldhash::HashMap<_, _> = names.iter().copied().zip(0..).collect();
        // A `_` in front only hides a column.
        let place_of = |name: Name| {
            places.get(self.text(name)).or_else(|| places.get(self.text(name).trim_start_matches('_'))).copied()
        };
        if let Some(by_name) = pattern.iter().map(|name| name.and_then(place_of)).collect() {
            return Ok(by_name);
        }
        let bound: Vec<_> = pattern.iter().enumerate().filter_map(|(place, name)| Some((place, (*name)?))).collect();
        if pattern.len() > count {
            let at = bound.iter().find(|&&(place, _)| place >= count).map_or(function.span, |(_, extra)| extra.span);
            let error = format!("there are {} names, but `{}` gives only {count}", pattern.len(), self.text(function));
            return Err(Diagnostic::new(error).at(at));
        }
        // A module's outputs may have names such as `x`, which end many others by chance.
        let is_node = library::find(self.text(function)).is_some_and(|node| node.outputs == names);
        let meant = |name| place_of(name).or_else(|| place_meant(self.text(name), names).filter(|_| is_node));
        if let Some(&(place, name)) = bound.iter().find(|&&(place, name)| meant(name).is_some_and(|own| own != place)) {
            let (own, function) = (self.text(name), self.text(function));
            let error = format!("`{own}` stands in the place of the output `{}` of `{function}`", names[place]);
            let help = format!("{}: use only those names, or keep their order and skip with `_`", listed());
            return Err(Diagnostic::new(error).at(name.span).help(help));
        }
        Ok(bound.into_iter().map(|(place, _)| place).collect())
    }
}
