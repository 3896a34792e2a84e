//! The nodes, a file for each family, and what they are made of: primitives and typed functions.

#[macro_use]
mod declare;

mod build;
mod convert;
mod dice;
mod field;
mod func;
mod host;
mod integers;
mod logarithm;
mod node;
mod op;
mod operators;
mod phrase;
mod primitive;
#[cfg(test)]
mod reference;
mod registry;
mod rounding;
mod slot;
mod storable;
mod strftime;
mod tables;
mod version;

mod arithmetic;
mod assertions;
mod bytes;
mod characters;
mod context;
mod dates;
mod decimals;
mod distributions;
mod draws;
mod events;
mod extremes;
mod files;
mod formatting;
mod from_regex;
mod hashing;
mod internet;
mod json;
mod math;
mod noise;
mod numbers;
mod partitions;
mod patterns;
mod permutations;
mod probability;
mod realistic;
mod round_numbers;
mod samplers;
mod selection;
mod strings;
mod time;
mod vectors;
mod weighted;
mod words;

pub(crate) use build::{Build, Builder};
pub(crate) use field::Field;
pub(crate) use formatting::joined;
pub(crate) use func::{Func, Meaning, Scratch, Traits};
pub(crate) use host::{HostFn, HostNode};
pub(crate) use integers::Arithmetic;
pub(crate) use node::{Node, Outputs, Param, Rules, Setup};
pub(crate) use op::Op;
pub(crate) use primitive::{Formula, Prim, Visitor, splitmix64};
pub(crate) use registry::{FAMILIES, find, yields_to_modules};
pub(crate) use rounding::Step;
pub(crate) use slot::{Args, Operand, Slot};

/// What every family's file uses.
mod prelude {
    pub(super) use super::declare::{Any, Several};
    pub(super) use super::slot::Many;
    pub(super) use super::{Build, Traits};
    pub(super) use crate::error::{Result, bail, quoted};
    pub(super) use crate::value::{Json, Type, Value, View, Wire, checked_len};
}
