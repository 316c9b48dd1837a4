//! A matrix with value semantics whose storage is lent by a [`Pool`].

use core::ops::{Add, Index, IndexMut, Mul, Range, Sub};

use super::columns::one_group_at_a_time;
use super::kernel::{Product, portable, portable_transpose, vectorised};
use super::pool::{Pool, padded};
use super::{Real, power_of_two};

/// The size up to which the first rung holds matrices in place. That second copy of the code is left
/// out of builds for small machines.
pub(crate) const TILE: usize = if cfg!(feature = "std") { 4 } else { 0 };

/// Whether this many rows or columns have the padding of a [`TILE`].
#[inline(always)]
pub(crate) fn in_place(size: usize) -> bool {
    size != 0 && padded(size) == TILE
}

/// Column-major, with rows and columns padded by zeros to multiples of four.
///
/// If `N` is not zero, the matrix is instead padded to `N`×`N` and held in place. The same code then
/// has no loops or bookkeeping left, and keeps a small matrix in registers.
// With the entries first, a move copies whole columns, and loads need not wait for its stores.
#[repr(C)]
pub(crate) struct Mat<'a, S: Real = f64, const N: usize = 0> {
    in_place: [[S; N]; N],
    buffer: &'a mut [S],
    pub pool: &'a Pool<'a>,
    pub rows: usize,
    pub columns: usize,
}

impl<S: Real, const N: usize> Drop for Mat<'_, S, N> {
    #[inline(always)]
    fn drop(&mut self) {
        if N == 0 {
            self.pool.give(bytemuck::cast_slice_mut(core::mem::take(&mut self.buffer)));
        }
    }
}

impl<'a, S: Real> Mat<'a, S> {
    #[inline]
    pub fn zeros(pool: &'a Pool<'a>, rows: usize, columns: usize) -> Self {
        Self::blank(pool, rows, columns)
    }

    pub fn identity(pool: &'a Pool<'a>, size: usize) -> Self {
        Self::zeros(pool, size, size).shifted(1.0)
    }

    #[inline]
    pub fn from_fn(
        pool: &'a Pool<'a>,
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> S,
    ) -> Self {
        let mut matrix = Self::zeros(pool, rows, columns);
        matrix.update(|i, j, _| entry(i, j));
        matrix
    }

    /// Replaces each entry by a function of its row, column and value.
    #[inline]
    pub fn update(&mut self, mut entry: impl FnMut(usize, usize, S) -> S) {
        for j in 0..self.columns {
            self.column_mut(j).iter_mut().enumerate().for_each(|(i, x)| *x = entry(i, j, *x));
        }
    }

    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let mut block = Self::zeros(self.pool, rows.len(), columns.len());
        for (to, from) in columns.enumerate() {
            block.column_mut(to).copy_from_slice(&self.column(from)[rows.clone()]);
        }
        block
    }

    /// The `I`×`J` block at a row and column, row by row.
    #[inline(always)]
    pub fn entries<const I: usize, const J: usize>(
        &self,
        row: usize,
        column: usize,
    ) -> [[S; J]; I] {
        let mut block = [[S::ZERO; J]; I];
        for j in 0..J {
            let column = &self.storage()[(column + j) * self.stride() + row..][..I];
            block.iter_mut().zip(column).for_each(|(row, &x)| row[j] = x);
        }
        block
    }

    pub fn set_block(&mut self, row: usize, column: usize, block: &Self) {
        for j in 0..block.columns {
            self.column_mut(column + j)[row..row + block.rows].copy_from_slice(block.column(j));
        }
    }
}

impl<'a, S: Real, const N: usize> Mat<'a, S, N> {
    /// Kernels chosen at run time cannot be inlined, which a matrix held in place would notice.
    const USES_KERNELS: bool = N == 0 || cfg!(target_feature = "avx2");

