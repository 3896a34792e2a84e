//! The macros with which a node is written once.
//!
//! ```text
//! nodes! {
//!     #![family("Regular expressions")]
//!     #![topic(Text, 8)]
//!
//!     /// The description, which becomes the node's entry in the guides.
//!     #[example(r#"regex_match("lot-4", "\d")"#)]
//!     #[also(another_name)]
//!     #[flags(COSTLY)]
//!     fn regex_match(s: &str, const re: String) -> bool
//!     where { let regex = compile(&re)?; }
//!     { regex.is_match(s) }
//! }
//! ```
//!
//! - `topic` gives the family's [`Topic`](super::Topic) in the reference, and its place there: the lowest comes first.
//! - A description starts with a sentence in ordinary words, which `polydat nodes WORD` lists. Any formula follows it.
//! - A parameter is a wire unless it is `const`. `View` takes any type, and `Many<T>` or a constant `Vec<T>` takes all
//!   remaining arguments. `= value` makes a parameter optional.
//! - A parameter's name is its label in calls. Two names of a `u64` wire mean more: `r` must be random bits, and `key` is
//!   hashed before any use, so it may be any integer. A `const` text whose name starts with `by_` may be given as a list.
//! - `Timestamp` takes a timestamp of any places, so only a composite may declare one.
//! - `#[rules(…)]`, before the flags, gives the front end its [`Rules`](super::Rules) for a call, and `#[outputs(…)]`
//!   after that names several outputs.
//! - The `where` block runs once, at compile time, and an error in it refuses the call. The body may use its variables.
//!   `where setup { … }` also gets the [`Setup`](super::Setup), for files and the environment.
//! - `#[intrinsic(…)]`, after the flags, gives a function its [`Intrinsic`](crate::ir::Intrinsic).
//! - `-> Result<T>` marks a node that may fail. The engines add the node's name and position to the message.
//! - `fn f(…) into out -> String` fills a buffer that it is lent: a `String` or a `Vec`.
//!   With `into work -> Working<W, T>` it returns a `T`, and is lent a `W` that lasts from row to row.
//! - `fn f(…) using b -> T` is a composite. Its body runs at compile time with wires for arguments, and expands to
//!   primitives through the [`Build`](crate::ir::Build) `b`. Those run as native code and as column passes.

use super::node::Outputs;
use crate::ir::{Many, Typed, Wire};
use crate::value::{Type, Value, View};
use std::slice::Iter;

/// The result of a composite whose type follows from its arguments.
pub(super) type Any = View<'static>;
/// The result of a composite that has several outputs.
pub(super) type Several = View<'static>;

/// A Rust type that declares a parameter, or the result of a composite.
pub(super) trait Declared {
    const TYPE: Option<Type>;
    const REPEATS: bool = false;
}

impl<T: Typed> Declared for T {
    const TYPE: Option<Type> = Some(T::TYPE);
}

impl Declared for View<'_> {
    const TYPE: Option<Type> = None;
}

impl Declared for String {
    const TYPE: Option<Type> = Some(Type::Str);
}

impl<T: Declared> Declared for Many<'_, T> {
    const TYPE: Option<Type> = T::TYPE;
    const REPEATS: bool = true;
}

impl<T: Declared> Declared for Vec<T> {
    const TYPE: Option<Type> = T::TYPE;
    const REPEATS: bool = true;
}

/// What a composite gets for a wire parameter.
pub(super) trait Wired {
    type Wires;

    fn take(wires: &mut Iter<'_, Wire>) -> Self::Wires;
}

impl<T: Typed> Wired for T {
    type Wires = Wire;

    fn take(wires: &mut Iter<'_, Wire>) -> Wire {
        View::take(wires)
    }
}

impl Wired for View<'_> {
    type Wires = Wire;

    fn take(wires: &mut Iter<'_, Wire>) -> Wire {
        *wires.next().expect("a call has a wire for each parameter")
    }
}

/// A text that has a default.
impl Wired for String {
    type Wires = Wire;

    fn take(wires: &mut Iter<'_, Wire>) -> Wire {
        View::take(wires)
    }
}

impl<T> Wired for Many<'_, T> {
    type Wires = Vec<Wire>;

    fn take(wires: &mut Iter<'_, Wire>) -> Vec<Wire> {
        wires.copied().collect()
    }
}

