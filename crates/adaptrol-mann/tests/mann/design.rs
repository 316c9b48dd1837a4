//! What the constructors derive: the model, the rates of learning and the longest step.

use crate::backstepping::GAIN;
use crate::laws::*;
use crate::refusals::refused;
use crate::support::{AnyWeights, Draw, envelope, layout, positioning};
use adaptrol_core::{Bounds, ContinuousLaw, Law, Motion};
use adaptrol_mann::{Backstepping, Envelope, Episodic, Layout, Learning, Mrac, ReferenceModel};
use nalgebra::{DMatrix, DVector, Dyn, Vector1, dmatrix, dvector};
use proptest::prelude::*;

/// `df̂/dt = γq` must have `γ = wanted` in a typical network, unless the worst exceeds `tolerated`.
#[track_caller]
fn assert_rates(
    gains: &Learning<f64>,
    [wanted, tolerated, size]: [f64; 3],
    [inputs, neurons, slots]: [usize; 3],
) {
    let (neurons, memory, bound) = (neurons as f64, f64::from(slots > 0), 2.0 * size);
    let through_bias = gains.bias_rate;
    let typical =
        through_bias + gains.output_rate * neurons * 0.3 * (1.0 + memory * gains.write_gain);
    // Each neuron is at most one, its slope a quarter, its output weight `bound`, and each input
    // one.
    let through_output = gains.output_rate * (1.0 + memory * gains.write_gain);
    let through_inner =
        gains.hidden_rate * (1.0 + inputs as f64) / 16.0 + memory * gains.memory_rate;
    let worst = through_bias + neurons * (through_output + through_inner * bound * bound);
    let projection = gains.projection.unwrap();
    let found = [
        f64::max(typical / wanted, worst / tolerated),
        gains.bias_rate / gains.output_rate,
        projection.output,
    ];
    assert_near(&found, &[1.0, 1.0 + neurons / 2.0, bound], 1e-9);
    let relative = [
        gains.hidden_rate * bound * bound,
        gains.memory_rate * bound * bound,
        gains.error_leakage * bound,
    ];
    assert_near(&relative.map(|rate| rate / gains.output_rate), &[1.0, 0.25, 0.5], 1e-12);
}

