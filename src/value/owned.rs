//! Owned values.

use super::exact::{Date, Timestamp};
use super::json::Json;
use super::partition::Partition;
use super::types::Type;
use super::view::{ValueRef, View};
use crate::diagnostics::Diagnostic;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// An owned value: 16 bytes, and O(1) to clone. It displays as `--emit map` prints it.
///
/// Floats compare by their bits, so NaN equals itself and `0.0` differs from `-0.0`.
#[derive(Clone)]
pub struct Value(Owned);

#[derive(Clone)]
enum Owned {
    None,
    // The scalars hold their bits, in the order of `Type`, so that the hot paths need no jump to tell them apart.
    U64(u64),
    I64(u64),
    F64(u64),
    Bool(u64),
    Date(u64),
    Timestamp(u64),
    /// As bytes, which need no alignment, the bits and the scale fit beside the tag.
    Decimal([u8; 8], u8),
    FineTimestamp([u8; 8], u8),
    Duration([u8; 8], u8),
    Str(Arc<String>),
    Bytes(Arc<Vec<u8>>),
    Json(Json),
    VecF32(Arc<Vec<f32>>),
    VecF64(Arc<Vec<f64>>),
    VecI32(Arc<Vec<i32>>),
    VecI64(Arc<Vec<i64>>),
    Partition(Arc<Partition>),
    Partitions(Arc<Vec<Partition>>),
    /// A host's value that exceeds a limit. `From` cannot fail, so the error is reported on use.
    Refused(Arc<Diagnostic>),
}

const _: () = assert!(size_of::<Value>() == 16);

impl Value {
    /// The absence of a value.
    pub const NONE: Value = Value(Owned::None);

    /// The date so many days after 1970-01-01. Outside the years 1 to 9999, setting or assigning it is an error.
    pub fn date(days: i32) -> Value {
        Value::bounded(Ok(Type::Date), days.into())
    }

    /// The timestamp so many milliseconds after 1970-01-01T00:00Z, which is bounded as a date is.
    pub fn timestamp(milliseconds: i64) -> Value {
        Value::bounded(Ok(Type::Timestamp), milliseconds)
    }

    /// The timestamp `units / 10^places` seconds after 1970-01-01T00:00Z, for 3, 6 or 9 places. With any others, or
    /// outside the years that they cover, setting or assigning it is an error.
    pub fn fine_timestamp(units: i64, places: u8) -> Value {
        Value::bounded(checked_places(places).map(Type::timestamp), units)
    }

    /// The duration of `units / 10^places` seconds, for 3, 6 or 9 places. With any others, or with more than 18 digits,
    /// setting or assigning it is an error.
    ///
    /// ```
    /// use polydat::Value;
    ///
    /// let mut kernel = polydat::compile("extern gap: duration = 30s  twice := 2 * gap")?.kernel();
    /// kernel.set_input("gap", Value::duration(1500, 3))?;
    /// assert_eq!(kernel.pull("twice")?.as_decimal(), Some((3000, 3)));
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn duration(units: i64, places: u8) -> Value {
        Value::bounded(checked_places(places).map(|places| Type::Duration { places }), units)
    }

    /// The decimal `units / 10^scale`. With more than 18 digits or 9 places, setting or assigning it is an error.
    ///
    /// ```
    /// use polydat::Value;
    ///
    /// let mut kernel = polydat::compile(r#"extern net: decimal = "0.00"  gross := net * decimal("1.2")"#)?.kernel();
    /// kernel.set_input("net", Value::decimal(1999, 2))?;
    /// assert_eq!(kernel.pull("gross")?.as_decimal(), Some((23988, 3)));
    /// assert!(kernel.set_input("net", Value::decimal(i64::MAX, 2)).is_err());
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn decimal(units: i64, scale: u8) -> Value {
        Value::bounded(Type::decimal(scale.into()), units)
    }

    fn bounded(ty: Result<Type, Diagnostic>, n: i64) -> Value {
        let fits = |ty: Type| ty.bounds().is_some_and(|bounds| bounds.contains(&n));
        match ty.and_then(|ty| if fits(ty) { Ok(ty) } else { Err(ty.exceeded_by(n)) }) {
            Ok(ty) => Value::scalar(ty, n as u64),
            Err(reason) => Value(Owned::Refused(Arc::new(reason))),
        }
    }