/// A Rust type that a `const` parameter can have.
pub(super) trait Constant {
    /// How a default is written.
    type Literal: Into<Value>;

    fn take(constants: &mut Iter<'_, Value>) -> Self;

    fn default(literal: Self::Literal) -> Value {
        literal.into()
    }
}

macro_rules! constants {
    ($($ty:ty: $literal:ty, $accessor:ident;)*) => {$(
        impl Constant for $ty {
            type Literal = $literal;

            fn take(constants: &mut Iter<'_, Value>) -> $ty {
                let value = constants.next().and_then(|value| value.as_ref().$accessor());
                value.expect("a call has a constant of the right type for each parameter").into()
            }
        }
    )*};
}

constants! {
    u64: u64, as_u64;
    i64: i64, as_i64;
    f64: f64, as_f64;
    String: &'static str, as_str;
}

impl<T: Constant> Constant for Vec<T> {
    type Literal = T::Literal;

    fn take(constants: &mut Iter<'_, Value>) -> Vec<T> {
        (0..constants.len()).map(|_| T::take(constants)).collect()
    }
}

/// What the body of a composite can end in.
pub(super) trait IntoOutputs {
    fn into_outputs(self) -> Outputs;
}

impl IntoOutputs for Wire {
    fn into_outputs(self) -> Outputs {
        smallvec::smallvec![self]
    }
}

impl IntoOutputs for Vec<Wire> {
    fn into_outputs(self) -> Outputs {
        self.into()
    }
}

/// A typed function as a `Func`, for a composite to call. It is written as a node is, without the name:
/// `func!(Flags::COSTLY, (s: &str) into out -> String { … })`. The flags are optional. It captures by move.
macro_rules! func {
    (($($parameters:tt)*) $($rest:tt)+) => { func!($crate::ir::Flags::empty(), ($($parameters)*) $($rest)+) };
    ($flags:expr, ($($first:ident $($second:ident)?: $ty:ty),*) -> $result:ty $body:block) => {{
        use $crate::ir::{Func, Returned};
        #[allow(unused_mut, unused_variables, clippy::redundant_closure_call)]
        let body = move |mut args: $crate::ir::Args<'_>, scratch: &mut $crate::ir::Scratch| {
            $(parameter!(@read args, $first $($second)?: $ty);)*
            Returned::store((|| -> $result { $body })(), scratch)
        };
        // SAFETY: `store` makes a slot of this type, from a value that can borrow only what the closure can see.
        unsafe { Func::new(<$result as Returned>::TYPE, $flags | <$result as Returned>::FLAGS, body) }
    }};
    ($flags:expr, ($($first:ident $($second:ident)?: $ty:ty),*) into $out:ident -> $result:ty $body:block) => {{
        use $crate::ir::{Func, Lent};
        #[allow(unused_mut, unused_variables)]
        let body = move |mut args: $crate::ir::Args<'_>, scratch: &mut $crate::ir::Scratch| {
            $(parameter!(@read args, $first $($second)?: $ty);)*
            <$result as Lent>::lend(scratch, |$out| $body)
        };
        // SAFETY: `lend` makes a slot of this type, which borrows from the scratch.
        unsafe { Func::new(<$result as Lent>::TYPE, $flags | <$result as Lent>::FLAGS, body) }
    }};
}

/// Each use of one parameter, told apart by whether it is `const`.
macro_rules! parameter {
    (@describe const $name:ident: $ty:ty $(= $default:expr)?) => { parameter!(@entry true, $name: $ty $(= $default)?) };
    (@describe $name:ident: $ty:ty $(= $default:expr)?) => { parameter!(@entry false, $name: $ty $(= $default)?) };
    (@entry $constant:literal, $name:ident: $ty:ty $(= $default:expr)?) => {
        $crate::library::Param {
            name: stringify!($name),
            ty: <$ty as $crate::library::declare::Declared>::TYPE,
            constant: $constant,
            repeats: <$ty as $crate::library::declare::Declared>::REPEATS,
            default: parameter!(@default $ty $(= $default)?),
        }
    };
    (@default $ty:ty) => { None };
    (@default $ty:ty = $default:expr) => { Some(|| <$ty as $crate::library::declare::Constant>::default($default)) };
    (@constant $from:ident, const $name:ident: $ty:ty) => {
        let $name = <$ty as $crate::library::declare::Constant>::take(&mut $from);
    };
    (@wire $from:ident, $name:ident: $ty:ty) => {
        let $name = <$ty as $crate::library::declare::Wired>::take(&mut $from);
    };
    (@read $from:ident, $name:ident: $ty:ty) => {
        let $name: $ty = $crate::ir::Arg::read(&mut $from);
    };
    (@$other_kind:ident $from:ident, $($parameter:tt)*) => {};
}