proptest! {
    #[test]
    fn the_default_rates_damp_well_and_tolerate_the_delay(
        seed: u64, neurons in 1..9usize, slots in 0..4usize, size in 0.1..10.0_f64,
        share in 0.01..0.99_f64,
    ) {
        let (a, b) = Draw::new(seed).mechanism(1);
        let model = positioning(&a, &b);
        let crossover = (model.gain() * &b)[0];
        let facts = |lag: f64, unknowns| Envelope {
            period: lag,
            delay: lag / 2.0,
            state_range: dvector![1.0, f64::INFINITY],
            uncertainty: DVector::repeat(unknowns, size),
        };
        let pb = model.lyapunov_matrix() * &b;
        let (p, lag) = (b.dot(&pb), share * 0.8 / crossover);
        let d = -pb.dot(&(model.closed_loop() * &b)) / p;
        let law = Mrac::new(model.clone(), &facts(lag, 1), layout(neurons, slots)).unwrap();
        assert_rates(
            law.approximator().learning(),
            [2.0 * d * d / p, d / (2.0 * p * lag), size],
            [2, neurons, slots],
        );
        refused(Mrac::new(model, &facts(0.81 / crossover, 1), layout(neurons, slots)), "phase lag");

        let stepper =
            |lag| Backstepping::new(GAIN, 3.0, &facts(lag, 2), Dyn(1), layout(neurons, slots));
        let (law, lag) = (stepper(share * 0.25 / 6.0).unwrap(), share * 0.25 / 6.0);
        assert_rates(
            law.approximators()[1].learning(),
            [4.5, 1.5 / lag, size],
            [1, neurons, slots],
        );
        assert_resolves(law.longest_step(), 24.0);
        refused(stepper(0.26 / 6.0), "lower the bandwidth");
    }

    #[test]
    fn the_model_has_the_stated_defaults_and_tracks_despite_a_direct_input(
        seed: u64, m in 1..4usize,
    ) {
        let (mut draw, n) = (Draw::new(seed), 2 * m);
        let ((a, b), direct) = (draw.mechanism(m), draw.matrix(n, m));
        let (x, r, zero) = (draw.vector(n), draw.vector(m), DVector::zeros(n));
        let (q, cost) = (DMatrix::identity(n, n) * 3.0, DMatrix::identity(m, m) * 0.4);
        let builder = ReferenceModel::builder(a.clone(), b.clone()).cost(q.clone(), cost.clone());
        let (plain, lqr) =
            (builder.clone().build().unwrap(), adaptrol_riccati::lqr(&a, &b, &q, &cost).unwrap());
        assert_near(plain.lyapunov_matrix().as_slice(), lqr.solution.as_slice(), 1e-9);
        assert_near(plain.command(&x, &r).as_slice(), (&r - lqr.gain * &x).as_slice(), 1e-9);
        assert_near(
            plain.reference_for(&x, &plain.rate(&x, &r)).unwrap().as_slice(),
            r.as_slice(),
            1e-9,
        );

        let builder = builder.command_input(direct.clone());
        prop_assert_eq!(builder.clone().build().unwrap().command(&zero, &r).amax(), 0.0);
        let model = builder.tracking(DMatrix::identity(m, n)).build().unwrap();
        let rest = -model.closed_loop().clone().try_inverse().unwrap() * model.rate(&zero, &r);
        assert_near(&rest.as_slice()[..m], r.as_slice(), 1e-9);
        let rate = &a * &x + &b * model.command(&x, &r) + &direct * &r;
        assert_near(model.rate(&x, &r).as_slice(), rate.as_slice(), 1e-9);

        // At rest, the command that holds the plant reveals f.
        let law = Mrac::published(model, layout(3, 1)).unwrap();
        let (mut state, u, free) =
            (draw.like(&law.start(&x, &r).unwrap()), draw.vector(m), Bounds::none());
        law.take_over(&mut state, at(&x, &r, &free), &u);
        let rate = &a * &x + &b * (u + state.weights.forward(&x).estimate) + direct * r;
        prop_assert!(b.tr_mul(&rate).amax() < 1e-9);
    }

    #[test]
    fn default_neurons_are_spread_evenly_over_the_stated_range(seed: u64) {
        let (a, b) = Draw::new(seed).mechanism(2);
        let range = dvector![0.5, 3.0, f64::INFINITY, 7.0];
        let (envelope, layout) = (
            Envelope { state_range: range.clone(), ..envelope(4, 2, 0) },
            Layout { seed, ..layout(400, 0) },
        );
        let fills = |values: &DVector<f64>, bound: f64| {
            [values.max(), -values.min()]
                .iter()
                .all(|edge| (0.8 * bound..=bound + 1e-9).contains(edge))
        };
        let law = Mrac::new(positioning(&a, &b), &envelope, layout).unwrap();
        prop_assert!(fills(&law.approximator().initial().network.hidden_bias, 2.0));

        let law = Episodic::new(positioning(&a, &b), &envelope, layout).unwrap();
        let drive = |x: &DVector<f64>| {
            law.features(x).remove_rows(0, 2).map(|phi| phi / (1.0 - phi * phi).sqrt())
        };
        let offsets = drive(&DVector::zeros(4));
        let along = |i: usize| {
            drive(&DVector::from_fn(4, |k, _| if k == i { f64::min(range[i], 1e3) } else { 0.0 }))
                - &offsets
        };
        let slopes = DMatrix::from_columns(&[0, 1, 2, 3].map(along));
        prop_assert!(fills(&offsets, 1.2) && fills(&along(0), 1.2) && along(2).amax() == 0.0);
        prop_assert!(slopes.row_iter().all(|slope| (slope.norm() - 1.2).abs() < 1e-9));
        prop_assert_eq!(
            &law.features(&range.map(f64::recip)).as_slice()[..2].to_vec(),
            &[1.0, 0.0]
        );
    }
}

