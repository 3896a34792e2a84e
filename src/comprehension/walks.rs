//! The orders that need no storage: each computes the next point from the last.

use super::grid::locate;

/// A sequence of points of a grid that is not empty.
pub(super) trait Walk {
    /// Moves `point`, which is as the last call left it, to the next one, or gives false at the end.
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool;

    /// The stratum of the present point, if the order counts strata and not points.
    fn stratum(&self) -> Option<usize> {
        None
    }
}

/// The points at some positions.
pub(super) struct Positions<I>(pub I);

impl<I: Iterator<Item = u64>> Walk for Positions<I> {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        self.0.next().map(|position| locate(position, sizes, point)).is_some()
    }
}

/// The coordinates of points, one after another.
pub(super) struct Points(pub std::vec::IntoIter<u64>);

impl Walk for Points {
    fn next(&mut self, _: &[u64], point: &mut [u64]) -> bool {
        point.iter_mut().all(|index| self.0.next().map(|next| *index = next).is_some())
    }
}

#[derive(Default)]
pub(super) struct Backwards {
    started: bool,
}

impl Walk for Backwards {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        let mut kept = 0;
        if std::mem::replace(&mut self.started, true) {
            let Some(axis) = point.iter().rposition(|&index| index > 0) else { return false };
            point[axis] -= 1;
            kept = axis + 1;
        }
        point.iter_mut().zip(sizes).skip(kept).for_each(|(index, size)| *index = size - 1);
        true
    }
}

/// By the sum of the coordinates.
pub(super) struct Diagonals {
    sums: std::ops::RangeInclusive<u128>,
    falling: bool,
    started: bool,
}

impl Diagonals {
    pub fn new(sizes: &[u64], falling: bool) -> Diagonals {
        Diagonals { sums: 0..=sizes.iter().map(|&size| u128::from(size - 1)).sum(), falling, started: false }
    }

    /// The first coordinates by position that have this sum: as much of it as fits goes to the last axes.
    fn fill(mut sum: u128, sizes: &[u64], point: &mut [u64]) {
        for (index, &size) in point.iter_mut().zip(sizes).rev() {
            *index = sum.min(u128::from(size - 1)) as u64;
            sum -= u128::from(*index);
        }
    }
}

impl Walk for Diagonals {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        if std::mem::replace(&mut self.started, true) {
            let mut behind = 0;
            for axis in (0..point.len()).rev() {
                if behind > 0 && point[axis] < sizes[axis] - 1 {
                    point[axis] += 1;
                    Diagonals::fill(behind - 1, &sizes[axis + 1..], &mut point[axis + 1..]);
                    return true;
                }
                behind += u128::from(point[axis]);
            }
        }
        let sum = if self.falling { self.sums.next_back() } else { self.sums.next() };
        sum.map(|sum| Diagonals::fill(sum, sizes, point)).is_some()
    }
}

/// From the outside in. A shell's width is twice the greatest distance of a coordinate from the middle of its axis.
pub(super) struct Shells {
    widths: std::ops::Range<u64>,
    /// The present width, and the last axis that can reach it.
    shell: Option<(u64, usize)>,
}

impl Shells {
    pub fn new(sizes: &[u64]) -> Shells {
        // An axis of even size has no coordinate in its middle.
        let least = sizes.iter().any(|size| size % 2 == 0).into();
        Shells { widths: least..sizes.iter().copied().max().unwrap_or(0), shell: None }
    }

    /// The least coordinate that is within a width.
    fn low(size: u64, width: u64) -> u64 {
        (size - 1).saturating_sub(width).div_ceil(2)
    }

    fn reaches(index: u64, size: u64, width: u64) -> bool {
        index.abs_diff(size - 1 - index) == width
    }

    fn fill(width: u64, sizes: &[u64], point: &mut [u64]) {
        point.iter_mut().zip(sizes).for_each(|(index, &size)| *index = Shells::low(size, width));
    }
}

