use crate::PidGains;
use adaptrol_core::{
    Bounds, ContinuousLaw, Error, Float, Joints, Law, Motion, Phase, Sample, Size, check,
    impl_state, split_state,
};
use nalgebra::OVector;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// PID on `M` measured outputs, with anti-windup.
///
/// The derivative acts on the filtered measurement and on the reference's own velocity, so a step
/// in the reference gives no kick.
#[derive(Clone, Debug)]
pub struct Pid<T: Float, M: Size> {
    gains: PidGains<T, M>,
    filter_bandwidth: T,
}

/// The state of a [`Pid`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<M>, OVector<T, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<M>, OVector<T, M>: serde::Deserialize<'de>"
    ))
)]
pub struct PidState<T: Float, M: Size> {
    /// The integral term, in the units of the command.
    pub integral: OVector<T, M>,
    /// The measurement after the derivative's filter.
    pub filtered: OVector<T, M>,
}
impl_state!([T: Float, M: Size] PidState<T, M>: T { integral, filtered });

impl<T: Float, M: Size> Pid<T, M> {
    /// The derivative's filter has the bandwidth `10 ‖Kₚ‖/‖K_d‖`, or 1 rad/s if either is zero.
    pub fn new(gains: PidGains<T, M>) -> Self {
        let usual = T::of(10.0) * gains.proportional.norm() / gains.derivative.norm();
        let filter_bandwidth =
            if usual.is_finite() && usual > T::zero() { usual } else { T::one() };
        Self { gains, filter_bandwidth }
    }

    /// Sets the bandwidth of the derivative's filter, in rad/s.
    pub fn with_filter_bandwidth(self, filter_bandwidth: T) -> Result<Self, Error> {
        check::positive("filter bandwidth", filter_bandwidth)?;
        Ok(Self { filter_bandwidth, ..self })
    }
}

impl<T: Float, M: Size> Law for Pid<T, M> {
    type Scalar = T;
    type State = PidState<T, M>;
    type Measurement = OVector<T, M>;
    type Reference = Motion<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, y: &OVector<T, M>, r: &Motion<T, M>) -> Result<Self::State, Error> {
        check::shape("measurement", y, (self.gains.inputs(), 1))?;
        r.check(self.gains.inputs())?;
        Ok(PidState { integral: y.map(|_| T::zero()), filtered: y.clone() })
    }

    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &OVector<T, M>) {
        let (wanted, _) = self.eval(state, Sample { bounds: &Bounds::none(), ..now });
        self.gains.preset(&mut state.integral, command - wanted);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.integral.copy_from(&before.integral);
    }
}

impl<T: Float, M: Size> ContinuousLaw for Pid<T, M> {
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (OVector<T, M>, Self::State) {
        let (y, r) = (now.measurement, now.reference);
        let velocity = (y - &state.filtered) * self.filter_bandwidth;
        let (u, integral) = pid(&self.gains, &state.integral, r, (y, &velocity), now.bounds);
        (u, PidState { integral, filtered: velocity })
    }

    fn longest_step(&self) -> f64 {
        self.gains.longest_step().min(1.0 / self.filter_bandwidth.as_f64())
    }
}

/// PID on joints whose positions and velocities are both measured, with anti-windup.
///
/// The state is the integral term, in the units of the command.
#[derive(Clone, Debug)]
pub struct JointPid<T: Float, J: Joints> {
    gains: PidGains<T, J>,
}

impl<T: Float, J: Joints> JointPid<T, J> {
    /// A law with these gains.
    pub fn new(gains: PidGains<T, J>) -> Self {
        Self { gains }
    }
}

impl<T: Float, J: Joints> Law for JointPid<T, J> {
    type Scalar = T;
    type State = OVector<T, J>;
    type Measurement = OVector<T, Phase<J>>;
    type Reference = Motion<T, J>;
    type Command = OVector<T, J>;

    fn start(&self, x: &Self::Measurement, r: &Motion<T, J>) -> Result<Self::State, Error> {
        start_joints(self.gains.inputs(), x, r)
    }

    fn take_over(
        &self,
        integral: &mut Self::State,
        now: Sample<'_, Self>,
        command: &OVector<T, J>,
    ) {
        let (wanted, _) = self.eval(integral, Sample { bounds: &Bounds::none(), ..now });
        self.gains.preset(integral, command - wanted);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.copy_from(before);
    }
}

impl<T: Float, J: Joints> ContinuousLaw for JointPid<T, J> {
    fn eval(&self, integral: &Self::State, now: Sample<'_, Self>) -> (OVector<T, J>, Self::State) {
        let (q, v) = split_state(integral.shape_generic().0, now.measurement);
        pid(&self.gains, integral, now.reference, (&q, &v), now.bounds)
    }

    fn longest_step(&self) -> f64 {
        self.gains.longest_step()
    }
}

/// The command and the rate of the integral term.
fn pid<T: Float, M: Size>(
    gains: &PidGains<T, M>,
    integral: &OVector<T, M>,
    r: &Motion<T, M>,
    (position, velocity): (&OVector<T, M>, &OVector<T, M>),
    bounds: &Bounds<OVector<T, M>>,
) -> (OVector<T, M>, OVector<T, M>) {
    let e = &r.position - position;
    let wanted = &gains.proportional * &e + integral + &gains.derivative * (&r.velocity - velocity);
    let (u, unwinding) = gains.limit(wanted, bounds);
    (u, &gains.integral * e + unwinding)
}

/// A zero integral term, once the sizes are known to be right.
pub(crate) fn start_joints<T: Float, J: Joints>(
    joints: usize,
    x: &OVector<T, Phase<J>>,
    r: &Motion<T, J>,
) -> Result<OVector<T, J>, Error> {
    check::shape("measurement", x, (2 * joints, 1))?;
    r.check(joints)?;
    Ok(r.position.map(|_| T::zero()))
}
