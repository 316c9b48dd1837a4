use crate::{DesignError, ReferenceModel};
use adaptrol_core::dense::least_squares;
use adaptrol_core::{Error, Float, Size, With, check};
use nalgebra::{ComplexField, OMatrix};

/// Designs a [`ReferenceModel`]. Nothing is checked until [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelBuilder<T: Float, N: With<M>, M: Size> {
    a: OMatrix<T, N, N>,
    b: OMatrix<T, N, M>,
    state_cost: OMatrix<T, N, N>,
    input_cost: OMatrix<T, M, M>,
    gain: Option<OMatrix<T, M, N>>,
    command_input: Option<OMatrix<T, N, M>>,
    output: Option<OMatrix<T, M, N>>,
    lyapunov_weight: Option<OMatrix<T, N, N>>,
}

impl<T: Float, N: With<M>, M: Size> ReferenceModel<T, N, M> {
    /// Starts a design for the plant `ẋ = Ax + B(u + f(x))`.
    pub fn builder(a: OMatrix<T, N, N>, b: OMatrix<T, N, M>) -> ModelBuilder<T, N, M> {
        let (n, m) = (a.shape_generic().0, b.shape_generic().1);
        ModelBuilder {
            a,
            b,
            state_cost: OMatrix::<T, N, N>::identity_generic(n, n),
            input_cost: OMatrix::<T, M, M>::identity_generic(m, m),
            gain: None,
            command_input: None,
            output: None,
            lyapunov_weight: None,
        }
    }
}

impl<T: Float, N: With<M>, M: Size> ModelBuilder<T, N, M> {
    /// The costs `Q` and `R` of the LQR baseline. Both default to the identity.
    pub fn cost(self, state_cost: OMatrix<T, N, N>, input_cost: OMatrix<T, M, M>) -> Self {
        Self { state_cost, input_cost, ..self }
    }

    /// Your own `K`, in place of the LQR gain.
    pub fn baseline_gain(self, gain: OMatrix<T, M, N>) -> Self {
        Self { gain: Some(gain), ..self }
    }

    /// `B_r`, for a plant that the reference enters directly, as through an integrator of the
    /// tracking error. `K_r` is then zero, unless [`tracking`](Self::tracking) sets it.
    pub fn command_input(self, command_input: OMatrix<T, N, M>) -> Self {
        Self { command_input: Some(command_input), ..self }
    }

    /// Makes the reference a set-point for `Cx`, by the choice of `K_r`. With neither this nor
    /// [`command_input`](Self::command_input), `K_r = I`.
    pub fn tracking(self, output: OMatrix<T, M, N>) -> Self {
        Self { output: Some(output), ..self }
    }

    /// The weight `Q_L` in `A_rᵀP + PA_r = −Q_L`. It defaults to `Q + KᵀRK`, which makes `P` the
    /// baseline's own cost matrix.
    pub fn lyapunov_weight(self, weight: OMatrix<T, N, N>) -> Self {
        Self { lyapunov_weight: Some(weight), ..self }
    }

    /// Solves for `K`, `K_r` and `P`.
    pub fn build(self) -> Result<ReferenceModel<T, N, M>, DesignError> {
        self.check()?;
        let Self { a, b, state_cost: q, input_cost: r, .. } = self;
        let (n, m) = b.shape_generic();
        let gain = match self.gain {
            Some(gain) => gain,
            None => adaptrol_riccati::lqr::<T, N, M>(&a, &b, &q, &r)?.gain,
        };
        let closed_loop = &a - &b * &gain;
        let (time_constant, fastest_pole) = speeds::<T, N>(&closed_loop)?;
        let weight = self.lyapunov_weight.unwrap_or_else(|| q + gain.transpose() * r * &gain);
        let weight = (weight.transpose() + weight) * T::of(0.5);
        let lyapunov = adaptrol_riccati::lyapunov::<T, N>(&closed_loop, &weight)?.solution;

        let identity = OMatrix::<T, M, M>::identity_generic(m, m);
        let direct = self.command_input.is_some();
        let command_input = self.command_input.unwrap_or_else(|| &b * T::zero());
        let feedforward = match self.output {
            // At rest, Cx = −C A_r⁻¹ (B_r + B K_r) r, which must be r.
            Some(output) => {
                let through =
                    output * closed_loop.clone().try_inverse().ok_or(DesignError::CannotTrack)?;
                -static_inverse::<T, N, M>(&through, &b)? * (identity + through * &command_input)
            }
            None if direct => identity * T::zero(),
            None => identity,
        };
        let reference_input = &command_input + &b * &feedforward;
        Ok(ReferenceModel {
            b_inverse: least_squares::<T, N, M, N>(&b, &OMatrix::<T, N, N>::identity_generic(n, n)),
            error_weight: b.tr_mul(&lyapunov),
            a,
            b,
            command_input,
            gain,
            feedforward,
            closed_loop,
            reference_input,
            lyapunov,
            time_constant,
            fastest_pole,
        })
    }

    fn check(&self) -> Result<(), Error> {
        let (n, m) = (self.a.nrows(), self.b.ncols());
        check::positive("the number of states", n as f64)?;
        check::positive("the number of inputs", m as f64)?;
        check::matrix("A", &self.a, (n, n))?;
        check::matrix("B", &self.b, (n, m))?;
        self.command_input
            .iter()
            .try_for_each(|b_r| check::matrix("command input", b_r, (n, m)))?;
        self.gain.iter().try_for_each(|k| check::matrix("baseline gain", k, (m, n)))?;
        self.output.iter().try_for_each(|c| check::matrix("tracked output", c, (m, n)))?;
        check::positive_semidefinite::<T, N>("state cost", &self.state_cost, n)?;
        check::positive_definite::<T, M>("input cost", &self.input_cost, m)?;
        let weight = self.lyapunov_weight.as_ref();
        weight.map_or(Ok(()), |q| check::positive_definite::<T, N>("Lyapunov weight", q, n))
    }
}

/// One over the geometric mean of the poles, and the largest pole. A pole within rounding of the
/// imaginary axis counts as unstable.
fn speeds<T: Float, N: Size>(closed_loop: &OMatrix<T, N, N>) -> Result<(f64, f64), DesignError> {
    let poles = adaptrol_riccati::eigenvalues::<T, N>(closed_loop)?;
    let sizes = poles.map(|pole| pole.modulus().as_f64());
    let rightmost = poles.map(|pole| pole.re.as_f64()).max();
    if rightmost >= -64.0 * T::default_epsilon().as_f64() * sizes.max() {
        return Err(DesignError::Unstable(rightmost));
    }
    Ok((ComplexField::exp(-sizes.map(ComplexField::ln).mean()), sizes.max()))
}

/// `(C A_r⁻¹ B)⁻¹`. A static gain that is only rounding counts as zero.
fn static_inverse<T: Float, N: With<M>, M: Size>(
    through: &OMatrix<T, M, N>,
    b: &OMatrix<T, N, M>,
) -> Result<OMatrix<T, M, M>, DesignError> {
    let inverse: Option<OMatrix<T, M, M>> = (through * b).try_inverse();
    let rounding = T::of(64.0) * T::default_epsilon() * b.norm();
    inverse
        .filter(|inverse| (inverse * through).norm() * rounding < T::one())
        .ok_or(DesignError::CannotTrack)
}
