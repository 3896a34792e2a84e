//! A host's own Rust functions as nodes.
//!
//! The traits are `pub` because they are bounds of `Compiler::node`. They are not exported, which seals them.

use super::node::Param;
use crate::diagnostics::{Diagnostic, Result};
use crate::ir::{Arg, Args, Flags, Func, Returned, Scratch, Slot};
use crate::value::{Json, Type, ValueRef, View, checked_len};
use std::any::Any;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

const PARAMETER_NAMES: [&str; 6] = ["arg1", "arg2", "arg3", "arg4", "arg5", "arg6"];

#[derive(Clone)]
pub(crate) struct HostNode {
    pub params: Arc<[Param]>,
    pub func: Arc<Func>,
}

impl HostNode {
    pub fn new<Signature, F: HostFn<Signature>>(function: F, flags: Flags) -> HostNode {
        let param = |(&ty, name)| Param { name, ty, constant: false, repeats: false, default: None };
        let body = move |args: Args<'_>, scratch: &mut Scratch| {
            // A scratch only ever has its whole content replaced, so a panic leaves nothing half done.
            catch_unwind(AssertUnwindSafe(|| function.run(HostArgs(args), HostScratch(scratch)).0))
                .unwrap_or_else(|payload| Err(panicked(&*payload)))
        };
        // SAFETY: each `Outcome` makes a slot of its `TYPE`, which borrows from the scratch or from a static.
        let func = unsafe { Func::new(F::RESULT, flags | Flags::FAILS | Flags::COSTLY, body) };
        HostNode { params: F::PARAMETERS.iter().zip(PARAMETER_NAMES).map(param).collect(), func: Arc::new(func) }
    }
}

#[cold]
fn panicked(payload: &(dyn Any + Send)) -> Diagnostic {
    let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    Diagnostic::new(message.map_or("it panicked".to_owned(), |message| format!("it panicked: {message}")))
}

// These keep the crate's own types out of the traits' signatures.
pub struct HostArgs<'a>(Args<'a>);
pub struct HostScratch<'a>(&'a mut Scratch);
pub struct HostResult(Result<Slot>);

/// A Rust type that a host node can take.
pub trait HostParam {
    /// If None, it takes every type unconverted.
    const TYPE: Option<Type>;
    /// The same type, with the lifetime of one call.
    type Borrowed<'a>;

    fn read<'a>(arguments: &mut HostArgs<'a>) -> Self::Borrowed<'a>;
}

macro_rules! parameters {
    ($($ty:ty: $name:ident, $read:ty => $borrowed:ty;)*) => {$(
        impl HostParam for $ty {
            const TYPE: Option<Type> = Some(Type::$name);
            type Borrowed<'a> = $borrowed;

            #[inline]
            fn read<'a>(arguments: &mut HostArgs<'a>) -> Self::Borrowed<'a> {
                <$read as Arg>::read(&mut arguments.0).into()
            }
        }
    )*};
}

parameters! {
    u64: U64, u64 => u64;
    i64: I64, i64 => i64;
    f64: F64, f64 => f64;
    bool: Bool, bool => bool;
    &str: Str, &str => &'a str;
    &[u8]: Bytes, &[u8] => &'a [u8];
    &[f32]: VecF32, &[f32] => &'a [f32];
    &[f64]: VecF64, &[f64] => &'a [f64];
    &[i32]: VecI32, &[i32] => &'a [i32];
    &[i64]: VecI64, &[i64] => &'a [i64];
    String: Str, &str => String;
    Vec<u8>: Bytes, &[u8] => Vec<u8>;
    Vec<f32>: VecF32, &[f32] => Vec<f32>;
    Vec<f64>: VecF64, &[f64] => Vec<f64>;
    Vec<i32>: VecI32, &[i32] => Vec<i32>;
    Vec<i64>: VecI64, &[i64] => Vec<i64>;
}

impl HostParam for serde_json::Value {
    const TYPE: Option<Type> = Some(Type::Json);
    type Borrowed<'a> = serde_json::Value;

    fn read(arguments: &mut HostArgs<'_>) -> serde_json::Value {
        <&Json as Arg>::read(&mut arguments.0).to_serde()
    }
}