/// The `result` and the `build` of one node, told apart by its form.
macro_rules! form {
    (@result using $result:ty) => { <$result as $crate::library::declare::Declared>::TYPE };
    (@result into $result:ty) => { Some(<$result as $crate::ir::Lent>::TYPE) };
    (@result $result:ty) => { Some(<$result as $crate::ir::Returned>::TYPE) };
    (
        $name:ident, $flags:expr, $intrinsic:expr, ($($first:ident $($second:ident)?: $ty:ty),*), [using $b:ident], $result:ty,
        [$($setup:ident)?], {$($prepare:tt)*}, $body:block
    ) => {{
        #[allow(unused_mut, unused_variables)]
        |$b, setup, constants, wires| {
            let (mut constants, mut wires) = (constants.iter(), wires.iter());
            $(parameter!(@constant constants, $first $($second)?: $ty);)*
            $(parameter!(@wire wires, $first $($second)?: $ty);)*
            $(let $setup = setup;)?
            $($prepare)*
            Ok($crate::library::declare::IntoOutputs::into_outputs($body))
        }
    }};
    (
        $name:ident, $flags:expr, $intrinsic:expr, ($($first:ident $($second:ident)?: $ty:ty),*), [$(into $out:ident)?], $result:ty,
        [$($setup:ident)?], {$($prepare:tt)*}, $body:block
    ) => {
        |b, setup, constants, wires| {
            #[allow(unused_mut, unused_variables)]
            let func = setup.prepared(stringify!($name), constants, |setup, constants| {
                let mut constants = constants.iter();
                $(parameter!(@constant constants, $first $($second)?: $ty);)*
                $(let $setup = setup;)?
                $($prepare)*
                let intrinsic = $intrinsic;
                Ok(func!($flags, ($($first $($second)?: $ty),*) $(into $out)? -> $result $body).intrinsic(intrinsic))
            })?;
            Ok(smallvec::smallvec![b.call(func, wires)])
        }
    };
}

/// Declares and registers a family of nodes.
macro_rules! nodes {
    (#![family($title:literal $(, $flag:ident)?)] #![topic($topic:ident, $place:literal)] $(
        $(#[doc = $doc:literal])+
        #[example($example:literal)]
        $(#[also($($alias:ident),+)])?
        $(#[rules($($rules:ident),+)])?
        $(#[outputs($($output:ident),+)])?
        $(#[flags($($flags:ident),+)])?
        $(#[intrinsic($intrinsic:expr)])?
        fn $name:ident($($first:ident $($second:ident)?: $ty:ty $(= $default:expr)?),*) $($form:ident $var:ident)? -> $result:ty
        $(where $($setup:ident)? {$($prepare:tt)*})?
        {$($body:tt)*}
    )*) => {
        inventory::submit!($crate::library::registry::Family {
            $($flag: true,)?
            ..$crate::library::registry::Family::new($title, $crate::library::Topic::$topic, $place, module_path!(), NODES)
        });

        const NODES: &[$crate::library::NodeDef] = &[$($crate::library::NodeDef {
            name: stringify!($name),
            aliases: &[$($(stringify!($alias)),+)?],
            description: &[$($doc),+],
            example: $example,
            params: &[$(parameter!(@describe $first $($second)?: $ty $(= $default)?)),*],
            rules: $crate::library::Rules::empty()$($(.union($crate::library::Rules::$rules))+)?,
            outputs: &[$($(stringify!($output)),+)?],
            result: form!(@result $($form)? $result),
            build: form!(
                $name, $crate::ir::Flags::empty() $($(| $crate::ir::Flags::$flags)+)?,
                None$(.or(Some($intrinsic)))?,
                ($($first $($second)?: $ty),*), [$($form $var)?], $result,
                [$($($setup)?)?], {$($($prepare)*)?}, {$($body)*}
            ),
        }),*];
    };
}
