use adaptrol_core::dense::{least_squares, times};
use adaptrol_core::{Error, Float, Real, Size, With, check};
use nalgebra::{OMatrix, OVector, U1};

/// The plant `ẋ = Ax + B(u + f(x)) + B_r r`, with `N` states and `M` inputs, under the baseline
/// `u = −Kx + K_r r`. With `f = 0` it gives the response to follow:
/// `ẋ_r = A_r x_r + (B_r + BK_r) r`, where `A_r = A − BK`.
///
/// [`builder`](Self::builder) designs one. At run-time sizes, [`check`](Self::check) the first
/// sample: the methods for a control loop check nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct ReferenceModel<T: Real, N: With<M>, M: Size> {
    pub(crate) a: OMatrix<T, N, N>,
    pub(crate) b: OMatrix<T, N, M>,
    pub(crate) b_inverse: OMatrix<T, M, N>,
    pub(crate) command_input: OMatrix<T, N, M>,
    pub(crate) gain: OMatrix<T, M, N>,
    pub(crate) feedforward: OMatrix<T, M, M>,
    pub(crate) closed_loop: OMatrix<T, N, N>,
    /// `B_r + BK_r`.
    pub(crate) reference_input: OMatrix<T, N, M>,
    pub(crate) lyapunov: OMatrix<T, N, N>,
    pub(crate) error_weight: OMatrix<T, M, N>,
    pub(crate) time_constant: f64,
    pub(crate) fastest_pole: f64,
}

impl<T: Float, N: With<M>, M: Size> ReferenceModel<T, N, M> {
    /// The reference that moves the model along a trajectory, from its `state` and `rate` now. It
    /// is exact if `B_r = 0` and the plant can make that motion, and least squares otherwise.
    pub fn reference_for(
        &self,
        state: &OVector<T, N>,
        rate: &OVector<T, N>,
    ) -> Result<OVector<T, M>, Error> {
        check::matrix("state", state, (self.a.nrows(), 1))?;
        check::matrix("rate", rate, (self.a.nrows(), 1))?;
        let lacking = rate - &self.closed_loop * state;
        Ok(least_squares::<T, N, M, U1>(&self.reference_input, &lacking))
    }

    /// The same model in another number type, such as `f32` or a group of SIMD lanes.
    pub fn cast<U: Real>(&self) -> ReferenceModel<U, N, M> {
        ReferenceModel {
            a: self.a.map(T::cast),
            b: self.b.map(T::cast),
            b_inverse: self.b_inverse.map(T::cast),
            command_input: self.command_input.map(T::cast),
            gain: self.gain.map(T::cast),
            feedforward: self.feedforward.map(T::cast),
            closed_loop: self.closed_loop.map(T::cast),
            reference_input: self.reference_input.map(T::cast),
            lyapunov: self.lyapunov.map(T::cast),
            error_weight: self.error_weight.map(T::cast),
            time_constant: self.time_constant,
            fastest_pole: self.fastest_pole,
        }
    }
}

impl<T: Real, N: With<M>, M: Size> ReferenceModel<T, N, M> {
    /// `B`.
    pub fn input_matrix(&self) -> &OMatrix<T, N, M> {
        &self.b
    }

    /// `B⁺`, which turns a rate of the state into the input that comes nearest to causing it.
    pub fn input_inverse(&self) -> &OMatrix<T, M, N> {
        &self.b_inverse
    }

    /// `K`.
    pub fn gain(&self) -> &OMatrix<T, M, N> {
        &self.gain
    }

    /// `A_r = A − BK`.
    pub fn closed_loop(&self) -> &OMatrix<T, N, N> {
        &self.closed_loop
    }

    /// `P`, of the Lyapunov function `eᵀPe`.
    pub fn lyapunov_matrix(&self) -> &OMatrix<T, N, N> {
        &self.lyapunov
    }

    /// `BᵀP`, which turns the error `e = x − x_r` into the signal that drives adaptation.
    pub fn error_weight(&self) -> &OMatrix<T, M, N> {
        &self.error_weight
    }

    /// One over the geometric mean of the poles of `A_r`, in seconds.
    pub fn time_constant(&self) -> f64 {
        self.time_constant
    }

    /// The size of the largest pole of `A_r`, in rad/s.
    pub fn fastest_pole(&self) -> f64 {
        self.fastest_pole
    }

    /// `ẋ_r`.
    #[inline(always)]
    pub fn rate(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> OVector<T, N> {
        times::<T, N, N>(&self.closed_loop, x) + times::<T, N, M>(&self.reference_input, r)
    }

    /// `ẋ_r`, with `extra` added to the baseline command.
    #[inline(always)]
    pub fn rate_with(
        &self,
        x: &OVector<T, N>,
        r: &OVector<T, M>,
        extra: &OVector<T, M>,
    ) -> OVector<T, N> {
        self.rate(x, r) + times::<T, N, M>(&self.b, extra)
    }

    /// The baseline command `−Kx + K_r r`.
    #[inline(always)]
    pub fn command(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> OVector<T, M> {
        times::<T, M, M>(&self.feedforward, r) - times::<T, M, N>(&self.gain, x)
    }

    /// The known dynamics as an input, `B⁺(Ax + B_r r)`, so that `B⁺ẋ` is this plus `u + f`.
    #[inline(always)]
    pub fn drift(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> OVector<T, M> {
        let known = times::<T, N, N>(&self.a, x) + times::<T, N, M>(&self.command_input, r);
        times::<T, M, N>(&self.b_inverse, &known)
    }

    /// Refuses a measurement `x` or a reference `r` of the wrong size.
    pub fn check(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<(), Error> {
        check::shape("measurement", x, (self.b.nrows(), 1))?;
        check::shape("reference", r, (self.b.ncols(), 1))
    }
}
