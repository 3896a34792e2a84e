//! The one trait through which a host calls any engine.

use crate::diagnostics::{Diagnostic, Error, ErrorKind, Result, Sources, quoted};
use crate::ir::Input;
use crate::value::{Type, Value, ValueRef, View};
use std::sync::Arc;

/// An input or extern of a program, resolved once by [`Kernel::input_index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputIndex(usize);

/// An output of a program, resolved once by [`Kernel::output_index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OutputIndex(usize);

/// The work that a kernel has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The pulls of outputs.
    pub pulls: u64,
    /// The costly steps that ran: host nodes, tiles, and the library's costly nodes. A later release may count fewer.
    pub steps: u64,
}

/// One running copy of a program: set its inputs, and pull its outputs.
///
/// Inputs start at zero, and externs at their starting values. After any error the kernel still works.
///
/// ```
/// let mut kernel = polydat::compile("input n: u64  label := \"row {n * 2}\"")?.kernel();
/// let (n, label) = (kernel.input_index("n")?, kernel.output_index("label")?);
/// kernel.set_input_at(n, 21u64.into())?;
/// assert_eq!(kernel.pull_at(label)?.as_str(), Some("row 42"));
/// # Ok::<(), polydat::Error>(())
/// ```
pub trait Kernel: Send + sealed::Sealed {
    /// The index of an input, an extern or a `shared` binding.
    fn input_index(&self, name: &str) -> Result<InputIndex, Error>;

    /// The index of an output.
    fn output_index(&self, name: &str) -> Result<OutputIndex, Error>;

    /// Sets an input to a value of its own type. Only an extern without a default may be set to None.
    fn set_input_at(&mut self, index: InputIndex, value: Value) -> Result<(), Error>;

    /// Evaluates an output. The value is borrowed from the kernel.
    fn pull_at(&mut self, index: OutputIndex) -> Result<ValueRef<'_>, Error>;

    /// Sets some inputs, and puts the value of each of some outputs beside its index. For numbers this is a little
    /// quicker than the single calls. It stops at the first error.
    ///
    /// ```
    /// use polydat::Value;
    ///
    /// let mut kernel = polydat::compile("input a: u64  input b: u64  both := a + b  times := a * b")?.kernel();
    /// let inputs = [(kernel.input_index("a")?, Value::from(6u64)), (kernel.input_index("b")?, Value::from(7u64))];
    /// let mut outputs = [(kernel.output_index("both")?, Value::NONE), (kernel.output_index("times")?, Value::NONE)];
    /// kernel.set_and_pull(&inputs, &mut outputs)?;
    /// assert_eq!(outputs.map(|(_, value)| value.as_ref().as_u64()), [Some(13), Some(42)]);
    /// # Ok::<(), polydat::Error>(())
    /// ```
    fn set_and_pull(
        &mut self,
        inputs: &[(InputIndex, Value)],
        outputs: &mut [(OutputIndex, Value)],
    ) -> Result<(), Error>;

    /// The work done so far, so that a host can see what a call did as well as how long it took.
    fn counts(&self) -> Counts;

    /// [`set_input_at`](Kernel::set_input_at) by name.
    fn set_input(&mut self, name: &str, value: Value) -> Result<(), Error> {
        self.set_input_at(self.input_index(name)?, value)
    }

    /// [`pull_at`](Kernel::pull_at) by name.
    fn pull(&mut self, name: &str) -> Result<ValueRef<'_>, Error> {
        self.pull_at(self.output_index(name)?)
    }
}

mod sealed {
    pub trait Sealed {}
}

type Names = indexmap::IndexMap<String, usize, foldhash::fast::RandomState>;

/// The names and types of a program's inputs, and the names of its outputs.
pub(crate) struct Interface {
    inputs: Vec<Input>,
    input_names: Names,
    output_names: Names,
    sources: Arc<Sources>,
}

impl Interface {
    #[cold]
    #[inline(never)]
    fn failed(&self, failure: Diagnostic) -> Error {
        self.sources.error(ErrorKind::Runtime, &failure)
    }

    pub fn new<'a>(inputs: &[Input], outputs: impl Iterator<Item = &'a str>, sources: Arc<Sources>) -> Interface {
        // A traversal's body may repeat a name of the top level, and the top level's input wins.
        let named = inputs.iter().enumerate().filter(|(_, input)| !input.name.is_empty());
        let input_names = named.rev().map(|(index, input)| (input.name.clone(), index)).collect();
        Interface {
            inputs: inputs.to_vec(),
            input_names,
            output_names: outputs.map(str::to_owned).zip(0..).collect(),
            sources,
        }
    }
}

