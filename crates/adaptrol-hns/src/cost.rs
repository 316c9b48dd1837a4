use adaptrol_core::{Error, Float, Size, With, check};
use nalgebra::{OMatrix, OVector};

/// The cost `∫ zᵀS z + uᵀR u dt` (16), where `z` is the distance from the target.
#[derive(Clone, Debug, PartialEq)]
pub struct Cost<T: Float, N: With<M>, M: Size> {
    pub(crate) state_weight: OMatrix<T, N, N>,
    pub(crate) input_weight: OMatrix<T, M, M>,
    input_inverse: OMatrix<T, M, M>,
}

impl<T: Float, N: With<M>, M: Size> Cost<T, N, M> {
    /// `state_weight` is `S`, positive semidefinite, and `input_weight` is `R`, positive definite.
    pub fn new(
        state_weight: OMatrix<T, N, N>,
        input_weight: OMatrix<T, M, M>,
    ) -> Result<Self, Error> {
        check::positive_semidefinite("state weight", &state_weight, state_weight.nrows())?;
        check::positive_definite("input weight", &input_weight, input_weight.nrows())?;
        let factor = input_weight.clone().cholesky();
        let input_inverse = factor.ok_or(Error::NotPositiveDefinite("input weight"))?.inverse();
        Ok(Self { state_weight, input_weight, input_inverse })
    }

    /// The cost with the given diagonals of `S` and `R`. A good start for each entry is one over
    /// the square of the largest acceptable value.
    pub fn diagonal(state: OVector<T, N>, input: OVector<T, M>) -> Result<Self, Error> {
        Self::new(
            OMatrix::<T, N, N>::from_diagonal(&state),
            OMatrix::<T, M, M>::from_diagonal(&input),
        )
    }

    /// `zᵀS z + uᵀR u`.
    #[inline]
    pub fn rate(&self, z: &OVector<T, N>, u: &OVector<T, M>) -> T {
        z.dot(&(&self.state_weight * z)) + u.dot(&(&self.input_weight * u))
    }

    /// `K = R⁻¹BᵀP` (17).
    #[inline]
    pub(crate) fn gain(&self, b: &OMatrix<T, N, M>, p: &OMatrix<T, N, N>) -> OMatrix<T, M, N> {
        &self.input_inverse * (p * b).transpose()
    }

    /// Refuses weights that do not fit the input matrix `b`.
    pub(crate) fn check(&self, b: &OMatrix<T, N, M>) -> Result<(), Error> {
        check::shape("state weight", &self.state_weight, (b.nrows(), b.nrows()))?;
        check::shape("input weight", &self.input_weight, (b.ncols(), b.ncols()))
    }
}
