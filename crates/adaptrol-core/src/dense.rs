//! Matrix arithmetic for a control loop. It always inlines and works on whole columns, so small
//! sizes stay in registers, SIMD lanes included. Like nalgebra's operators, it panics if run-time
//! sizes do not agree.

mod inverse;

pub use inverse::{inverse, least_squares};

use crate::{Real, Size, With};
use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1, allocator::Allocator};

/// The vector of `entry(i)`.
#[inline(always)]
pub fn vector<T: Real, N: Size>(size: N, mut entry: impl FnMut(usize) -> T) -> OVector<T, N> {
    matrix::<T, N, U1>(size, U1, |i, _| entry(i))
}

/// The matrix of `entry(i, j)`, filled column by column.
#[inline(always)]
pub fn matrix<T: Real, R: Dim, C: Dim>(
    rows: R,
    columns: C,
    mut entry: impl FnMut(usize, usize) -> T,
) -> OMatrix<T, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    // `zeros_generic` goes through an iterator that the optimiser leaves out of line.
    let mut result = OMatrix::<T, R, C>::from_fn_generic(rows, columns, |_, _| T::zero());
    for j in 0..columns.value() {
        let column = &mut result.as_mut_slice()[j * rows.value()..][..rows.value()];
        for (i, value) in column.iter_mut().enumerate() {
            *value = entry(i, j);
        }
    }
    result
}

/// `A x`.
#[inline(always)]
pub fn times<T: Real, R: With<C>, C: Size>(
    a: &OMatrix<T, R, C>,
    x: &OVector<T, C>,
) -> OVector<T, R> {
    assert_eq!(a.ncols(), x.len(), "sizes of a product");
    let mut y = vector(a.shape_generic().0, |_| T::zero());
    for (j, &x) in x.as_slice().iter().enumerate() {
        for (y, &a) in y.as_mut_slice().iter_mut().zip(column::<T, R, C>(a, j)) {
            *y = if j == 0 { a * x } else { *y + a * x };
        }
    }
    y
}

/// `Aᵀ x`.
#[inline(always)]
pub fn transpose_times<T: Real, R: With<C>, C: Size>(
    a: &OMatrix<T, R, C>,
    x: &OVector<T, R>,
) -> OVector<T, C> {
    vector(a.shape_generic().1, |j| dot(column::<T, R, C>(a, j), x.as_slice()))
}

#[inline(always)]
fn column<T: Real, R: With<C>, C: Size>(a: &OMatrix<T, R, C>, j: usize) -> &[T] {
    &a.as_slice()[j * a.nrows()..][..a.nrows()]
}

/// `aᵀb`, in four running sums that do not wait for one another.
#[inline(always)]
fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    assert_eq!(a.len(), b.len(), "sizes of a product");
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Adding to −0 is exact, so the optimiser drops it.
    let mut sums = [T::of(-0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for i in 0..4 {
            sums[i] += a[i] * b[i];
        }
    }
    for (i, (&a, &b)) in a_rest.iter().zip(b_rest).enumerate() {
        sums[i] += a * b;
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
