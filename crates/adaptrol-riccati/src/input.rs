//! The border between the caller's nalgebra matrices and the solvers' own.

use nalgebra::{
    DefaultAllocator, Dim, IsContiguous, Matrix, OMatrix, RawStorage, RealField,
    allocator::Allocator,
};

use crate::Error;
use crate::dense::{Mat, Pool};

/// A matrix of any size and scalar. Only this small trait is compiled for each of the caller's types.
pub(crate) trait Source {
    fn shape(&self) -> (usize, usize);
    /// Writes the columns, `stride` apart.
    fn copy_to(&self, target: &mut [f64], stride: usize);
}

impl<T: RealField + Copy, R: Dim, C: Dim, S: RawStorage<T, R, C> + IsContiguous> Source
    for Matrix<T, R, C, S>
{
    fn shape(&self) -> (usize, usize) {
        Matrix::shape(self)
    }

    fn copy_to(&self, target: &mut [f64], stride: usize) {
        for (j, column) in self.as_slice().chunks_exact(self.nrows().max(1)).enumerate() {
            // In whole groups of four, so that the vector loads that follow need not wait.
            let (groups, rest) = column.as_chunks::<4>();
            let target = target[j * stride..].as_chunks_mut::<4>().0;
            target.iter_mut().zip(groups).for_each(|(to, from)| *to = from.map(to_f64));
            if !rest.is_empty() {
                let entry = |i| rest.get(i).map_or(0.0, |&x| to_f64(x));
                target[groups.len()] = [entry(0), entry(1), entry(2), 0.0];
            }
        }
    }
}

pub(crate) fn to_f64<T: RealField>(value: T) -> f64 {
    value.to_subset_unchecked()
}

/// The precision of data of type `T`.
pub(crate) fn epsilon<T: RealField>() -> f64 {
    to_f64(T::default_epsilon()).max(f64::EPSILON)
}

/// A result in the caller's type, unless it is too large for that.
#[inline(always)]
pub(crate) fn export<T: RealField + Copy, R: Dim, C: Dim>(
    matrix: &Mat<'_>,
    rows: R,
    columns: C,
) -> Result<OMatrix<T, R, C>, Error>
where
    DefaultAllocator: Allocator<R, C>,
{
    let (mut result, mut is_finite) = (OMatrix::<T, R, C>::zeros_generic(rows, columns), true);
    for (j, column) in result.as_mut_slice().chunks_exact_mut(rows.value().max(1)).enumerate() {
        for (to, from) in column.iter_mut().zip(&matrix.column(j)[..rows.value()]) {
            *to = T::from_subset(from);
            is_finite &= to.is_finite();
        }
    }
    is_finite.then_some(result).ok_or(Error::Overflow)
}

/// A new matrix that has passed [`Mat::read`].
pub(crate) fn read<'a>(
    pool: &'a Pool<'a>,
    matrix: &'static str,
    source: &dyn Source,
    (rows, columns): (usize, usize),
) -> Result<Mat<'a>, Error> {
    let mut copy = Mat::zeros(pool, rows, columns);
    copy.read(matrix, source)?;
    Ok(copy)
}

/// A new matrix that has passed [`Mat::read_symmetric`].
pub(crate) fn read_symmetric<'a>(
    pool: &'a Pool<'a>,
    matrix: &'static str,
    source: &dyn Source,
    size: usize,
    epsilon: f64,
) -> Result<Mat<'a>, Error> {
    let mut weight = Mat::zeros(pool, size, size);
    weight.read_symmetric(matrix, source, epsilon)?;
    Ok(weight)
}

impl<const N: usize> Mat<'_, f64, N> {
    /// Takes the entries of a `source` that has this shape.
    #[inline]
    pub fn import(&mut self, source: &dyn Source) {
        let stride = self.stride();
        source.copy_to(self.data_mut(), stride);
    }

    /// [`Self::import`], with checks of the shape and the entries.
    #[inline]
    pub fn read(&mut self, matrix: &'static str, source: &dyn Source) -> Result<(), Error> {
        let (found, expected) = (source.shape(), (self.rows, self.columns));
        if found != expected {
            return Err(Error::Shape { matrix, found, expected });
        }
        self.import(source);
        if !self.is_finite() {
            let (row, column) = position(self, |x| !x.is_finite());
            return Err(Error::NotFinite { matrix, row, column });
        }
        Ok(())
    }

    /// [`Self::read`] for a weight. Asymmetry of the size of rounding is averaged away.
    #[inline]
    pub fn read_symmetric(
        &mut self,
        matrix: &'static str,
        source: &dyn Source,
        epsilon: f64,
    ) -> Result<(), Error> {
        self.read(matrix, source)?;
        let transpose = self.t();
        if self.data().iter().zip(transpose.data()).fold(true, |all, (x, y)| all & (x == y)) {
            return Ok(());
        }
        let tolerance = (100.0 + self.rows as f64) * epsilon * self.largest();
        let difference = transpose.clone() - self;
        if difference.largest() > tolerance {
            let (row, column) = position(&difference, |x| x.abs() > tolerance);
            return Err(Error::NotSymmetric { matrix, row, column });
        }
        *self = self.clone() * 0.5 + &(transpose * 0.5);
        Ok(())
    }
}

/// The row and column of the first entry that is `wrong`.
#[cold]
fn position<const N: usize>(
    matrix: &Mat<'_, f64, N>,
    wrong: impl Fn(f64) -> bool,
) -> (usize, usize) {
    let index = matrix.data().iter().position(|&x| wrong(x)).unwrap_or(0);
    (index % matrix.stride(), index / matrix.stride())
}
