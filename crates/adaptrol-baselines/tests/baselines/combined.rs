use crate::linear::{masses, pair};
use crate::{PERIOD, few, run};
use adaptrol_baselines::nalgebra::{Matrix2, Matrix2x4, Matrix4, Vector2, Vector4};
use adaptrol_baselines::{Combined, CombinedGains, LinearFeatures, Lqr, ReferenceModel, Sampled};
use proptest::prelude::*;

proptest! {
    #![proptest_config(few())]

    #[test]
    fn the_integral_or_the_observer_alone_teaches_it_a_load(
        (a, b) in masses(), load in pair(), goal in pair(), observe: bool,
    ) {
        let gain = *Lqr::new(&a, &b, &Matrix4::identity(), &(Matrix2::identity() * 0.1)).unwrap().gain();
        let model = ReferenceModel::builder(a, b).baseline_gain(gain).tracking(Matrix2x4::identity()).build();
        let gains = CombinedGains {
            proportional: gain,
            integral: if observe { Matrix2x4::zeros() } else { gain * 2.0 },
            filter_bandwidth: 100.0,
            observer_bandwidth: if observe { 5.0 } else { 0.0 },
            tracking_rate: 0.0,
            prediction_rate: 0.5,
        };
        let law = Combined::new(model.unwrap(), LinearFeatures, gains).unwrap();
        let rate = |x: &Vector4<f64>, u: &Vector2<f64>| a * x + b * (u + load);
        // Linear features learn nothing at the origin, so the goal keeps away from it.
        let (mut controller, goal) = (Sampled::new(law, PERIOD).unwrap(), goal.add_scalar(2.0));
        let x = run(&mut controller, rate, Vector4::zeros(), |_| goal, 40.0);
        prop_assert!((controller.state().unwrap().estimate.at(&x) - load).amax() < 1e-4);
        prop_assert!((x.xy() - goal).amax() < 1e-4);
    }
}
