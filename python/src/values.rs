//! Between the language's values and ordinary Python ones.

use crate::error::usage;
use polydat::{Type, Value, ValueRef};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyFloat, PyInt, PyList, PyRange, PyString,
    PyTuple, PyType, PyTzInfo,
};
use serde_json::Value as Json;
use std::borrow::Cow;
use std::ops::Range;

/// `date(1970, 1, 1).toordinal()`
const EPOCH_ORDINAL: i32 = 719_163;
const DAY_MICROSECONDS: i64 = 86_400_000_000;
/// A `Decimal` may have an exponent whose digits would fill the memory. One past this fits no type.
const MAX_EXPONENT: i64 = 400;
/// As in the library. It also ends a list that holds itself.
const MAX_JSON_DEPTH: u32 = 256;

pub fn to_python<'py>(py: Python<'py>, value: ValueRef<'_>) -> PyResult<Bound<'py, PyAny>> {
    macro_rules! plain {
        ($($accessor:ident),*) => {$(
            if let Some(plain) = value.$accessor() {
                return plain.into_bound_py_any(py);
            }
        )*};
    }
    plain!(as_u64, as_str, as_i64, as_f64, as_bool, as_bytes, as_vec_f32, as_vec_f64, as_vec_i32, as_vec_i64);
    let range = |range: Range<u64>| py.get_type::<PyRange>().call1((range.start, range.end));
    if value.is_none() {
        Ok(py.None().into_bound(py))
    } else if let Some(days) = value.as_date() {
        py.get_type::<PyDate>().call_method1("fromordinal", (days + EPOCH_ORDINAL,))
    } else if let Some((units, places)) = value.as_fine_timestamp() {
        let Some(time) = rescaled(units.into(), places, 6) else {
            return Err(usage(format!(
                "a datetime cannot hold the nanoseconds of {value}; read it through Arrow, or `as str`"
            )));
        };
        let (days, rest) = (time.div_euclid(DAY_MICROSECONDS) as i32, time.rem_euclid(DAY_MICROSECONDS));
        epoch(py)?.add(PyDelta::new(py, days, (rest / 1_000_000) as i32, (rest % 1_000_000) as i32, false)?)
    } else if value.as_decimal().is_some() {
        decimal_class(py)?.call1((value.to_string(),))
    } else if let Some(partition) = value.as_partition() {
        range(partition)
    } else if let Some(partitions) = value.as_partitions() {
        partitions.map(range).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    } else {
        py.import("json")?.call_method1("loads", (value.to_string(),))
    }
}

/// A value for the input `name`, which is of type `ty`.
pub fn from_python(name: &str, value: &Bound<'_, PyAny>, ty: Type) -> PyResult<Value> {
    if value.is_none() {
        return Ok(Value::NONE);
    }
    typed(value, ty).map_err(|cause| refused(format!("`{name}` is of type {ty}, and cannot be set to"), value, cause))
}

