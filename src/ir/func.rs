//! A node's function, in the one form in which all engines call it.

use super::ascii::AsciiText;
use super::build::Build;
use super::slot::{Arg, Args, Slot, Typed};
use super::wire::Wire;
use crate::diagnostics::Result;
use crate::value::{Json, Partition, Type, Value, View, checked_len};
use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        /// It may fail. This follows from a function's result type.
        const FAILS = 1;
        /// It is called with None operands too.
        const SEES_NONE = 2;
        /// It is worth checking whether a call can be skipped.
        const COSTLY = 4;
        /// It is no pure function of its arguments, so it is never folded or shared.
        const NONDETERMINISTIC = 8;
        /// Its calls can be observed, so they are never folded or shared, and run on one thread in the order of cycles.
        const ORDERED = 16;
        /// Its result may be a part of an argument. This follows from a function's result type.
        const BORROWS = 32;
    }
}

impl Flags {
    pub const IMPURE: Flags = Flags::NONDETERMINISTIC.union(Flags::ORDERED);
}

type FuncBody = dyn Fn(Args<'_>, &mut Scratch) -> Result<Slot> + Send + Sync;

type Refine = dyn Fn(&Build<'_>, &[Wire]) -> Option<Wire> + Send + Sync;
type Fetch = dyn Fn(&[Value]) -> Result<Value> + Send + Sync;

/// What a function does, for the passes that can do without a call of it.
#[derive(Clone)]
pub(crate) enum Intrinsic {
    /// It cuts a stretch, by a start and a length, from this ASCII text.
    Excerpt(Arc<AsciiText>),
    /// It may have a quicker form, by what is known of its operands once constants are folded.
    Refinable(Arc<Refine>),
    /// It holds its result, which this gives without a copy.
    Held(Arc<Fetch>),
    /// `to_json`, `json_with`, `json_object`, `json_array` and `json_to_str`.
    JsonOf,
    JsonMember(Arc<str>),
    JsonObject,
    JsonArray,
    JsonText,
    /// It gives the sum of some count over all rows of a root table before the one that its operand numbers.
    PrefixSum,
    /// It builds a list or a record of its operands.
    Compose,
    /// It is what a loop carries first, to build a list or a map. After two of its own, its operands are an entry.
    Gather,
}

impl Intrinsic {
    pub fn refinable(refine: impl Fn(&Build<'_>, &[Wire]) -> Option<Wire> + Send + Sync + 'static) -> Intrinsic {
        Intrinsic::Refinable(Arc::new(refine))
    }
}

/// A node's function with its constants prepared.
pub(crate) struct Func {
    pub result: Type,
    pub flags: Flags,
    pub intrinsic: Option<Intrinsic>,
    body: Box<FuncBody>,
}

impl Func {
    /// # Safety
    /// `body` gives a slot of type `result` that borrows only from its arguments, its scratch or itself.
    pub unsafe fn new(
        result: Type,
        flags: Flags,
        body: impl Fn(Args<'_>, &mut Scratch) -> Result<Slot> + Send + Sync + 'static,
    ) -> Func {
        Func { result, flags, intrinsic: None, body: Box::new(body) }
    }

    /// The function of a start and a length that must lie within an ASCII text.
    pub fn excerpt(text: Arc<AsciiText>) -> Func {
        let intrinsic = Some(Intrinsic::Excerpt(text.clone()));
        let body = move |mut args: Args<'_>, _: &mut Scratch| {
            let start = u64::read(&mut args) as usize;
            Ok(Slot::of(View::Str(&text[start..][..u64::read(&mut args) as usize])))
        };
        // SAFETY: the result borrows from the function itself.
        unsafe { Func::new(Type::Str, Flags::BORROWS, body) }.intrinsic(intrinsic)
    }

    /// The function of `arity` operands, which may be None, whose result `fetch` holds.
    ///
    /// # Safety
    /// `fetch` gives a value of the type `result`.
    pub unsafe fn held(result: Type, arity: usize, fetch: Arc<Fetch>) -> Func {
        let intrinsic = Some(Intrinsic::Held(fetch.clone()));
        let body = move |mut args: Args<'_>, scratch: &mut Scratch| {
            let operands = Vec::from_iter((0..arity).map(|_| View::read(&mut args).to_value()));
            Ok(Slot::of(scratch.get::<Option<Value>>().insert(fetch(&operands)?).view()))
        };
        // SAFETY: the caller's promise, and the result borrows from the scratch.
        unsafe { Func::new(result, Flags::FAILS | Flags::COSTLY | Flags::SEES_NONE, body) }.intrinsic(intrinsic)
    }

    pub fn intrinsic(self, intrinsic: Option<Intrinsic>) -> Func {
        Func { intrinsic, ..self }
    }

    /// A function that keeps a copy of its argument, which then outlives what the argument borrowed from.
    pub fn hold(ty: Type) -> Func {
        let body = |mut args: Args<'_>, scratch: &mut Scratch| {
            let value = View::read(&mut args).to_value();
            Ok(Slot::of(scratch.get::<Option<Value>>().insert(value).view()))
        };
        // SAFETY: the plan gives it a value of this type, and the result borrows from the scratch.
        unsafe { Func::new(ty, Flags::empty(), body) }
    }

    /// A function of nothing but a number that each call site keeps for itself, from 0.
    pub fn stateful(flags: Flags, step: impl Fn(&mut u64) -> u64 + Send + Sync + 'static) -> Func {
        // SAFETY: a u64 borrows nothing.
        unsafe { Func::new(Type::U64, flags, move |_, scratch| Ok(Slot::scalar(step(scratch.get())))) }
    }

    /// The result is good for as long as the arguments, the scratch and this function stay as they are.
    #[inline]
    pub fn call(&self, args: Args<'_>, scratch: &mut Scratch) -> Result<Slot> {
        (self.body)(args, scratch)
    }
}

impl std::fmt::Debug for Func {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Func -> {}", self.result)
    }
}