impl HostParam for ValueRef<'_> {
    const TYPE: Option<Type> = None;
    type Borrowed<'a> = ValueRef<'a>;

    #[inline]
    fn read<'a>(arguments: &mut HostArgs<'a>) -> ValueRef<'a> {
        ValueRef(View::read(&mut arguments.0))
    }
}

/// A Rust type that a host node can return.
pub trait Outcome {
    const TYPE: Type;

    fn into_result(self, scratch: HostScratch<'_>) -> HostResult;
}

macro_rules! outcomes {
    ($($ty:ty: $name:ident),* => |$value:ident, $scratch:pat_param| $held:expr) => {$(
        impl Outcome for $ty {
            const TYPE: Type = Type::$name;

            #[inline]
            fn into_result(self, HostScratch($scratch): HostScratch<'_>) -> HostResult {
                let $value = self;
                let view = View::$name($held);
                HostResult(checked_len(view.size() as u64, 1).map(|_| Slot::of(view)))
            }
        }
    )*};
}

outcomes!(u64: U64, i64: I64, f64: F64, bool: Bool, &'static str: Str => |value, _| value);
outcomes! {
    String: Str, Vec<u8>: Bytes, Vec<f32>: VecF32, Vec<f64>: VecF64, Vec<i32>: VecI32, Vec<i64>: VecI64
    => |value, scratch| hold(scratch, value)
}

fn hold<T: Default + Send + 'static>(scratch: &mut Scratch, value: T) -> &T {
    let held = scratch.get();
    *held = value;
    held
}

impl Outcome for serde_json::Value {
    const TYPE: Type = Type::Json;

    fn into_result(self, HostScratch(scratch): HostScratch<'_>) -> HostResult {
        HostResult(Json::try_from(self).store(scratch))
    }
}

impl<T: Outcome, E: Display> Outcome for Result<T, E> {
    const TYPE: Type = T::TYPE;

    #[inline]
    fn into_result(self, scratch: HostScratch<'_>) -> HostResult {
        self.map_or_else(
            |error| HostResult(Err(Diagnostic::new(error.to_string()))),
            |value| value.into_result(scratch),
        )
    }
}

/// A function that can be a node. `Signature` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a polydat node",
    note = "a node is `Fn + Send + Sync + 'static`; `Compiler::node` lists the types of its arguments and result"
)]
pub trait HostFn<Signature>: Send + Sync + 'static {
    const PARAMETERS: &'static [Option<Type>];
    const RESULT: Type;

    fn run(&self, arguments: HostArgs<'_>, scratch: HostScratch<'_>) -> HostResult;
}

macro_rules! host_fn {
    ($($A:ident)*) => {
        // The first `Fn` lets the types be inferred, and the second lets the arguments be borrowed for one call.
        impl<F, R: Outcome, $($A: HostParam),*> HostFn<fn($($A),*) -> R> for F
        where
            F: Fn($($A),*) -> R + for<'a> Fn($($A::Borrowed<'a>),*) -> R + Send + Sync + 'static,
        {
            const PARAMETERS: &'static [Option<Type>] = &[$($A::TYPE),*];
            const RESULT: Type = R::TYPE;

            #[inline]
            #[allow(unused_mut, unused_variables, non_snake_case)]
            fn run(&self, mut arguments: HostArgs<'_>, scratch: HostScratch<'_>) -> HostResult {
                // Within this function only one of the two `Fn` bounds is in sight.
                fn call<R, $($A),*>(function: impl Fn($($A),*) -> R, ($($A,)*): ($($A,)*)) -> R {
                    function($($A),*)
                }
                call::<R, $($A::Borrowed<'_>),*>(self, ($($A::read(&mut arguments),)*)).into_result(scratch)
            }
        }
    };
}

host_fn!();
host_fn!(A1);
host_fn!(A1 A2);
host_fn!(A1 A2 A3);
host_fn!(A1 A2 A3 A4);
host_fn!(A1 A2 A3 A4 A5);
host_fn!(A1 A2 A3 A4 A5 A6);
