//! The two network laws against the equations in their documentation.

use crate::backstepping::GAIN;
use crate::laws::*;
use crate::support::{Draw, envelope, layout, positioning};
use adaptrol_core::{Bounds, ContinuousLaw, Law, Motion, State};
use adaptrol_mann::{Approximator, Backstepping, Envelope, Learning, Mrac, Projection};
use nalgebra::{DVector, Dyn, Vector1};
use proptest::prelude::*;

type Vector = DVector<f64>;

proptest! {
    #[test]
    fn each_rate_and_option_of_learning_acts_where_it_says(seed: u64, read: bool, counted: bool) {
        let mut draw = Draw::new(seed);
        let (weights, x, q) = (draw.weights([2, 3, 2, 2]), draw.vector(2), draw.vector(2));
        let mut gains = Learning::published();
        [gains.output_rate, gains.bias_rate, gains.hidden_rate, gains.memory_rate] =
            [2.0, 3.0, 5.0, 7.0];
        (gains.write_gain, gains.robust_gain) = (0.3, 1.5);
        (gains.read_in_update, gains.memory_in_robust_term) = (read, counted);
        let approximator = Approximator::new(weights.clone(), gains).unwrap().cast::<f64>();
        prop_assert_eq!(approximator.learning(), &gains);
        let (rate, f) = (approximator.eval(&weights, &x, &q).1, weights.forward(&x));

        let (w, mu) = (&weights.network.output_weights, &weights.memory.slots);
        let s = f.hidden.map(|h| h - h * h);
        let feature = &f.hidden - s.component_mul(&f.drive) + &f.read * f64::from(read);
        let mut expected = rate.clone();
        expected.network.output_weights = feature * q.transpose() * 2.0;
        expected.network.output_bias = &q * 3.0;
        expected.network.hidden_bias = s.component_mul(&(w * &q)) * 5.0;
        expected.network.hidden_weights = &expected.network.hidden_bias * x.transpose();
        for (i, z) in f.attention.iter().enumerate() {
            expected
                .memory
                .slots
                .set_column(i, &((&f.hidden * 0.3 + w * &q * 7.0 - mu.column(i)) * *z));
        }
        prop_assert!(distance(&rate, &expected) < 1e-12);
        let size =
            w.norm() + weights.network.hidden_weights.norm() + mu.norm() * f64::from(counted);
        assert_near(&[approximator.robust_gain(&weights)], &[1.5 * size], 1e-14);

        gains.projection = Some(Projection { output: 0.4, hidden: 0.6 });
        let large = weights.clone().combined([], |w, []| 2.0 * w);
        let mut held = large.clone();
        Approximator::new(weights, gains).unwrap().constrain(&mut held);
        for (name, bound) in [
            ("output_weights", 0.4),
            ("output_bias", 0.4),
            ("hidden_weights", 0.6),
            ("hidden_bias", 0.6),
            ("slots", 1.3),
        ] {
            prop_assert_eq!(
                field(&held, name),
                field(&large, name).map(|w| w.clamp(-bound, bound))
            );
        }
    }

    #[test]
    fn mrac_has_the_stated_command_and_signals(seed: u64, m in 1..3usize) {
        let (mut draw, n) = (Draw::new(seed), 2 * m);
        let ((a, b), range) = (draw.mechanism(m), draw.vector(n).add_scalar(3.0));
        let envelope = Envelope { state_range: range.clone(), ..envelope(n, m, 1) };
        let law = Mrac::new(positioning(&a, &b), &envelope, layout(3, 2)).unwrap();
        let law = law.with_learning(|gains| gains.robust_gain = 0.7).unwrap();
        let (x, r, free) = (draw.vector(n), draw.vector(m), Bounds::none());
        let (mut state, now) = (draw.like(&law.start(&x, &r).unwrap()), at(&x, &r, &free));

        let (model, network, input) = (law.model(), law.approximator(), x.component_div(&range));
        let (e, forward) = (&x - &state.model_state, state.weights.forward(&input));
        let q = b.tr_mul(&(model.lyapunov_matrix() * &e));
        let u =
            model.command(&x, &r) - &forward.estimate - &q * network.robust_gain(&state.weights);
        let (found, rate) = law.eval(&state, now);
        prop_assert!(
            distance(&(found, rate.weights), &(u, network.eval(&state.weights, &input, &q).1))
                < 1e-10
        );
        for (name, value) in [
            ("error", e),
            ("estimate", forward.estimate),
            ("hidden", forward.hidden),
            ("read", forward.read),
        ] {
            assert_near(&signal(&law, &state, now, name), value.as_slice(), 1e-13);
        }

        state.weights.network.output_bias.fill(9.0);
        law.constrain(&mut state);
        prop_assert_eq!(state.weights.network.output_bias, Vector::repeat(m, 2.0));
    }

    #[test]
    fn backstepping_has_the_stated_targets_filters_and_predictor(
        seed: u64, n in 1..5usize, anti_windup: bool,
    ) {
        let mut draw = Draw::new(seed);
        let (range, gains) = (draw.vector(n).add_scalar(3.0), draw.vector(n).add_scalar(2.0));
        let envelope = Envelope { state_range: range.clone(), ..envelope(n, n, 0) };
        let law = Backstepping::new(GAIN, 2.0, &envelope, Dyn(n), layout(3, 1))
            .and_then(|law| law.with_gains(gains.clone())?.with_filter_time(0.25))
            .and_then(|law| law.with_learning(|i, gains| gains.robust_gain = 0.1 * i as f64))
            .unwrap()
            .with_anti_windup(anti_windup);
        let (x, r) = (draw.vector(n), draw.like(&Motion::rest(Vector1::zeros())));
        let (fresh, bounds) =
            (law.start(&x, &r).unwrap(), Bounds::symmetric(Vector1::new(1.0)).unwrap());
        let (mut state, now) = (draw.like(&fresh), at(&x, &r, &bounds));
        let (u, rate) = law.eval(&state, now);
        // The filters start at rest.
        prop_assert!(law.eval(&fresh, now).1.filtered.amax() < 1e-12);

        let mut target = r.position.x;
        for (i, stage) in law.approximators().iter().enumerate() {
            let (weights, g, e) = (&state.weights.0[i], GAIN(i, x.as_slice()), x[i] - target);
            let input =
                Vector::from_fn(
                    n,
                    |back, _| if back <= i { x[i - back] / range[i - back] } else { 0.0 },
                );
            let q = if anti_windup { x[i] - state.predicted[i] } else { e };
            let (f, learning) = stage.eval(weights, &input, &Vector1::new(q));
            assert_near(&numbers(&rate.weights.0[i]), &numbers(&learning), 1e-9);
            let next = x.get(i + 1).copied().unwrap_or(u.x.clamp(-1.0, 1.0));
            let (slope, predicted) =
                ((target - state.filtered[i]) / 0.25, f.x + g * next + gains[i] * q);
            assert_near(
                &[rate.filtered[i], rate.predicted[i]],
                &[slope, predicted * f64::from(anti_windup)],
                1e-9,
            );
            let gain = gains[i] + stage.robust_gain(weights);
            target = (if i == 0 { r.velocity.x } else { slope } - gain * e - f.x) / g;
        }
        assert_near(&[u.x], &[target], 1e-9);

        state.weights.0[n - 1].network.output_bias.x = -9.0;
        law.constrain(&mut state);
        prop_assert_eq!(state.weights.0[n - 1].network.output_bias.x, -2.0);
        let learnt = law.with_initial(|i| state.weights.0[i].clone()).unwrap();
        prop_assert_eq!(learnt.start(&x, &r).unwrap().weights, state.weights);
    }
}
