//! Driving Cranelift, and owning the code that it makes.

use super::coverage::MAX_COPY;
use super::functions::Functions;
use super::lower::{Lowering, PlanContext};
use super::pinned::Pinned;
use super::runtime::{NativeFn, SharedSlots};
use super::staging::Stage;
use crate::engines::vector::ColumnPasses;
use crate::plan::{Plan, Step, WriteStep};
use cranelift_codegen::ir::{AbiParam, types::I64};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleError, default_libcall_names};
use parking_lot::Mutex;

/// Machine code, which is freed when this is dropped.
pub(crate) struct Machine {
    /// The lock is never taken: it only makes the module `Sync`.
    module: Mutex<Option<JITModule>>,
    pub pinned: Pinned,
    pub functions: usize,
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().take() {
            // SAFETY: the addresses of the functions are kept only in the `Native` that owns this.
            unsafe { module.free_memory() };
        }
    }
}

/// An upper bound on the size of the code. It is only reserved, in one piece so that every call can reach its target.
fn code_bytes(plan: &Plan, functions: usize) -> usize {
    let step_bytes = |step: &Step| {
        if let Step::Write(_, WriteStep::Copy(text)) = step { 400 + 3 * text.len().min(MAX_COPY) } else { 400 }
    };
    (64 << 10) + 256 * functions + plan.blocks.iter().flatten().map(step_bytes).sum::<usize>()
}

impl Machine {
    /// Compiles each function, and gives their addresses.
    pub fn compile(
        plan: &Plan,
        functions: &Functions,
        columns: &ColumnPasses,
        layout: SharedSlots,
        stages: &[Stage],
    ) -> Option<(Machine, Vec<NativeFn>)> {
        // The passes have done what Cranelift's optimiser would, and it would move constants out of loops into spills.
        let flags = [
            ("opt_level", "none"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ];
        let mut builder = JITBuilder::with_flags(&flags, default_libcall_names()).ok()?;
        builder.memory_provider(Box::new(
            ArenaMemoryProvider::new_with_size(code_bytes(plan, functions.list.len())).ok()?,
        ));
        let mut machine = Machine {
            module: Mutex::new(Some(JITModule::new(builder))),
            pinned: Pinned::default(),
            functions: functions.list.len(),
        };
        let module = machine.module.get_mut().as_mut()?;

        let mut signature = module.make_signature();
        signature.params = vec![AbiParam::new(I64); 3];
        signature.returns = vec![AbiParam::new(I64)];
        let ids: Vec<FuncId> =
            functions.list.iter().map(|_| module.declare_anonymous_function(&signature).ok()).collect::<Option<_>>()?;
        let mut context = module.make_context();
        let mut scratch = FunctionBuilderContext::new();
        for (function, &id) in functions.list.iter().zip(&ids) {
            context.func.signature = signature.clone();
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            let shared = PlanContext { plan, functions, columns, layout, stages, ids: &ids };
            // Lowering recurses as deep as a function's blocks nest.
            stacker::maybe_grow(2 << 20, 4 << 20, || {
                Lowering::function(builder, module, shared, &mut machine.pinned, function)
            });
            match module.define_function(id, &mut context) {
                Ok(()) => module.clear_context(&mut context),
                Err(ModuleError::Allocation { .. }) => return None,
                Err(error) => panic!("a lowering is wrong: {error:?}"),
            }
        }
        module.finalize_definitions().ok()?;
        // SAFETY: each function was defined with the signature of `NativeFn`, in the platform's calling convention.
        let addresses = ids
            .iter()
            .map(|&id| unsafe { std::mem::transmute::<*const u8, NativeFn>(module.get_finalized_function(id)) })
            .collect();
        Some((machine, addresses))
    }
}
