use crate::PidGains;
use crate::pid::start_joints;
use adaptrol_core::{
    Bounds, ContinuousLaw, Error, Float, Joints, Law, Manipulator, Motion, Phase, Sample, check,
    split_state,
};
use nalgebra::{Dim, OVector};

/// Inverse dynamics around a PID law in acceleration:
/// `u = M(q)(q̈ᵣ + Kₚ e + K_d ė) + C q̇ + G + F + b`, with `ḃ = M(q) Kᵢ e` and anti-windup.
///
/// The state is the torque `b`.
#[derive(Clone, Debug)]
pub struct ComputedTorque<T: Float, J: Joints, Model> {
    model: Model,
    gains: PidGains<T, J>,
}

impl<T: Float, J: Joints, Model: Manipulator<T, J>> ComputedTorque<T, J, Model> {
    /// A law for the nominal `model`. The `gains` give accelerations.
    pub fn new(model: Model, gains: PidGains<T, J>) -> Result<Self, Error> {
        let joints = Dim::value(&model.joints());
        check::shape("proportional gain", &gains.proportional, (joints, joints))?;
        Ok(Self { model, gains })
    }
}

impl<T: Float, J: Joints, Model: Manipulator<T, J>> Law for ComputedTorque<T, J, Model> {
    type Scalar = T;
    type State = OVector<T, J>;
    type Measurement = OVector<T, Phase<J>>;
    type Reference = Motion<T, J>;
    type Command = OVector<T, J>;

    fn start(&self, x: &Self::Measurement, r: &Motion<T, J>) -> Result<Self::State, Error> {
        start_joints(self.gains.inputs(), x, r)
    }

    fn take_over(&self, bias: &mut Self::State, now: Sample<'_, Self>, command: &OVector<T, J>) {
        let (wanted, _) = self.eval(bias, Sample { bounds: &Bounds::none(), ..now });
        self.gains.preset(bias, command - wanted);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.copy_from(before);
    }
}

impl<T: Float, J: Joints, Model: Manipulator<T, J>> ContinuousLaw for ComputedTorque<T, J, Model> {
    fn eval(&self, bias: &Self::State, now: Sample<'_, Self>) -> (OVector<T, J>, Self::State) {
        let (Self { model, gains }, r) = (self, now.reference);
        let (q, v) = split_state(model.joints(), now.measurement);
        let e = &r.position - &q;
        let a = &r.acceleration + &gains.proportional * &e + &gains.derivative * (&r.velocity - &v);
        let (u, unwinding) = gains.limit(model.inverse_dynamics(&q, &v, &a) + bias, now.bounds);
        (u, model.mass_matrix(&q) * (&gains.integral * e) + unwinding)
    }

    fn longest_step(&self) -> f64 {
        self.gains.longest_step()
    }
}