impl Walk for Shells {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        if let Some((width, last)) = self.shell {
            let high = |axis: usize| sizes[axis] - 1 - Shells::low(sizes[axis], width);
            if let Some(axis) = (0..point.len()).rfind(|&axis| point[axis] < high(axis)) {
                let is_inside = axis == last && !(0..axis).any(|axis| Shells::reaches(point[axis], sizes[axis], width));
                point[axis] = if is_inside { high(axis) } else { point[axis] + 1 };
                Shells::fill(width, &sizes[axis + 1..], &mut point[axis + 1..]);
                return true;
            }
        }
        let last_axis = |width| sizes.iter().rposition(|&size| Shells::reaches(Shells::low(size, width), size, width));
        self.shell = self.widths.by_ref().rev().find_map(|width| Some((width, last_axis(width)?)));
        self.shell.map(|(width, _)| Shells::fill(width, sizes, point)).is_some()
    }
}

/// By the number of coordinates that are inside their axis, at neither end.
#[derive(Default)]
pub(super) struct Extrema {
    stratum: Option<usize>,
}

impl Extrema {
    /// The first coordinates by position of which `inside` are inside, if there are any.
    fn fill(mut inside: usize, sizes: &[u64], point: &mut [u64]) -> bool {
        for (index, &size) in point.iter_mut().zip(sizes).rev() {
            *index = (inside > 0 && size > 2).into();
            inside -= *index as usize;
        }
        inside == 0
    }
}

impl Walk for Extrema {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        if self.stratum.is_some() {
            // How many coordinates are inside from this axis on, and how many behind it could be.
            let (mut inside, mut possible) = (0, 0);
            for axis in (0..point.len()).rev() {
                let (index, end) = (point[axis], sizes[axis] - 1);
                inside += usize::from(0 < index && index < end);
                let stays_inside = inside > 0 && index + 1 < end;
                if stays_inside || index < end && inside <= possible {
                    point[axis] = if stays_inside { index + 1 } else { end };
                    inside -= usize::from(stays_inside);
                    return Extrema::fill(inside, &sizes[axis + 1..], &mut point[axis + 1..]);
                }
                possible += usize::from(end > 1);
            }
        }
        let stratum = self.stratum.map_or(0, |stratum| stratum + 1);
        self.stratum = Some(stratum);
        Extrema::fill(stratum, sizes, point)
    }

    fn stratum(&self) -> Option<usize> {
        self.stratum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks a walk against a stable sort of all points, on every grid of up to three small axes.
    fn check<W: Walk>(open: impl Fn(&[u64]) -> W, key: impl Fn(&[u64], &[u64]) -> i64) {
        let points = |sizes: &[u64]| -> Vec<Vec<u64>> {
            let point = |position| {
                let mut point = vec![0; sizes.len()];
                locate(position, sizes, &mut point);
                point
            };
            (0..sizes.iter().product()).map(point).collect()
        };
        for shape in (1..=3).flat_map(|axes| points(&vec![6; axes])) {
            let sizes: Vec<_> = shape.iter().map(|size| size + 1).collect();
            let (mut walk, mut point, mut sorted) = (open(&sizes), vec![0; sizes.len()], points(&sizes));
            sorted.sort_by_key(|point| key(point, &sizes));
            let walked: Vec<_> = std::iter::from_fn(|| walk.next(&sizes, &mut point).then(|| point.clone())).collect();
            assert_eq!(walked, sorted, "on {sizes:?}");
        }
    }

    #[test]
    fn walks_agree_with_sorting() {
        let sum = |point: &[u64]| point.iter().sum::<u64>() as i64;
        check(|_| Backwards::default(), |point, sizes| -(super::super::grid::position(point, sizes) as i64));
        check(|sizes| Diagonals::new(sizes, false), |point, _| sum(point));
        check(|sizes| Diagonals::new(sizes, true), |point, _| -sum(point));
        check(Shells::new, |point, sizes| {
            -(point.iter().zip(sizes).map(|(index, size)| (2 * index).abs_diff(size - 1)).max().unwrap() as i64)
        });
        check(
            |_| Extrema::default(),
            |point, sizes| {
                point.iter().zip(sizes).filter(|&(&index, &size)| 0 < index && index < size - 1).count() as i64
            },
        );
    }
}