    #[inline]
    pub(crate) fn scalar(ty: Type, bits: u64) -> Value {
        debug_assert!(ty.is_scalar());
        Value(match ty {
            Type::I64 => Owned::I64(bits),
            Type::F64 => Owned::F64(bits),
            Type::Bool => Owned::Bool(bits),
            Type::Date => Owned::Date(bits),
            Type::Timestamp => Owned::Timestamp(bits),
            Type::Decimal { scale } => Owned::Decimal(bits.to_ne_bytes(), scale),
            Type::FineTimestamp { places } => Owned::FineTimestamp(bits.to_ne_bytes(), places),
            Type::Duration { places } => Owned::Duration(bits.to_ne_bytes(), places),
            _ => Owned::U64(bits),
        })
    }

    /// Overwrites a wire's value. If it held a scalar of this type, that is a single store.
    #[inline(always)]
    pub(crate) fn set_scalar(&mut self, ty: Type, bits: u64) {
        debug_assert!(self.as_scalar().is_none_or(|(old, _)| old == ty));
        match &mut self.0 {
            Owned::U64(old) | Owned::I64(old) | Owned::F64(old) | Owned::Bool(old) => *old = bits,
            Owned::Date(old) | Owned::Timestamp(old) => *old = bits,
            _ => *self = Value::scalar(ty, bits),
        }
    }

    /// The type and bits of a scalar.
    #[inline]
    pub(crate) fn as_scalar(&self) -> Option<(Type, u64)> {
        match self.0 {
            Owned::U64(bits) => Some((Type::U64, bits)),
            Owned::I64(bits) => Some((Type::I64, bits)),
            Owned::F64(bits) => Some((Type::F64, bits)),
            Owned::Bool(bits) => Some((Type::Bool, bits)),
            Owned::Date(bits) => Some((Type::Date, bits)),
            Owned::Timestamp(bits) => Some((Type::Timestamp, bits)),
            Owned::Decimal(bits, scale) => Some((Type::Decimal { scale }, u64::from_ne_bytes(bits))),
            Owned::FineTimestamp(bits, places) => Some((Type::FineTimestamp { places }, u64::from_ne_bytes(bits))),
            Owned::Duration(bits, places) => Some((Type::Duration { places }, u64::from_ne_bytes(bits))),
            _ => None,
        }
    }

    /// What an input holds before it is set.
    pub(crate) fn zero(ty: Type) -> Value {
        Value(match ty {
            Type::U64 | Type::I64 | Type::F64 | Type::Bool => return Value::scalar(ty, 0),
            Type::Date | Type::Timestamp | Type::Decimal { .. } => return Value::scalar(ty, 0),
            Type::FineTimestamp { .. } | Type::Duration { .. } => return Value::scalar(ty, 0),
            Type::Str => Owned::Str(Arc::default()),
            Type::Bytes => Owned::Bytes(Arc::default()),
            Type::Json => Owned::Json(Json::Null),
            Type::VecF32 => Owned::VecF32(Arc::default()),
            Type::VecF64 => Owned::VecF64(Arc::default()),
            Type::VecI32 => Owned::VecI32(Arc::default()),
            Type::VecI64 => Owned::VecI64(Arc::default()),
            Type::Partition => Owned::Partition(Arc::default()),
            Type::Partitions => Owned::Partitions(Arc::default()),
        })
    }

    /// Why no program can take this value, if that is so. Such a value views as None.
    #[inline]
    pub(crate) fn refusal(&self) -> Option<&Diagnostic> {
        if let Owned::Refused(reason) = &self.0 { Some(reason) } else { None }
    }

    /// The text of a str, without a copy.
    pub(crate) fn shared_text(&self) -> Option<&Arc<String>> {
        if let Owned::Str(text) = &self.0 { Some(text) } else { None }
    }

