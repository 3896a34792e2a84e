//! The least and the greatest of numbers, dates or timestamps.

use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;

/// Converts values so that they can be compared: integers of either kind, or all of one other type.
fn comparable(b: &Build<'_>, values: &[Wire]) -> Result<Vec<Wire>> {
    let values: Vec<_> = values.iter().map(|&value| b.counted(value)).collect();
    let mut types = values.iter().map(|&value| b.type_of(value));
    if let Some(ty) = types.clone().find(|ty| !ty.is_scalar()) {
        bail!("it takes numbers, dates or timestamps, but was given a {ty}";
            help "convert it first, as in `x as f64` or `x as date`");
    }
    let Some(first) = types.next() else {
        return Err(Diagnostic::new("it needs at least one value").help("pass it the values to choose from"));
    };
    let ty = types.try_fold(first, |ty, other| {
        ty.common_with(other).filter(|_| ty.is_time() == other.is_time()).ok_or_else(|| {
            Diagnostic::new(format!("it cannot compare {ty} with {other}")).help("convert one of them with `as`")
        })
    })?;
    let convert = |value| if ty.is_integer() { value } else { b.cast(value, ty).expect("all numbers convert") };
    Ok(values.into_iter().map(convert).collect())
}

/// Of two comparable values, the greater or the lesser. NaN wins either way.
fn extreme(b: &Build<'_>, x: Wire, y: Wire, is_greater: bool) -> Wire {
    let types = [b.type_of(x), b.type_of(y)];
    let is_unsigned = |wire| b.type_of(wire) == Type::U64;
    if types[0] == Type::F64 {
        let stays = if is_greater { b.after(x, b.float_le(y, x)) } else { b.float_le(x, y) };
        b.select_float(b.or(stays, b.float_ne(x, x)), x, y)
    } else if is_greater && types.contains(&Type::U64) {
        let [x, y] = [x, y].map(|wire| if is_unsigned(wire) { wire } else { b.signed_max(wire, 0) });
        b.max(x, y)
    } else if types == [Type::U64; 2] {
        b.min(x, y)
    } else {
        let ty = if types.contains(&Type::U64) { Type::I64 } else { types[0] };
        let [x, y] = [x, y].map(|wire| if is_unsigned(wire) { b.min(wire, i64::MAX as u64) } else { wire });
        b.retype(if is_greater { b.signed_max(x, y) } else { b.signed_min(x, y) }, ty)
    }
}

fn extreme_of(b: &Build<'_>, values: &[Wire], is_greater: bool) -> Result<Wire> {
    let values = comparable(b, values)?;
    Ok(values[1..].iter().fold(values[0], |best, &value| extreme(b, best, value, is_greater)))
}

fn check_order(min: View<'_>, max: View<'_>) -> Result<bool> {
    let is_in_order = match (min, max) {
        (View::F64(min), View::F64(max)) => min <= max,
        _ if min.as_integer().is_some() => min.as_integer() <= max.as_integer(),
        _ => min.bits() as i64 <= max.bits() as i64,
    };
    if !is_in_order {
        bail!("the lower bound {} is above the upper bound {}", min.shown(), max.shown();
            help "it is called as `clamp(x, min, max)`");
    }
    Ok(true)
}

fn clamp(b: &Build<'_>, values: [Wire; 3]) -> Result<Wire> {
    let [x, min, max] = comparable(b, &values)?[..] else { unreachable!("there are as many as before") };
    if let Some((min, max)) = b.known(min).zip(b.known(max)).filter(|_| !b.is_nullable(min) && !b.is_nullable(max)) {
        check_order(min.view(), max.view())?;
    }
    let is_in_order = match [b.type_of(min), b.type_of(max)] {
        [Type::F64, _] => b.float_le(min, max),
        [Type::U64, Type::U64] => b.le(min, max),
        [Type::U64, _] => b.and(b.le(min, max), b.signed_le(0, max)),
        [_, Type::U64] => b.and(b.signed_le(min, max), b.signed_le(0, max)),
        _ => b.signed_le(min, max),
    };
    let decide = func!((min: View, max: View) -> Result<bool> { check_order(min, max) });
    let value = extreme(b, extreme(b, x, min, true), max, false);
    Ok(b.after(x, b.after(b.require(is_in_order, decide, &[min, max]), value)))
}

fn abs(b: &Build<'_>, x: Wire) -> Result<Wire> {
    let x = b.counted(x);
    Ok(match b.type_of(x) {
        Type::F64 => b.abs(x),
        Type::U64 | Type::I64 => b.unsigned(x),
        ty if ty.is_fixed_point() => b.retype(b.magnitude(x), ty),
        ty => {
            bail!("it takes a number, but was given a {ty}"; help "convert it first, as in `x as f64`");
        }
    })
}

nodes! {
    #![family("Least, greatest and absolute values", yields_to_modules)]
    #![topic(Decimals, 3)]

    /// The least of some numbers, durations, dates or timestamps, in their common type. With NaN among them it is NaN.
    #[example("min(cycle - 1, 1)")]
    #[rules(COMPARES, LEAST)]
    fn min(values: Many<View>) using b -> Any { extreme_of(b, &values, false)? }

    /// The greatest of some values, which are as for `min`. Among integers it is a u64 if any of them is.
    #[example("max(cycle - 1, 0)")]
    #[rules(COMPARES, GREATEST)]
    fn max(values: Many<View>) using b -> Any { extreme_of(b, &values, true)? }

    /// A number, duration, date or timestamp held within bounds: `x`, or the bound that it lies beyond. It fails when
    /// the bounds are reversed.
    #[example("clamp(cycle * 10, 5, 15)")]
    #[rules(COMPARES, CLAMPS)]
    fn clamp(x: View, min: View, max: View) using b -> Any { clamp(b, [x, min, max])? }

    /// A number or a duration without its sign. That of an integer is a u64.
    #[example("abs(cycle - 1)")]
    #[rules(NEVER_NEGATIVE)]
    fn abs(x: View) using b -> Any { abs(b, x)? }
}
