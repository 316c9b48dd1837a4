use crate::{Coefficients, Float, Size, With};
use nalgebra::{DimAdd, DimSum, OMatrix, OVector, U1};

/// A number of joints `J`, for which states of size `2J` exist too.
pub trait Joints: Size + DimAdd<Self, Output: With<Self>> {}
impl<J: Size + DimAdd<J, Output: With<J>>> Joints for J {}

/// The size `2J` of the state `x = (q, q̇)` of `J` joints.
pub type Phase<J> = DimSum<J, J>;

/// `(q, q̇)` from `x`.
#[inline]
pub fn split_state<T: Float, J: Joints>(
    joints: J,
    x: &OVector<T, Phase<J>>,
) -> (OVector<T, J>, OVector<T, J>) {
    let half = |from| OVector::<T, J>::from_fn_generic(joints, U1, |i, _| x[from + i]);
    (half(0), half(joints.value()))
}

/// `x` from `(q, q̇)`.
#[inline]
pub fn join_state<T: Float, J: Joints>(
    q: &OVector<T, J>,
    v: &OVector<T, J>,
) -> OVector<T, Phase<J>> {
    let (joints, n) = (q.shape_generic().0, q.len());
    let entry = |i, _| if i < n { q[i] } else { v[i - n] };
    OVector::<T, Phase<J>>::from_fn_generic(joints.add(joints), U1, entry)
}

/// `A = [0, I; 0, −M⁻¹ drag]`, `B = [0; M⁻¹]` and `d = −B G`, for a mechanism that computes its
/// terms together and so overrides [`Manipulator::state_coefficients`].
#[inline(always)]
pub fn manipulator_coefficients<T: Float, J: Joints>(
    inverse_mass: &OMatrix<T, J, J>,
    drag: &OMatrix<T, J, J>,
    gravity: &OVector<T, J>,
) -> Coefficients<T, Phase<J>, J> {
    let (j, n) = (gravity.shape_generic().0, gravity.len());
    let (slowing, sag) = (inverse_mass * drag, inverse_mass * gravity);
    let mut model = Coefficients {
        a: OMatrix::<T, Phase<J>, Phase<J>>::zeros_generic(j.add(j), j.add(j)),
        b: OMatrix::<T, Phase<J>, J>::zeros_generic(j.add(j), j),
        offset: OVector::<T, Phase<J>>::zeros_generic(j.add(j), U1),
    };
    let Coefficients { a, b, offset } = &mut model;
    for column in 0..n {
        a[(column, n + column)] = T::one();
        offset[n + column] = -sag[column];
        for row in 0..n {
            a[(n + row, n + column)] = -slowing[(row, column)];
            b[(n + row, column)] = inverse_mass[(row, column)];
        }
    }
    model
}

/// A fully actuated mechanism, `M(q) q̈ + C(q, q̇) q̇ + G(q) + F(q̇) = τ`, with `v = q̇`.
pub trait Manipulator<T: Float, J: Joints> {
    /// The number of joints.
    fn joints(&self) -> J;

    /// `M(q)`, symmetric and positive definite.
    fn mass_matrix(&self, q: &OVector<T, J>) -> OMatrix<T, J, J>;

    /// `C(q, q̇)`.
    fn coriolis_matrix(&self, q: &OVector<T, J>, v: &OVector<T, J>) -> OMatrix<T, J, J>;

    /// `G(q)`.
    fn gravity_torque(&self, q: &OVector<T, J>) -> OVector<T, J>;

    /// The diagonal of `D(q̇)` in the friction torque `F = D q̇`. It is zero unless overridden.
    fn damping(&self, v: &OVector<T, J>) -> OVector<T, J> {
        v.map(|_| T::zero())
    }

    /// The torque that gives the acceleration `a`.
    fn inverse_dynamics(
        &self,
        q: &OVector<T, J>,
        v: &OVector<T, J>,
        a: &OVector<T, J>,
    ) -> OVector<T, J> {
        let friction = self.damping(v).component_mul(v);
        self.mass_matrix(q) * a + self.coriolis_matrix(q, v) * v + self.gravity_torque(q) + friction
    }

    /// The acceleration under `torque`. It is NaN where `M` is not positive definite.
    fn forward_dynamics(
        &self,
        q: &OVector<T, J>,
        v: &OVector<T, J>,
        torque: &OVector<T, J>,
    ) -> OVector<T, J> {
        let bias = self.inverse_dynamics(q, v, &v.map(|_| T::zero()));
        match self.mass_matrix(q).cholesky() {
            Some(mass) => mass.solve(&(torque - bias)),
            None => bias * T::of(f64::NAN),
        }
    }

    /// `ẋ` for `x = (q, q̇)`: the body of [`Plant::rate`](crate::Plant::rate).
    #[inline]
    fn state_rate(&self, x: &OVector<T, Phase<J>>, torque: &OVector<T, J>) -> OVector<T, Phase<J>> {
        let (q, v) = split_state(self.joints(), x);
        join_state(&v, &self.forward_dynamics(&q, &v, torque))
    }

    /// `A = [0, I; 0, −M⁻¹(C + D)]`, `B = [0; M⁻¹]` and `d = −B G`: the body of
    /// [`Sdc::coefficients`](crate::Sdc::coefficients). They are NaN where `M` is not positive
    /// definite.
    fn state_coefficients(&self, x: &OVector<T, Phase<J>>) -> Coefficients<T, Phase<J>, J> {
        let j = self.joints();
        let (q, v) = split_state(j, x);
        let inverse = match self.mass_matrix(&q).cholesky() {
            Some(mass) => mass.inverse(),
            None => OMatrix::<T, J, J>::from_element_generic(j, j, T::of(f64::NAN)),
        };
        let drag =
            self.coriolis_matrix(&q, &v) + OMatrix::<T, J, J>::from_diagonal(&self.damping(&v));
        manipulator_coefficients::<T, J>(&inverse, &drag, &self.gravity_torque(&q))
    }
}