    /// Borrows the value, to read it.
    #[inline]
    pub fn as_ref(&self) -> ValueRef<'_> {
        ValueRef(self.view())
    }

    #[inline]
    pub(crate) fn view(&self) -> View<'_> {
        match &self.0 {
            Owned::None | Owned::Refused(_) => View::None,
            Owned::U64(bits) => View::U64(*bits),
            Owned::I64(bits) => View::I64(*bits as i64),
            Owned::F64(bits) => View::F64(f64::from_bits(*bits)),
            Owned::Bool(bits) => View::Bool(*bits != 0),
            Owned::Date(bits) => View::Date(Date(*bits as i64)),
            Owned::Timestamp(bits) => View::Timestamp(Timestamp(*bits as i64)),
            Owned::Decimal(bits, scale) => View::Decimal(i64::from_ne_bytes(*bits), *scale),
            Owned::FineTimestamp(bits, places) => View::FineTimestamp(i64::from_ne_bytes(*bits), *places),
            Owned::Duration(bits, places) => View::Duration(i64::from_ne_bytes(*bits), *places),
            Owned::Str(text) => View::Str(text),
            Owned::Bytes(bytes) => View::Bytes(bytes),
            Owned::Json(json) => View::Json(json),
            Owned::VecF32(items) => View::VecF32(items),
            Owned::VecF64(items) => View::VecF64(items),
            Owned::VecI32(items) => View::VecI32(items),
            Owned::VecI64(items) => View::VecI64(items),
            Owned::Partition(partition) => View::Partition(partition),
            Owned::Partitions(items) => View::Partitions(items),
        }
    }
}

fn checked_places(places: u8) -> Result<u8, Diagnostic> {
    match places {
        3 | 6 | 9 => Ok(places),
        _ => Err(Diagnostic::new(format!("a second has 3, 6 or 9 places, not {places}"))),
    }
}

impl View<'_> {
    #[inline]
    pub fn to_value(self) -> Value {
        Value(match self {
            View::None => Owned::None,
            View::U64(n) => return n.into(),
            View::I64(n) => return n.into(),
            View::F64(x) => return x.into(),
            View::Bool(b) => return b.into(),
            View::Date(Date(days)) => Owned::Date(days as u64),
            View::Timestamp(Timestamp(milliseconds)) => Owned::Timestamp(milliseconds as u64),
            View::Decimal(units, scale) => Owned::Decimal(units.to_ne_bytes(), scale),
            View::FineTimestamp(units, places) => Owned::FineTimestamp(units.to_ne_bytes(), places),
            View::Duration(units, places) => Owned::Duration(units.to_ne_bytes(), places),
            View::Str(text) => Owned::Str(Arc::new(text.to_owned())),
            View::Bytes(bytes) => Owned::Bytes(Arc::new(bytes.to_vec())),
            View::Json(json) => Owned::Json(json.clone()),
            View::VecF32(items) => Owned::VecF32(Arc::new(items.to_vec())),
            View::VecF64(items) => Owned::VecF64(Arc::new(items.to_vec())),
            View::VecI32(items) => Owned::VecI32(Arc::new(items.to_vec())),
            View::VecI64(items) => Owned::VecI64(Arc::new(items.to_vec())),
            View::Partition(partition) => Owned::Partition(Arc::new(*partition)),
            View::Partitions(items) => Owned::Partitions(Arc::new(items.to_vec())),
        })
    }
}

impl ValueRef<'_> {
    /// An owned copy.
    pub fn to_value(self) -> Value {
        self.0.to_value()
    }
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Value {
            #[inline]
            fn from(value: $ty) -> Value {
                Value(Owned::$variant(value.into()))
            }
        }
    )*};
}

conversions! {
    String => Str, Vec<u8> => Bytes,
    Vec<f32> => VecF32, Vec<f64> => VecF64, Vec<i32> => VecI32, Vec<i64> => VecI64
}

macro_rules! scalars {
    ($($ty:ty => $name:ident),*) => {$(
        impl From<$ty> for Value {
            #[inline]
            fn from(value: $ty) -> Value {
                Value::scalar(Type::$name, View::$name(value).bits())
            }
        }
    )*};
}

scalars!(u64 => U64, i64 => I64, f64 => F64, bool => Bool);

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        text.to_owned().into()
    }
}

/// Converts the value once, after which its parts are shared. If it is nested more than 256 deep or is larger than
/// 128 MiB, the result reads as None, and setting or assigning it is an error.
///
/// ```
/// let mut kernel = polydat::compile(r#"input j: json  x := json_at(json_get(j, "row"), 1) as u64"#)?.kernel();
/// kernel.set_input("j", serde_json::json!({"row": [4, 5]}).into())?;
/// assert_eq!(kernel.pull("x")?.as_u64(), Some(5));
/// # Ok::<(), polydat::Error>(())
/// ```
impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Value {
        Value(Json::try_from(json).map_or_else(|reason| Owned::Refused(Arc::new(reason)), Owned::Json))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.view() == other.view()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.view() {
            View::Str(text) => text.hash(state),
            scalar if scalar.ty().is_some_and(Type::is_scalar) => scalar.bits().hash(state),
            other => other.shown().hash(state),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}