    /// [`vectorised`], if that suits this storage.
    #[inline(always)]
    pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
        if Self::USES_KERNELS { vectorised(work) } else { work() }
    }

    #[inline(always)]
    fn transpose(tile: [[S; 4]; 4]) -> [[S; 4]; 4] {
        if Self::USES_KERNELS { S::transpose(tile) } else { portable_transpose(tile) }
    }

    /// Holds stale numbers: the caller overwrites all of them, padding included.
    #[inline(always)]
    fn stale(pool: &'a Pool<'a>, rows: usize, columns: usize) -> Self {
        let length = padded(rows) * padded(columns) * (size_of::<S>() / size_of::<f64>());
        let buffer = if N == 0 { bytemuck::cast_slice_mut(pool.take(length)) } else { &mut [] };
        Self { buffer, in_place: [[S::ZERO; N]; N], pool, rows, columns }
    }

    /// Zeros, in either kind of storage.
    #[inline(always)]
    pub fn blank(pool: &'a Pool<'a>, rows: usize, columns: usize) -> Self {
        let mut zeros = Self::stale(pool, rows, columns);
        zeros.data_mut().fill(S::ZERO);
        zeros
    }

    #[inline(always)]
    fn padded(size: usize) -> usize {
        if N == 0 { padded(size) } else { N }
    }

    /// A copy in another precision or storage, which must have the same padding.
    #[inline]
    pub fn copied<T: Real, const M: usize>(&self) -> Mat<'a, T, M> {
        let mut copy = Mat::stale(self.pool, self.rows, self.columns);
        copy.combine(self, |_, x| T::narrow(x.widen()));
        copy
    }

    /// The distance between the starts of two columns.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        Self::padded(self.rows)
    }

    #[inline(always)]
    pub fn data(&self) -> &[S] {
        let length = self.stride() * Self::padded(self.columns);
        &self.storage()[..length]
    }

    #[inline(always)]
    pub fn data_mut(&mut self) -> &mut [S] {
        let length = self.stride() * Self::padded(self.columns);
        &mut self.storage_mut()[..length]
    }

    #[inline(always)]
    fn storage(&self) -> &[S] {
        if N == 0 { self.buffer } else { self.in_place.as_flattened() }
    }

    #[inline(always)]
    fn storage_mut(&mut self) -> &mut [S] {
        if N == 0 { self.buffer } else { self.in_place.as_flattened_mut() }
    }

    #[inline(always)]
    pub fn column(&self, j: usize) -> &[S] {
        &self.storage()[j * self.stride()..][..self.rows]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, j: usize) -> &mut [S] {
        let (start, rows) = (j * self.stride(), self.rows);
        &mut self.storage_mut()[start..][..rows]
    }

    /// The same matrix in storage `M`, which must have the same padding.
    #[inline(always)]
    pub fn moved<const M: usize>(mut self) -> Mat<'a, S, M> {
        if N != 0 || M != 0 {
            return self.copied();
        }
        let (pool, rows, columns, in_place) =
            (self.pool, self.rows, self.columns, [[S::ZERO; M]; M]);
        Mat { buffer: core::mem::take(&mut self.buffer), in_place, pool, rows, columns }
    }

    /// A copy in another precision, held by another pool.
    #[inline]
    pub fn cast_into<'b, T: Real>(&self, pool: &'b Pool<'b>) -> Mat<'b, T, N> {
        let mut copy = Mat::stale(pool, self.rows, self.columns);
        copy.combine(self, |_, x| T::narrow(x.widen()));
        copy
    }

    #[inline]
    pub fn cast<T: Real>(&self) -> Mat<'a, T, N> {
        self.copied()
    }

    /// Sets each entry, padding included, from itself and the same entry of `other`.
    #[inline(always)]
    fn combine<T: Real, const M: usize>(
        &mut self,
        other: &Mat<'_, T, M>,
        entry: impl Fn(S, T) -> S,
    ) {
        debug_assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        let (ours, theirs) =
            (self.data_mut().as_chunks_mut::<16>().0, other.data().as_chunks::<16>().0);
        for (ours, theirs) in ours.iter_mut().zip(theirs) {
            let (mut result, theirs) = (*ours, *theirs);
            (0..16).for_each(|k| result[k] = entry(result[k], theirs[k]));
            *ours = result;
        }
    }

    /// The transpose.
    #[inline]
    pub fn t(&self) -> Self {
        let mut transpose = Self::stale(self.pool, self.columns, self.rows);
        let (rows, columns) = (self.stride(), transpose.stride());
        Self::vectorised(
            #[inline(always)]
            || transpose.set_transposed(0, 0, self, 0..rows, 0..columns),
        );
        transpose
    }

    /// Puts the transpose of a block of `source` at a row and column. All are multiples of four.
    #[inline(always)]
    pub fn set_transposed(
        &mut self,
        row: usize,
        column: usize,
        source: &Mat<'_, S, N>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        let (height, width) = (source.stride() / 4, self.stride() / 4);
        let (from, to) = (source.data().as_chunks().0, self.data_mut().as_chunks_mut().0);
        if rows.is_empty() {
            return;
        }
        let rows = rows.start / 4..rows.end / 4;
        for j in 0..columns.len() / 4 {
            let from = |l| &from[(columns.start + 4 * j + l) * height..][rows.clone()];
            let tiles = from(0).iter().zip(from(1)).zip(from(2)).zip(from(3));
            for ((((&a, &b), &c), &d), to) in
                tiles.zip(to[column * width..].chunks_exact_mut(4 * width))
            {
                if N == 0 {
                    one_group_at_a_time();
                }
                write_tile(to, width, row / 4 + j, 0, Self::transpose([a, b, c, d]));
            }
        }
    }

    /// M + shift·I.
    #[inline]
    pub fn shifted(mut self, shift: f64) -> Self {
        for i in 0..self.stride() {
            let shift = if i < self.rows { shift } else { 0.0 };
            self[(i, i)] += shift.into();
        }
        self
    }

    /// M + Mᵀ.
    #[inline]
    pub fn plus_transpose(&self) -> Self {
        self.t() + self
    }

    #[inline(always)]
    fn multiply(&mut self, a: &Self, b: &Self, accumulate: bool, lower: bool) {
        debug_assert_eq!((self.rows, a.columns, self.columns), (a.rows, b.rows, b.columns));
        let (rows, columns) = (self.stride(), Self::padded(self.columns));
        let depth = if N == 0 { a.columns } else { N };
        let product = Product {
            c: self.storage_mut(),
            a: a.storage(),
            b: b.storage(),
            rows,
            columns,
            depth,
            accumulate,
            lower,
        };
        if Self::USES_KERNELS { S::multiply(product) } else { portable(product) }
    }

    /// M + AB.
    #[inline]
    pub fn plus_product(mut self, a: &Self, b: &Self) -> Self {
        self.multiply(a, b, true, false);
        self
    }

    /// M + AB where both terms are symmetric: half the work, and an exactly symmetric result.
    #[inline]
    pub fn plus_symmetric(mut self, a: &Self, b: &Self) -> Self {
        self.multiply(a, b, true, true);
        self.mirrored()
    }

    /// Copies the lower triangle to the upper.
    #[inline]
    pub fn mirrored(mut self) -> Self {
        let size = self.stride() / 4;
        let data = self.data_mut().as_chunks_mut().0;
        Self::vectorised(
            #[inline(always)]
            || {
                for j in 0..size {
                    let mut tile = Self::transpose(read_tile(data, size, j, j));
                    for (row, column) in [(1, 0), (2, 0), (3, 0), (2, 1), (3, 1), (3, 2)] {
                        tile[column][row] = tile[row][column];
                    }
                    write_tile(data, size, j, j, tile);
                    for i in j + 1..size {
                        write_tile(data, size, j, i, Self::transpose(read_tile(data, size, i, j)));
                    }
                }
            },
        );
        self
    }

    /// [`Self::plus_symmetric`] for a running sum, whose result need only be symmetric to rounding.
    #[inline(always)]
    pub fn plus_nearly_symmetric(self, a: &Self, b: &Self) -> Self {
        if self.stride() <= 8 { self.plus_product(a, b) } else { self.plus_symmetric(a, b) }
    }

    /// AB, known to be symmetric.
    #[inline]
    pub fn symmetric_product(&self, b: &Self) -> Self {
        let mut product = Self::stale(self.pool, self.rows, self.rows);
        product.multiply(self, b, false, true);
        product.mirrored()
    }

    /// The sum of the products of corresponding entries.
    #[inline]
    pub fn dot(&self, other: &Self) -> f64 {
        let mut sums = [[0.0; 4]; 4];
        for (x, y) in self.data().as_chunks::<16>().0.iter().zip(other.data().as_chunks::<16>().0) {
            for k in 0..16 {
                sums[k / 4][k % 4] =
                    sums[k / 4][k % 4].plus_product(x[k].rounded(), y[k].rounded());
            }
        }
        let mut total = [0.0; 4];
        (0..4).for_each(|l| total[l] = (sums[0][l] + sums[1][l]) + (sums[2][l] + sums[3][l]));
        (total[0] + total[2]) + (total[1] + total[3])
    }

    /// The Frobenius norm.
    #[inline]
    pub fn norm(&self) -> f64 {
        let square = self.dot(self);
        if (1e-280..1e280).contains(&square) { square.root() } else { self.extreme_norm() }
    }

    /// The norm where its square would underflow or overflow.
    #[cold]
    fn extreme_norm(&self) -> f64 {
        let scale = power_of_two(self.largest());
        scale * self.data().iter().map(|x| x.rounded() / scale).map(|x| x * x).sum::<f64>().root()
    }

    /// The root mean square of the singular values.
    #[inline]
    pub fn typical_gain(&self) -> f64 {
        self.norm() / (self.rows.min(self.columns).max(1) as f64).root()
    }

    /// The largest magnitude of an entry.
    pub fn largest(&self) -> f64 {
        self.data()
            .iter()
            .fold(0.0, |largest, x| if x.size() > largest { x.size() } else { largest })
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.data().iter().fold(true, |finite, x| finite & x.rounded().is_finite())
    }

    #[inline]
    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.rows).map(|i| self[(i, i)].rounded())
    }

    #[inline]
    pub fn trace(&self) -> f64 {
        (0..self.stride()).map(|i| self[(i, i)].rounded()).sum()
    }
}

