//! Substitution through a Lyapunov or Sylvester equation whose coefficients are in Schur form.

use super::Time;
use crate::dense::{Mat, Real, Schur, add_products, solve_block, vectorised};

/// Solves TᵀY + YR + C = 0 or TᵀYR − Y + C = 0 for the Schur forms T of `left` and R of `right`.
///
/// Without `right`, R is T, only the lower triangle of C counts, and Y is symmetric.
pub(super) fn substitute<'a, S: Real>(
    time: Time,
    left: &Schur<'a, S>,
    right: Option<&Schur<'a, S>>,
    c: Mat<'a, S>,
) -> Mat<'a, S> {
    if c.rows == 0 {
        return c;
    }
    let (is_symmetric, right) = (right.is_none(), right.unwrap_or(left));
    let image = Mat::zeros(c.pool, c.rows, c.columns);
    let mut work = Substitution { time, is_symmetric, lower: left.t.t(), r: &right.t, y: c, image };
    vectorised(
        #[inline(always)]
        || {
            for columns in right.blocks() {
                match columns.len() {
                    1 => work.solve_columns::<1>(left, columns.start),
                    _ => work.solve_columns::<2>(left, columns.start),
                }
            }
        },
    );
    work.y
}

struct Substitution<'r, 'a, S: Real> {
    time: Time,
    is_symmetric: bool,
    /// Tᵀ.
    lower: Mat<'a, S>,
    r: &'r Mat<'a, S>,
    /// Y as far as it is known, and C beyond.
    y: Mat<'a, S>,
    /// TᵀY, as far as Y is known.
    image: Mat<'a, S>,
}

impl<'a, S: Real> Substitution<'_, 'a, S> {
    /// Finds `J` columns of Y from column `first`, when those before are known.
    #[inline(always)]
    fn solve_columns<const J: usize>(&mut self, left: &Schur<'a, S>, first: usize) {
        let Self { y, image, lower, r, .. } = self;
        let (stride, mut top) = (y.stride(), if self.is_symmetric { first } else { 0 });
        let (known, unknown) = y.data_mut().split_at_mut(first * stride);
        let known = if self.time == Time::Continuous { &*known } else { image.data() };
        add_products::<S, J>(unknown, stride, top, known, first, |l, j| r[(l, first + j)]);
        for i in 0..top {
            (first..first + J).for_each(|j| y[(i, j)] = y[(j, i)]);
        }
        let image = &mut image.data_mut()[first * stride..];
        add_products::<S, J>(image, stride, top, lower.data(), top, |i, j| y[(i, first + j)]);
        while top < self.y.rows {
            let rows = left.block_at(top);
            match rows.len() {
                1 => self.solve_block::<1, J>(top, first),
                _ => self.solve_block::<2, J>(top, first),
            }
            top = rows.end;
        }
    }

    /// Finds the `I`×`J` block of Y at row `top` and column `first`.
    #[inline(always)]
    fn solve_block<const I: usize, const J: usize>(&mut self, top: usize, first: usize) {
        let (t, r) = (self.lower.entries::<I, I>(top, top), self.r.entries::<J, J>(first, first));
        let (c, image) =
            (self.y.entries::<I, J>(top, first), self.image.entries::<I, J>(top, first));
        let when = |condition, value| if condition { value } else { S::ZERO };
        let mut y = match self.time {
            Time::Continuous => solve_block::<S, I, J>(
                |i, j, k, l| when(j == l, t[i][k]) + when(i == k, r[l][j]),
                |i, j| -(c[i][j] + image[i][j]),
            ),
            Time::Discrete => solve_block::<S, I, J>(
                |i, j, k, l| t[i][k] * r[l][j] - when((i, j) == (k, l), S::ONE),
                |i, j| -(0..J).fold(c[i][j], |sum, l| sum + image[i][l] * r[l][j]),
            ),
        };
        if I + J == 4 && self.is_symmetric && top == first {
            // The two entries round differently, and only their mean solves a nearby equation.
            y[I - 1][0] = (y[I - 1][0] + y[0][J - 1]) * 0.5.into();
            y[0][J - 1] = y[I - 1][0];
        }
        for j in 0..J {
            let column = &mut self.y.column_mut(first + j)[top..][..I];
            column.iter_mut().zip(&y).for_each(|(to, row)| *to = row[j]);
        }
        let stride = self.y.stride();
        let (image, lower) = (self.image.data_mut(), &self.lower.data()[top * stride..]);
        add_products::<S, J>(&mut image[first * stride..], stride, top, lower, I, |i, j| y[i][j]);
    }
}
