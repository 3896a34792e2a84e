//! Slots, in which engines hold values, and reading typed arguments from them.

use crate::value::{Date, Json, Partition, Timestamp, Type, View};
use std::cell::Cell;
use std::marker::PhantomData;

/// A value without its type: the bits of a scalar, or the address and length of something held elsewhere.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Slot {
    pub bits: u64,
    pub len: usize,
}

impl Slot {
    #[inline]
    pub fn scalar(bits: u64) -> Slot {
        Slot { bits, len: 0 }
    }

    #[inline]
    fn of_slice<T>(items: &[T]) -> Slot {
        Slot { bits: items.as_ptr().expose_provenance() as u64, len: items.len() }
    }

    /// The slot borrows what the view does, though it cannot say so.
    #[inline]
    pub fn of(value: View<'_>) -> Slot {
        match value {
            View::Str(text) => Slot::of_slice(text.as_bytes()),
            View::Bytes(bytes) => Slot::of_slice(bytes),
            View::Json(json) => Slot::of_slice(std::slice::from_ref(json)),
            View::VecF32(items) => Slot::of_slice(items),
            View::VecF64(items) => Slot::of_slice(items),
            View::VecI32(items) => Slot::of_slice(items),
            View::VecI64(items) => Slot::of_slice(items),
            View::Partition(partition) => Slot::of_slice(std::slice::from_ref(partition)),
            View::Partitions(items) => Slot::of_slice(items),
            scalar => Slot::scalar(scalar.bits()),
        }
    }

    /// # Safety
    /// The slot was made from a value of type `ty`, which lives on unchanged for `'a`.
    #[inline(always)]
    pub unsafe fn view<'a>(self, ty: Type) -> View<'a> {
        if ty.is_scalar() {
            return View::scalar(ty, self.bits);
        }
        let address = std::ptr::with_exposed_provenance::<u8>(self.bits as usize);
        // SAFETY: this undoes `Slot::of`, on the caller's promise.
        unsafe {
            match ty {
                Type::Str => View::Str(str::from_utf8_unchecked(std::slice::from_raw_parts(address, self.len))),
                Type::Bytes => View::Bytes(std::slice::from_raw_parts(address, self.len)),
                Type::Json => View::Json(&*address.cast()),
                Type::VecF32 => View::VecF32(std::slice::from_raw_parts(address.cast(), self.len)),
                Type::VecF64 => View::VecF64(std::slice::from_raw_parts(address.cast(), self.len)),
                Type::VecI32 => View::VecI32(std::slice::from_raw_parts(address.cast(), self.len)),
                Type::VecI64 => View::VecI64(std::slice::from_raw_parts(address.cast(), self.len)),
                Type::Partition => View::Partition(&*address.cast()),
                _ => View::Partitions(std::slice::from_raw_parts(address.cast(), self.len)),
            }
        }
    }
}

/// Where a value is among an engine's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub slot: u32,
    /// For a wire that can be None, a slot that is 0 just when it is.
    pub present: Option<u32>,
    pub ty: Type,
}

impl Operand {
    /// # Safety
    /// Unless the operand is None, its slot meets the terms of `Slot::view`.
    #[inline(always)]
    pub unsafe fn view<'a>(self, slots: &[Cell<Slot>]) -> View<'a> {
        match self.present {
            Some(flag) if slots[flag as usize].get().bits == 0 => View::None,
            // SAFETY: the caller's promise.
            _ => unsafe { slots[self.slot as usize].get().view(self.ty) },
        }
    }
}

/// The arguments of a call that are still to be read.
#[derive(Clone)]
pub(crate) struct Args<'a> {
    slots: &'a [Cell<Slot>],
    operands: std::slice::Iter<'a, Operand>,
}

impl<'a> Args<'a> {
    /// # Safety
    /// Every operand meets the terms of `Operand::view` for `'a`.
    #[inline]
    pub unsafe fn new(slots: &'a [Cell<Slot>], operands: &'a [Operand]) -> Args<'a> {
        Args { slots, operands: operands.iter() }
    }

    #[inline(always)]
    fn next_operand(&mut self) -> Operand {
        *self.operands.next().expect("a call has an operand for each parameter")
    }
}

/// A Rust type that a node's function can take.
pub(crate) trait Arg<'a> {
    fn read(args: &mut Args<'a>) -> Self;
}

impl<'a> Arg<'a> for View<'a> {
    #[inline(always)]
    fn read(args: &mut Args<'a>) -> View<'a> {
        // SAFETY: the promise made to `Args::new`.
        unsafe { args.next_operand().view(args.slots) }
    }
}

/// Any number of last arguments.
#[derive(Clone)]
pub(crate) struct Many<'a, T>(Args<'a>, PhantomData<T>);

impl<'a, T> Arg<'a> for Many<'a, T> {
    fn read(args: &mut Args<'a>) -> Self {
        Many(args.clone(), PhantomData)
    }
}

impl<'a, T: Arg<'a>> Iterator for Many<'a, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        (self.0.operands.len() > 0).then(|| T::read(&mut self.0))
    }
}

/// A Rust type that stands for one type of the language.
pub(crate) trait Typed {
    const TYPE: Type;

    fn view(&self) -> View<'_>;
}

macro_rules! typed {
    ($($ty:ty: $name:ident),*) => {$(
        impl<'a> Typed for $ty {
            const TYPE: Type = Type::$name;

            #[inline(always)]
            fn view(&self) -> View<'_> {
                View::$name(*self)
            }
        }

        impl<'a> Arg<'a> for $ty {
            #[inline(always)]
            fn read(args: &mut Args<'a>) -> $ty {
                let operand = args.next_operand();
                assert!(operand.ty == Type::$name, "the front end converts each argument to its parameter's type");
                // SAFETY: the promise made to `Args::new`. Naming the type lets the match be folded away.
                match unsafe { Operand { ty: Type::$name, ..operand }.view(args.slots) } {
                    View::$name(value) => value,
                    _ => unreachable!("only a node that sees None is called with it"),
                }
            }
        }
    )*};
}

typed! {
    u64: U64, i64: I64, f64: F64, bool: Bool, Date: Date, Timestamp: Timestamp, &'a str: Str, &'a [u8]: Bytes, &'a Json: Json,
    &'a [f32]: VecF32, &'a [f64]: VecF64, &'a [i32]: VecI32, &'a [i64]: VecI64,
    &'a Partition: Partition, &'a [Partition]: Partitions
}
