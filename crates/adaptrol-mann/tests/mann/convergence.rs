//! The published laws in closed loop.
//!
//! A constant `f` is the output of an ideal network with nothing but a bias, and the linearisation
//! of the hidden layer then leaves nothing out. With slots this also needs the read in the update.

use crate::backstepping::GAIN;
use crate::laws::*;
use crate::support::{AnyWeights, Draw, layout, positioning};
use adaptrol_core::{Law, Motion};
use adaptrol_mann::{Backstepping, Layout, Mrac, Network, ReferenceModel};
use nalgebra::{DMatrix, DVector, Dyn, Vector1};
use proptest::prelude::*;

type Vector = DVector<f64>;

proptest! {
    #![proptest_config(fewest())]

    /// L = eᵀPe + ‖network − ideal‖²/C.
    #[test]
    fn the_published_mrac_converges_with_weights_bounded_by_its_lyapunov_function(
        seed: u64, m in 1..3usize, slots in 0..3usize,
    ) {
        let (mut draw, n) = (Draw::new(seed), 2 * m);
        let (a, b) = draw.mechanism(m);
        let model =
            ReferenceModel::builder(a.clone(), b.clone()).lyapunov_weight(DMatrix::identity(n, n));
        let law =
            Mrac::published(model.build().unwrap(), Layout { seed, ..layout(3, slots) }).unwrap();
        let law = law.with_learning(|gains| gains.read_in_update = slots > 0).unwrap();
        let (x, r, load) = (draw.vector(n), draw.vector(m), draw.vector(m));
        let blank: AnyWeights = draw.weights([n, 3, m, 0]);
        let ideal = Network { output_bias: load.clone(), ..zeroed(&blank.network) };

        let start = (x.clone(), law.start(&x, &r).unwrap());
        let path = closed_loop(&law, &|x, u| &a * x + &b * (u + &load), (start, &r), (0.01, 2000));
        let values = path.iter().map(|(x, state)| {
            let (e, miss) = (x - &state.model_state, distance(&state.weights.network, &ideal));
            [e.dot(&(law.model().lyapunov_matrix() * &e)) + miss * miss / 10.0, e.dot(&e)]
        });
        assert_dissipates(&values.collect::<Vec<_>>(), 0.01);
    }

    /// L = e² + ‖network − ideal‖²/C. With more stages, the filters' lag adds a term of either
    /// sign.
    #[test]
    fn one_stage_of_published_backstepping_converges_with_bounded_weights(
        seed: u64, slots in 0..3usize,
    ) {
        let mut draw = Draw::new(seed);
        let law =
            Backstepping::published(GAIN, Dyn(1), Dyn(1), Layout { seed, ..layout(3, slots) });
        let law = law.unwrap().with_learning(|_, gains| gains.read_in_update = slots > 0).unwrap();
        let (x, r, load) =
            (draw.vector(1), Motion::rest(Vector1::new(draw.number())), draw.number());
        let stage = &law.approximators()[0];
        let ideal = Network { output_bias: Vector1::new(load), ..zeroed(&stage.initial().network) };

        let plant = |x: &Vector, u: &Vector1<f64>| x.map(|x| load + GAIN(0, &[x]) * u.x);
        let path =
            closed_loop(&law, &plant, ((x.clone(), law.start(&x, &r).unwrap()), &r), (0.002, 3000));
        let values: Vec<_> = path
            .iter()
            .map(|(x, state)| {
                let (e, weights) = (x[0] - r.position.x, &state.weights.0[0]);
                let gain = 10.0 + stage.robust_gain(weights);
                [e * e + distance(&weights.network, &ideal).powi(2) / 10.0, 2.0 * gain * e * e]
            })
            .collect();
        assert_dissipates(&values, 0.002);
    }

    #[test]
    fn the_sampled_published_laws_converge_to_the_continuous_ones(seed: u64, m in 1..3usize) {
        let mut draw = Draw::new(seed);
        let (a, b) = draw.mechanism(m);
        let law = Mrac::published(positioning(&a, &b), Layout { seed, ..layout(3, 2) }).unwrap();
        let plant = |x: &Vector, u: &Vector| &a * x + &b * u.add_scalar(x[0].cos());
        assert_sampling_converges(&law, &plant, (&draw.vector(2 * m), &draw.vector(m)));

        // The robustifying term is turned down, so that the periods resolve the loop.
        let law = Backstepping::published(GAIN, Dyn(2), Dyn(m), Layout { seed, ..layout(3, 2) })
            .and_then(|law| {
                law.with_learning(|_, gains| gains.robust_gain = 0.1)?.with_filter_time(0.05)
            });
        let plant = |x: &Vector, u: &Vector1<f64>| {
            Vector::from_fn(2, |i, _| {
                x[i].cos() + GAIN(i, x.as_slice()) * x.get(i + 1).unwrap_or(&u.x)
            })
        };
        assert_sampling_converges(
            &law.unwrap(),
            &plant,
            (&(draw.vector(2) * 0.2), &Motion::rest(Vector1::new(0.1))),
        );
    }
}

fn zeroed<S: adaptrol_core::State<Scalar = f64>>(template: &S) -> S {
    template.clone().advanced(-1.0, template)
}
