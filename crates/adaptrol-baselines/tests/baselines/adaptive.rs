use crate::linear::{masses, pair};
use crate::{PERIOD, few, run};
use adaptrol_baselines::nalgebra::{
    Matrix2, Matrix2x4, Matrix4, Matrix4x2, U2, U4, Vector2, Vector4, matrix, vector,
};
use adaptrol_baselines::{
    Bounds, Estimate, Estimator, Features, L1, LinearFeatures, Lqr, Mrac, MracState, RadialBasis,
    ReferenceModel, Sampled,
};
use adaptrol_core::{ContinuousLaw, Sample};
use proptest::prelude::*;

pub fn gain(a: &Matrix4<f64>, b: &Matrix4x2<f64>) -> Matrix2x4<f64> {
    *Lqr::new(a, b, &Matrix4::identity(), &(Matrix2::identity() * 0.1)).unwrap().gain()
}

pub fn model(a: &Matrix4<f64>, b: &Matrix4x2<f64>) -> ReferenceModel<f64, U4, U2> {
    let design = ReferenceModel::builder(*a, *b).baseline_gain(gain(a, b));
    design.tracking(Matrix2x4::identity()).lyapunov_weight(Matrix4::identity()).build().unwrap()
}

pub fn state() -> impl Strategy<Value = Vector4<f64>> {
    prop::array::uniform4(-1.0..1.0).prop_map(Vector4::from)
}

pub fn estimate() -> impl Strategy<Value = Estimate<f64, U4, U2>> {
    (state(), state(), pair()).prop_map(|(one, two, bias)| Estimate {
        weights: Matrix4x2::from_columns(&[one, two]),
        bias,
    })
}

proptest! {
    /// V = eᵀPe + (‖W̃‖² + ‖b̃‖²)/Γ has V̇ = −eᵀe, whether or not the command is limited.
    #[test]
    fn the_lyapunov_function_of_mrac_falls(
        (a, b) in masses(), x in state(), x_model in state(), r in pair(),
        truth in estimate(), estimate in estimate(), gamma in 0.1..100.0, limit in 0.1..10.0,
    ) {
        let law = Mrac::new(model(&a, &b), LinearFeatures, Estimator::new(gamma).unwrap()).unwrap();
        let bounds = &Bounds::symmetric(Vector2::repeat(limit)).unwrap();
        let now = Sample { time: 0.0, measurement: &x, reference: &r, bounds };
        let (u, rate) = law.eval(&MracState { model_state: x_model, estimate: estimate.clone() }, now);

        let closed_loop = a - b * gain(&a, &b);
        let p = adaptrol_riccati::lyapunov(&closed_loop, &Matrix4::identity()).unwrap().solution;
        let (e, e_rate) = (x - x_model, a * x + b * (u + truth.at(&x)) - rate.model_state);
        let learning = (estimate.weights - truth.weights).dot(&rate.estimate.weights)
            + (estimate.bias - truth.bias).dot(&rate.estimate.bias);
        let v_rate = 2.0 * e.dot(&(p * e_rate)) + 2.0 * learning / gamma;
        prop_assert!((v_rate + e.norm_squared()).abs() < 1e-9);
    }

    #[test]
    fn a_radial_feature_is_a_gaussian_of_the_scaled_distance(x in pair(), centre in pair()) {
        let basis = RadialBasis::new(Matrix2::from_columns(&[x, centre]), vector![0.5, 2.0]).unwrap();
        let squared = ((x.x - centre.x) / 0.5).powi(2) + ((x.y - centre.y) / 2.0).powi(2);
        prop_assert!((basis.at(&x) - vector![1.0, (-squared / 2.0).exp()]).amax() < 1e-15);
    }
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn l1_cancels_a_matched_uncertainty_with_any_adaptation_gain(
        (a, b) in masses(), truth in estimate(), goal in pair(), exponent in 3..8,
    ) {
        let estimator = Estimator::new(10.0_f64.powi(exponent)).unwrap();
        let law = L1::new(model(&a, &b), LinearFeatures, estimator, 20.0).unwrap();
        let rate = |x: &Vector4<f64>, u: &Vector2<f64>| a * x + b * (u + truth.at(x));
        let x = run(&mut Sampled::new(law, PERIOD).unwrap(), rate, Vector4::zeros(), |_| goal, 25.0);
        prop_assert!((x.xy() - goal).amax() < 1e-5);
    }

    #[test]
    fn projection_and_leakage_bound_the_estimate((a, b) in masses(), x in state()) {
        let size_after = |estimator: Estimator<f64>, seconds| {
            let law = Mrac::new(model(&a, &b), LinearFeatures, estimator).unwrap();
            let mut controller = Sampled::new(law, PERIOD).unwrap();
            run(&mut controller, |_, _| Vector4::zeros(), x, |_| Vector2::repeat(3.0), seconds);
            let Estimate { weights, bias } = controller.state().unwrap().estimate;
            weights.norm().hypot(bias.norm())
        };
        let free = Estimator::new(100.0).unwrap();
        prop_assert!((size_after(free.with_bound(0.5).unwrap(), 5.0) - 0.5).abs() < 1e-12);
        let leaky = free.with_leakage(2.0).unwrap();
        prop_assert!((size_after(leaky, 30.0) / size_after(leaky, 20.0) - 1.0).abs() < 1e-3);
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_checkpoint_resumes_bit_for_bit_in_f32() {
    let (a, b) = (matrix![0.0_f32, 1.0; 0.0, 0.0], vector![0.0, 1.0]);
    let model = ReferenceModel::builder(a, b).command_input(b).build().unwrap();
    let features = |x: &Vector2<f32>| vector![x.x.sin()];
    let law = L1::new(model, features, Estimator::new(1e3).unwrap(), 10.0).unwrap();
    let mut unbroken = Sampled::new(law, PERIOD).unwrap();
    let (mut resumed, r) = (unbroken.clone(), vector![1.0]);
    for x in [vector![0.1, 0.2], vector![0.3, 0.1]] {
        unbroken.step(&x, &r).unwrap();
    }
    let stored = serde_json::to_string(&unbroken.checkpoint()).unwrap();
    resumed.restore(serde_json::from_str(&stored).unwrap()).unwrap();
    assert_eq!(resumed.step(&vector![0.4, 0.0], &r), unbroken.step(&vector![0.4, 0.0], &r));
}