#[test]
fn the_longest_step_resolves_each_rate() {
    let mrac = |pole: f64, feedback: f64, leakage: f64| {
        let model = ReferenceModel::builder(dmatrix![0.0, 0.0; 1.0, -0.2], dmatrix![2.0; 0.0]);
        let model = model.baseline_gain(dmatrix![pole / 2.0, 0.0]).build().unwrap();
        let law = Mrac::published(model, layout(3, 1))
            .unwrap()
            .with_error_feedback(dmatrix![feedback / 2.0, 0.0]);
        law.unwrap().with_learning(|gains| gains.leakage = leakage).unwrap().longest_step()
    };
    assert_resolves(mrac(0.1, 0.0, 0.0), 1.0);
    assert_resolves(mrac(30.0, -20.0, 0.0), 30.0);
    assert_resolves(mrac(30.0, 20.0, 0.0), 50.0);
    assert_resolves(mrac(30.0, 0.0, 90.0), 90.0);

    let stepper = || Backstepping::published(GAIN, Dyn(2), Dyn(1), layout(3, 1)).unwrap();
    assert_resolves(stepper().longest_step(), 100.0);
    assert_resolves(stepper().with_filter_time(1.0).unwrap().longest_step(), 10.0);
    assert_resolves(stepper().with_gains(dvector![1.0, 300.0]).unwrap().longest_step(), 300.0);
    let leaky = stepper().with_learning(|i, gains| gains.leakage = 500.0 * i as f64);
    assert_resolves(leaky.unwrap().longest_step(), 500.0);
}

#[test]
fn published_backstepping_has_the_paper_s_gains_and_a_network_of_its_own_in_each_stage() {
    let law = Backstepping::published(GAIN, Dyn(2), Dyn(1), layout(3, 1)).unwrap();
    let [first, second] = law.approximators() else { panic!("two stages") };
    assert_ne!(first.initial(), second.initial());
    let mut published = Learning::published();
    published.robust_gain = 10.0;
    assert_eq!(second.learning(), &published);
    let mut state = law.start(&dvector![0.0, 0.0], &Motion::rest(Vector1::zeros())).unwrap();
    state.weights.0 = state.weights.0.remove_row(0);
    let fresh = law.start(&dvector![0.0, 0.0], &Motion::rest(Vector1::zeros())).unwrap();
    refused(adaptrol_core::State::check_shape(&state, "state", &fresh), "weights is 1×1");
}

#[test]
fn sizes_and_near_singular_designs_are_refused_only_past_their_bounds() {
    let random =
        |neurons, slots| AnyWeights::random(Dyn(1), Dyn(1), layout(neurons, slots)).is_ok();
    assert_eq!(
        [random(4096, 1), random(4097, 1), random(1, 4096), random(1, 4097)],
        [true, false, true, false]
    );

    for scale in [1e-6, 1e6] {
        let with = |a: DMatrix<f64>, b: DMatrix<f64>| {
            let gain = DMatrix::zeros(b.ncols(), 2);
            ReferenceModel::builder(a, b).baseline_gain(gain)
        };
        let slow =
            |pole: f64| with(dmatrix![-1.0, 0.0; 0.0, -pole] * scale, dmatrix![1.0; 1.0]).build();
        assert!(slow(1e-11).is_ok());
        refused(slow(3e-15), "does not stabilise");
        let stable = || -DMatrix::identity(2, 2);
        let twins = |gap: f64| {
            let model = with(stable(), dmatrix![1.0, 1.0; 0.0, gap] * scale).build().unwrap();
            Mrac::new(model, &envelope(2, 2, 0), layout(3, 1))
        };
        assert!(twins(1e-6).is_ok());
        refused(twins(5e-8), "not independent");
        let weak = |gap: f64| {
            with(stable(), dmatrix![1.0; 1.0] * scale).tracking(dmatrix![1.0, gap - 1.0]).build()
        };
        assert!(weak(1e-12).is_ok());
        refused(weak(1e-14), "a zero at the origin");
    }
}
