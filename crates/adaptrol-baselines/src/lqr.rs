use crate::DesignError;
use adaptrol_core::dense::least_squares;
use adaptrol_core::{ContinuousLaw, Empty, Error, Float, Law, Sample, Size, With, check};
use nalgebra::{DimAdd, DimSum, OMatrix, OVector, U1};

/// State feedback about a set-point: `u = u* − K (x − x*)`, where `A x* + B u* = 0`.
///
/// The reference is `x*`.
#[derive(Clone, Debug)]
pub struct Lqr<T: Float, N: With<M>, M: Size> {
    gain: OMatrix<T, M, N>,
    /// `u* = holding · x*`.
    holding: OMatrix<T, M, N>,
}

impl<T: Float, N: With<M>, M: Size> Lqr<T, N, M> {
    /// Minimises `∫ xᵀQx + uᵀRu dt` for `ẋ = Ax + Bu`.
    pub fn new(
        a: &OMatrix<T, N, N>,
        b: &OMatrix<T, N, M>,
        q: &OMatrix<T, N, N>,
        r: &OMatrix<T, M, M>,
    ) -> Result<Self, DesignError> {
        let gain = adaptrol_riccati::lqr::<T, N, M>(a, b, q, r)?.gain;
        Ok(Self { gain, holding: -least_squares::<T, N, M, N>(b, a) })
    }

    /// `K`.
    pub fn gain(&self) -> &OMatrix<T, M, N> {
        &self.gain
    }
}

impl<T: Float, N: With<M>, M: Size> Law for Lqr<T, N, M> {
    type Scalar = T;
    type State = Empty<T>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, N>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, N>) -> Result<Empty<T>, Error> {
        check::shape("measurement", x, (self.gain.ncols(), 1))?;
        check::shape("reference", r, (self.gain.ncols(), 1))?;
        Ok(Empty::from([]))
    }
}

impl<T: Float, N: With<M>, M: Size> ContinuousLaw for Lqr<T, N, M> {
    fn eval(&self, state: &Empty<T>, now: Sample<'_, Self>) -> (OVector<T, M>, Empty<T>) {
        (&self.holding * now.reference - &self.gain * (now.measurement - now.reference), *state)
    }
}

/// LQR with integral action on `P` outputs: `u = −K x − Kᵢ ξ`, `ξ̇ = C x − r`.
///
/// The state is `ξ`. While the command is limited, `ξ` is drawn back until the law asks for no more
/// than it gets.
#[derive(Clone, Debug)]
pub struct IntegralLqr<T: Float, N: With<M> + With<P>, M: With<P>, P: Size> {
    c: OMatrix<T, P, N>,
    gain: OMatrix<T, M, N>,
    integral_gain: OMatrix<T, M, P>,
    /// The change of `ξ` that lowers the command by a given amount.
    unwind: OMatrix<T, P, M>,
    anti_windup_rate: f64,
}

impl<T: Float, N: With<M> + With<P>, M: With<P>, P: Size> IntegralLqr<T, N, M, P> {
    /// Minimises `∫ xᵀQx + ξᵀQᵢξ + uᵀRu dt` for `ẋ = Ax + Bu`, with `Qᵢ` the `integral_weight`.
    pub fn new(
        a: &OMatrix<T, N, N>,
        b: &OMatrix<T, N, M>,
        c: &OMatrix<T, P, N>,
        q: &OMatrix<T, N, N>,
        integral_weight: &OMatrix<T, P, P>,
        r: &OMatrix<T, M, M>,
    ) -> Result<Self, DesignError>
    where
        N: DimAdd<P, Output: With<M>>,
    {
        let ((n, m), p) = (b.shape_generic(), c.shape_generic().0);
        check::matrix("A", a, (a.nrows(), a.nrows()))?;
        check::matrix("B", b, (a.nrows(), m.value()))?;
        check::matrix("C", c, (p.value(), n.value()))?;
        check::positive_semidefinite::<T, N>("Q", q, n.value())?;
        check::positive_definite::<T, P>("integral weight", integral_weight, p.value())?;

        let (z, corner) = (n.add(p), n.value());
        let mut a_z = OMatrix::<T, DimSum<N, P>, DimSum<N, P>>::zeros_generic(z, z);
        let mut b_z = OMatrix::<T, DimSum<N, P>, M>::zeros_generic(z, m);
        let mut q_z = a_z.clone();
        a_z.generic_view_mut((0, 0), (n, n)).copy_from(a);
        a_z.generic_view_mut((corner, 0), (p, n)).copy_from(c);
        b_z.generic_view_mut((0, 0), (n, m)).copy_from(b);
        q_z.generic_view_mut((0, 0), (n, n)).copy_from(q);
        q_z.generic_view_mut((corner, corner), (p, p)).copy_from(integral_weight);
        let design = adaptrol_riccati::lqr::<T, DimSum<N, P>, M>(&a_z, &b_z, &q_z, r)?;

        let poles = adaptrol_riccati::eigenvalues::<T, DimSum<N, P>>(&design.closed_loop)?;
        let integral_gain = design.gain.generic_view((0, corner), (m, p)).into_owned();
        Ok(Self {
            c: c.clone(),
            gain: design.gain.generic_view((0, 0), (m, n)).into_owned(),
            unwind: least_squares::<T, M, P, M>(
                &integral_gain,
                &OMatrix::<T, M, M>::identity_generic(m, m),
            ),
            integral_gain,
            anti_windup_rate: poles
                .iter()
                .map(|pole| pole.re.hypot(pole.im).as_f64())
                .fold(0.0, f64::max),
        })
    }

    fn wanted(&self, x: &OVector<T, N>, integral: &OVector<T, P>) -> OVector<T, M> {
        -(&self.gain * x) - &self.integral_gain * integral
    }
}

impl<T: Float, N: With<M> + With<P>, M: With<P>, P: Size> Law for IntegralLqr<T, N, M, P> {
    type Scalar = T;
    type State = OVector<T, P>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, P>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, P>) -> Result<Self::State, Error> {
        check::shape("measurement", x, (self.c.ncols(), 1))?;
        check::shape("reference", r, (self.c.nrows(), 1))?;
        Ok(OVector::<T, P>::zeros_generic(r.shape_generic().0, U1))
    }

    fn take_over(
        &self,
        integral: &mut Self::State,
        now: Sample<'_, Self>,
        command: &OVector<T, M>,
    ) {
        *integral += &self.unwind * (self.wanted(now.measurement, integral) - command);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.copy_from(before);
    }
}

impl<T: Float, N: With<M> + With<P>, M: With<P>, P: Size> ContinuousLaw
    for IntegralLqr<T, N, M, P>
{
    fn eval(&self, integral: &Self::State, now: Sample<'_, Self>) -> (OVector<T, M>, Self::State) {
        let wanted = self.wanted(now.measurement, integral);
        let u = now.bounds.clamp(wanted.clone());
        let unwinding = &self.unwind * (wanted - &u) * T::of(self.anti_windup_rate);
        (u, &self.c * now.measurement - now.reference + unwinding)
    }

    fn longest_step(&self) -> f64 {
        1.0 / self.anti_windup_rate
    }
}