/// What one call site keeps from row to row: mostly the buffer that holds its result.
#[derive(Default)]
pub(crate) struct Scratch(Option<Box<dyn Any + Send>>);

impl Scratch {
    #[inline]
    pub fn get<T: Default + Send + 'static>(&mut self) -> &mut T {
        self.0.get_or_insert_with(|| Box::new(T::default())).downcast_mut().expect("a scratch serves one function")
    }
}

/// What a function can return.
pub(crate) trait Returned {
    const TYPE: Type;
    const FLAGS: Flags = Flags::empty();

    fn store(self, scratch: &mut Scratch) -> Result<Slot>;
}

impl<T: Typed> Returned for T {
    const TYPE: Type = T::TYPE;
    const FLAGS: Flags = if T::TYPE.is_scalar() { Flags::empty() } else { Flags::BORROWS };

    #[inline]
    fn store(self, _: &mut Scratch) -> Result<Slot> {
        Ok(Slot::of(self.view()))
    }
}

macro_rules! kept_in_scratch {
    ($($ty:ident),*) => {$(
        impl Returned for $ty {
            const TYPE: Type = Type::$ty;

            fn store(self, scratch: &mut Scratch) -> Result<Slot> {
                let kept = scratch.get();
                *kept = self;
                Ok(Slot::of(View::$ty(kept)))
            }
        }
    )*};
}

kept_in_scratch!(Json, Partition);

impl<T: Returned> Returned for Result<T> {
    const TYPE: Type = T::TYPE;
    const FLAGS: Flags = Flags::FAILS.union(T::FLAGS);

    #[inline]
    fn store(self, scratch: &mut Scratch) -> Result<Slot> {
        self?.store(scratch)
    }
}

/// A buffer that a function is lent, empty, to put its result in; or a `Result` of one, if the function may fail.
pub(crate) trait Lent {
    const TYPE: Type;
    const FLAGS: Flags = Flags::empty();
    type Buffer;
    type Status;

    fn lend(scratch: &mut Scratch, fill: impl FnOnce(&mut Self::Buffer) -> Self::Status) -> Result<Slot>;
}

macro_rules! lent {
    ($($ty:ty: $name:ident),*) => {$(
        impl Lent for $ty {
            const TYPE: Type = Type::$name;
            type Buffer = $ty;
            type Status = ();

            #[inline]
            fn lend(scratch: &mut Scratch, fill: impl FnOnce(&mut $ty)) -> Result<Slot> {
                let buffer: &mut $ty = scratch.get();
                buffer.clear();
                fill(buffer);
                checked_len(View::$name(buffer).size() as u64, 1)?;
                Ok(Slot::of(View::$name(buffer)))
            }
        }
    )*};
}

lent!(String: Str, Vec<u8>: Bytes, Vec<f32>: VecF32, Vec<f64>: VecF64, Vec<i32>: VecI32, Vec<i64>: VecI64, Vec<Partition>: Partitions);

impl<T: Lent<Status = ()>> Lent for Result<T> {
    const TYPE: Type = T::TYPE;
    const FLAGS: Flags = Flags::FAILS;
    type Buffer = T::Buffer;
    type Status = Result<()>;

    #[inline]
    fn lend(scratch: &mut Scratch, fill: impl FnOnce(&mut T::Buffer) -> Result<()>) -> Result<Slot> {
        let mut status = Ok(());
        let slot = T::lend(scratch, |buffer| status = fill(buffer));
        status.and(slot)
    }
}

/// The result `T` of a function that is lent a workspace `W`, as its last call left it.
pub(crate) struct Working<W, T>(PhantomData<(W, T)>);

impl<W: Default + Send + 'static, T: Returned> Lent for Working<W, T> {
    const TYPE: Type = T::TYPE;
    const FLAGS: Flags = T::FLAGS;
    type Buffer = W;
    type Status = T;

    #[inline]
    fn lend(scratch: &mut Scratch, fill: impl FnOnce(&mut W) -> T) -> Result<Slot> {
        let (workspace, rest) = scratch.get::<(W, Scratch)>();
        fill(workspace).store(rest)
    }
}