fn resolve(names: &Names, kind: &str, name: &str) -> Result<usize, Error> {
    names.get(name).copied().ok_or_else(|| {
        let error = Diagnostic::new(format!("the program has no {kind} {}", quoted(name)));
        Error::new(ErrorKind::Usage, error.suggest(name, names.keys().map(String::as_str)))
    })
}

/// An engine's side of a kernel. The indices are in range, and the values of the right type.
pub(super) trait KernelState: Send + 'static {
    fn set_scalar(&mut self, input: usize, ty: Type, bits: u64);
    /// Sets None, or a value that is no scalar.
    fn set(&mut self, input: usize, value: Value);
    fn pull(&mut self, output: usize) -> Result<View<'_>>;
    fn steps(&self) -> u64;

    fn pull_into(&mut self, output: usize, value: &mut Value) -> Result<()> {
        self.pull(output).map(|view| *value = view.to_value())
    }
}

struct Instance<S> {
    interface: Arc<Interface>,
    state: S,
    pulls: u64,
}

pub(super) fn instance(interface: Arc<Interface>, mut state: impl KernelState) -> Box<dyn Kernel> {
    for (index, input) in interface.inputs.iter().enumerate() {
        let start = input.start.clone().unwrap_or_else(|| Value::zero(input.ty));
        match start.as_scalar() {
            Some((ty, bits)) => state.set_scalar(index, ty, bits),
            None => state.set(index, start),
        }
    }
    Box::new(Instance { interface, state, pulls: 0 })
}

impl<S: KernelState> Instance<S> {
    #[inline(never)]
    fn set_other(&mut self, index: usize, value: Value) -> Result<(), Error> {
        let input = self.interface.inputs.get(index).ok_or_else(foreign_index)?;
        if value.view().ty().map_or_else(|| !input.nullable || value.refusal().is_some(), |ty| ty != input.ty) {
            return Err(wrong_type(input, &value));
        }
        self.state.set(index, value);
        Ok(())
    }
}

impl<S> sealed::Sealed for Instance<S> {}

impl<S: KernelState> Kernel for Instance<S> {
    fn input_index(&self, name: &str) -> Result<InputIndex, Error> {
        resolve(&self.interface.input_names, "input", name).map(InputIndex)
    }

    fn output_index(&self, name: &str) -> Result<OutputIndex, Error> {
        resolve(&self.interface.output_names, "output", name).map(OutputIndex)
    }

    fn set_input_at(&mut self, InputIndex(index): InputIndex, value: Value) -> Result<(), Error> {
        match (value.as_scalar(), self.interface.inputs.get(index)) {
            (Some((ty, bits)), Some(input)) if ty == input.ty => {
                // A scalar owns nothing, so this saves the call of its destructor.
                std::mem::forget(value);
                self.state.set_scalar(index, ty, bits);
                Ok(())
            }
            _ => self.set_other(index, value),
        }
    }

    fn pull_at(&mut self, OutputIndex(index): OutputIndex) -> Result<ValueRef<'_>, Error> {
        if index >= self.interface.output_names.len() {
            return Err(foreign_index());
        }
        self.pulls += 1;
        self.state.pull(index).map(ValueRef).map_err(|failure| self.interface.failed(failure))
    }

    fn set_and_pull(
        &mut self,
        inputs: &[(InputIndex, Value)],
        outputs: &mut [(OutputIndex, Value)],
    ) -> Result<(), Error> {
        for &(InputIndex(index), ref value) in inputs {
            match (value.as_scalar(), self.interface.inputs.get(index)) {
                (Some((ty, bits)), Some(input)) if ty == input.ty => self.state.set_scalar(index, ty, bits),
                _ => self.set_other(index, value.clone())?,
            }
        }
        for &mut (OutputIndex(index), ref mut value) in outputs {
            if index >= self.interface.output_names.len() {
                return Err(foreign_index());
            }
            self.pulls += 1;
            self.state.pull_into(index, value).map_err(|failure| self.interface.failed(failure))?;
        }
        Ok(())
    }

    fn counts(&self) -> Counts {
        Counts { pulls: self.pulls, steps: self.state.steps() }
    }
}

#[cold]
fn foreign_index() -> Error {
    Error::usage("this index belongs to another program")
}

#[cold]
fn wrong_type(Input { name, ty, .. }: &Input, value: &Value) -> Error {
    if let Some(reason) = value.refusal() {
        return Error::usage(format!("`{name}` cannot be set: {}", reason.message()));
    }
    Error::usage(match value.view().ty() {
        Some(given) => format!("`{name}` is of type {ty}, and cannot be set to a value of type {given}"),
        None => format!("`{name}` cannot be set to None: only an extern without a default can"),
    })
}