/// A value to assign to `name` before its type is known. Times and decimals go as text, which is cast to that type.
pub fn untyped(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Value> {
    let converted = match value {
        _ if value.is_none() => Ok(Value::NONE),
        _ if value.is_instance_of::<PyBool>() => typed(value, Type::Bool),
        _ if value.is_instance_of::<PyFloat>() => typed(value, Type::F64),
        _ if value.is_instance_of::<PyString>() => typed(value, Type::Str),
        _ if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() => typed(value, Type::Bytes),
        _ if value.is_instance_of::<PyDict>() => typed(value, Type::Json),
        _ if value.is_instance_of::<PyDate>() => value.call_method0("isoformat")?.extract::<String>().map(Value::from),
        _ if value.is_instance_of::<PyDelta>() => microseconds(value).map(|count| format!("{count}us").into()),
        _ if value.is_instance(decimal_class(value.py())?)? => decimal_text(value).map(Value::from),
        _ if is_integer(value)? => typed(value, if value.lt(0)? { Type::I64 } else { Type::U64 }),
        _ => Err(PyTypeError::new_err("the language has no such type")),
    };
    converted.map_err(|cause| refused(format!("`{name}` cannot be assigned"), value, cause))
}

fn refused(start: String, value: &Bound<'_, PyAny>, cause: PyErr) -> PyErr {
    match value.get_type().name() {
        Ok(class) if cause.is_instance_of::<PyException>(value.py()) => {
            usage(format!("{start} this {class}: {}", cause.value(value.py())))
        }
        _ => cause,
    }
}

fn typed(value: &Bound<'_, PyAny>, ty: Type) -> PyResult<Value> {
    Ok(match ty {
        Type::U64 => value.extract::<u64>()?.into(),
        Type::I64 => value.extract::<i64>()?.into(),
        Type::F64 => value.extract::<f64>()?.into(),
        Type::Bool => value.extract::<bool>()?.into(),
        Type::Str => value.extract::<String>()?.into(),
        Type::Bytes => value.extract::<Cow<'_, [u8]>>()?.into_owned().into(),
        Type::VecF32 => value.extract::<Vec<f32>>()?.into(),
        Type::VecF64 => value.extract::<Vec<f64>>()?.into(),
        Type::VecI32 => value.extract::<Vec<i32>>()?.into(),
        Type::VecI64 => value.extract::<Vec<i64>>()?.into(),
        Type::Date => date(value)?,
        Type::Timestamp => timestamp(value.cast()?, 3)?,
        Type::FineTimestamp { places } => timestamp(value.cast()?, places)?,
        Type::Duration { places } => duration(value, places)?,
        Type::Decimal { scale } => Value::decimal(decimal_units(value, scale)?, scale),
        Type::Json => json(value, 0)?.into(),
        _ => return Err(PyTypeError::new_err("Python has no value of that type")),
    })
}

fn date(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    if value.is_instance_of::<PyDateTime>() {
        return Err(PyTypeError::new_err("its time would be lost; take its `.date()`"));
    }
    Ok(Value::date(value.cast::<PyDate>()?.call_method0("toordinal")?.extract::<i32>()? - EPOCH_ORDINAL))
}

/// A time without a zone is in UTC, as it is in a program.
fn timestamp(time: &Bound<'_, PyDateTime>, places: u8) -> PyResult<Value> {
    let is_naive = time.call_method0("utcoffset")?.is_none();
    let origin = if is_naive { PyDateTime::new(time.py(), 1970, 1, 1, 0, 0, 0, 0, None) } else { epoch(time.py()) };
    Ok(Value::fine_timestamp(units(&time.sub(origin?)?, places)?, places))
}

fn duration(value: &Bound<'_, PyAny>, places: u8) -> PyResult<Value> {
    let units = match value {
        _ if value.is_instance_of::<PyDelta>() => units(value, places)?,
        _ if value.is_instance(decimal_class(value.py())?)? => decimal_units(value, places)?,
        _ => return Err(PyTypeError::new_err("it takes a timedelta, or a Decimal of seconds")),
    };
    Ok(Value::duration(units, places))
}

/// A timedelta in units of the last of so many places of a second.
fn units(delta: &Bound<'_, PyAny>, places: u8) -> PyResult<i64> {
    let count = microseconds(delta)?;
    if places == 3 && count % 1000 != 0 {
        return Err(PyValueError::new_err("it is finer than a millisecond"));
    }
    rescaled(count, 6, places).ok_or_else(|| PyValueError::new_err(format!("{places} places cannot hold it")))
}

fn microseconds(delta: &Bound<'_, PyAny>) -> PyResult<i128> {
    let (count, rest): (i128, Bound<'_, PyAny>) = delta.divmod(PyDelta::new(delta.py(), 0, 0, 1, false)?)?.extract()?;
    // Those of pandas have nanoseconds.
    if rest.is_truthy()? {
        return Err(PyValueError::new_err("it is finer than a microsecond"));
    }
    Ok(count)
}

/// The same time with other places, if that loses nothing.
fn rescaled(units: i128, from: u8, to: u8) -> Option<i64> {
    let (scaled, divisor) = (units * 10i128.pow(to.into()), 10i128.pow(from.into()));
    (scaled / divisor).try_into().ok().filter(|_| scaled % divisor == 0)
}

fn epoch(py: Python<'_>) -> PyResult<Bound<'_, PyDateTime>> {
    PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, Some(&*PyTzInfo::utc(py)?))
}

fn decimal_units(value: &Bound<'_, PyAny>, scale: u8) -> PyResult<i64> {
    let class = decimal_class(value.py())?;
    if !value.is_instance(class)? && !value.is_instance_of::<PyInt>() {
        return Err(PyTypeError::new_err("only a Decimal or an int is exact"));
    }
    let text = decimal_text(&class.call1((value,))?)?;
    let (whole, places) = text.split_once('.').unwrap_or((&text, ""));
    let (places, width) = (places.trim_end_matches('0'), usize::from(scale));
    if places.len() > width {
        return Err(PyValueError::new_err(format!("it has more than {scale} places")));
    }
    format!("{whole}{places:0<width$}").parse().map_err(|_| PyValueError::new_err("it is no number of up to 18 digits"))
}

/// All the digits, without an exponent.
fn decimal_text(value: &Bound<'_, PyAny>) -> PyResult<String> {
    if value.call_method0("adjusted")?.extract::<i64>()?.abs() > MAX_EXPONENT {
        return Err(PyValueError::new_err("its exponent is out of range"));
    }
    value.call_method1("__format__", ("f",))?.extract()
}

fn decimal_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

fn json(value: &Bound<'_, PyAny>, depth: u32) -> PyResult<Json> {
    if depth > MAX_JSON_DEPTH {
        return Err(PyValueError::new_err(format!("it is nested more than {MAX_JSON_DEPTH} deep")));
    }
    if let Ok(members) = value.cast::<PyDict>() {
        let members = members.iter().map(|(key, member)| Ok((key.extract::<String>()?, json(&member, depth + 1)?)));
        return members.collect();
    }
    match value {
        _ if is_list(value) => value.try_iter()?.map(|item| json(&item?, depth + 1)).collect(),
        _ if value.is_none() => Ok(Json::Null),
        _ if value.is_instance_of::<PyBool>() => value.extract::<bool>().map(Json::from),
        _ if value.is_instance_of::<PyString>() => value.extract::<String>().map(Json::from),
        _ if value.is_instance_of::<PyFloat>() => serde_json::Number::from_f64(value.extract()?)
            .map(Json::from)
            .ok_or_else(|| PyValueError::new_err(format!("JSON has no {value}"))),
        _ if is_integer(value)? => {
            value.extract::<i64>().map(Json::from).or_else(|_| Ok(value.extract::<u64>()?.into()))
        }
        _ => Err(PyTypeError::new_err(format!("JSON has no {}", value.get_type().name()?))),
    }
}

pub fn is_list(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}

/// NumPy's are too.
fn is_integer(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.hasattr(pyo3::intern!(value.py(), "__index__"))
}
