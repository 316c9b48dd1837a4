//! Validation for constructors. Each check names the offending value.

use crate::{Error, Float, Real, Size, State};
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, RawStorage, allocator::Allocator};

/// Refuses a NaN or an infinity anywhere in `value`.
pub fn finite(name: &'static str, value: &impl State) -> Result<(), Error> {
    value.non_finite(name).map_or(Ok(()), |entry| Err(Error::NonFinite(entry)))
}

/// Refuses a `value` that is not finite, or for which `holds` is false.
pub fn range(
    name: &'static str,
    value: impl Float,
    holds: bool,
    expected: &'static str,
) -> Result<(), Error> {
    if value.is_finite() && holds {
        Ok(())
    } else {
        Err(Error::OutOfRange { name, value: value.as_f64(), expected })
    }
}

/// Refuses anything but a finite number above zero.
pub fn positive<T: Float>(name: &'static str, value: T) -> Result<(), Error> {
    range(name, value, value > T::zero(), "positive and finite")
}

/// Refuses anything but a finite number of zero or more.
pub fn non_negative<T: Float>(name: &'static str, value: T) -> Result<(), Error> {
    range(name, value, value >= T::zero(), "zero or positive, and finite")
}

/// Refuses a matrix that does not have the `expected` rows and columns.
pub fn shape<T, R: Dim, C: Dim>(
    name: &'static str,
    matrix: &Matrix<T, R, C, impl RawStorage<T, R, C>>,
    expected: (usize, usize),
) -> Result<(), Error> {
    shapes(name, matrix.shape(), expected)
}

/// Refuses a matrix that is not finite, or does not have the `expected` rows and columns.
pub fn matrix<T: Real, R: Dim, C: Dim>(
    name: &'static str,
    matrix: &OMatrix<T, R, C>,
    expected: (usize, usize),
) -> Result<(), Error>
where
    DefaultAllocator: Allocator<R, C>,
{
    shape(name, matrix, expected)?;
    finite(name, matrix)
}

pub(crate) fn shapes(
    name: &'static str,
    found: (usize, usize),
    expected: (usize, usize),
) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::Size { name, expected, found }) }
}

/// Refuses a weight that is not `size`×`size`, symmetric and positive definite.
pub fn positive_definite<T: Float, N: Size>(
    name: &'static str,
    weight: &OMatrix<T, N, N>,
    size: usize,
) -> Result<(), Error> {
    symmetric(name, weight, size)?;
    weight.clone().cholesky().map(drop).ok_or(Error::NotPositiveDefinite(name))
}

/// Refuses a weight that is not `size`×`size`, symmetric and positive semidefinite.
pub fn positive_semidefinite<T: Float, N: Size>(
    name: &'static str,
    weight: &OMatrix<T, N, N>,
    size: usize,
) -> Result<(), Error> {
    symmetric(name, weight, size)?;
    // Raising each diagonal entry by its own rounding keeps the test independent of units.
    let mut raised = weight.clone();
    for i in 0..size {
        let unused = weight.column(i).iter().all(|entry| entry.is_zero());
        raised[(i, i)] += if unused { T::one() } else { rounding::<T>(size) * weight[(i, i)] };
    }
    raised.cholesky().map(drop).ok_or(Error::NotPositiveSemidefinite(name))
}

fn symmetric<T: Float, N: Size>(
    name: &'static str,
    weight: &OMatrix<T, N, N>,
    size: usize,
) -> Result<(), Error> {
    matrix::<T, N, N>(name, weight, (size, size))?;
    let skew = (weight - weight.transpose()).amax();
    if skew <= rounding::<T>(size) * weight.amax() {
        Ok(())
    } else {
        Err(Error::NotSymmetric(name))
    }
}

fn rounding<T: Float>(size: usize) -> T {
    T::default_epsilon() * T::of(16.0 * size as f64)
}