/// The 4×4 tile (i, j) of a matrix that is `height` tiles high.
#[inline(always)]
fn read_tile<S: Copy>(data: &[[S; 4]], height: usize, i: usize, j: usize) -> [[S; 4]; 4] {
    let at = 4 * j * height + i;
    [data[at], data[at + height], data[at + 2 * height], data[at + 3 * height]]
}

#[inline(always)]
fn write_tile<S: Copy>(data: &mut [[S; 4]], height: usize, i: usize, j: usize, tile: [[S; 4]; 4]) {
    let at = 4 * j * height + i;
    [data[at + 3 * height], data[at + 2 * height], data[at + height], data[at]] =
        [tile[3], tile[2], tile[1], tile[0]];
}

impl<S: Real, const N: usize> Clone for Mat<'_, S, N> {
    #[inline]
    fn clone(&self) -> Self {
        self.cast()
    }
}

impl<S: Real, const N: usize> Index<(usize, usize)> for Mat<'_, S, N> {
    type Output = S;
    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &S {
        &self.storage()[j * self.stride() + i]
    }
}

impl<S: Real, const N: usize> IndexMut<(usize, usize)> for Mat<'_, S, N> {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut S {
        let index = j * self.stride() + i;
        &mut self.storage_mut()[index]
    }
}

impl<'a, S: Real, const N: usize> Mul for &Mat<'a, S, N> {
    type Output = Mat<'a, S, N>;
    #[inline(always)]
    fn mul(self, other: Self) -> Mat<'a, S, N> {
        let mut product = Mat::stale(self.pool, self.rows, other.columns);
        product.multiply(self, other, false, false);
        product
    }
}

impl<S: Real, const N: usize> Mul<f64> for Mat<'_, S, N> {
    type Output = Self;
    #[inline]
    fn mul(mut self, factor: f64) -> Self {
        for chunk in self.data_mut().as_chunks_mut::<16>().0 {
            chunk.iter_mut().for_each(|x| *x = *x * factor.into());
        }
        self
    }
}

impl<S: Real, const N: usize> Add<&Self> for Mat<'_, S, N> {
    type Output = Self;
    #[inline]
    fn add(mut self, other: &Self) -> Self {
        self.combine(other, |x, y| x + y);
        self
    }
}

impl<S: Real, const N: usize> Sub<&Self> for Mat<'_, S, N> {
    type Output = Self;
    #[inline]
    fn sub(mut self, other: &Self) -> Self {
        self.combine(other, |x, y| x - y);
        self
    }
}
