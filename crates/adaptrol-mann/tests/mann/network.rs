use crate::support::{AnyWeights, Draw, distance, layout, numbers};
use adaptrol_core::State;
use adaptrol_mann::{Approximator, Learning, Projection, Weights};
use nalgebra::{DVector, Dyn};
use num_dual::Dual64;
use proptest::prelude::*;

/// Inputs, neurons, outputs and slots.
fn sizes(slots: std::ops::Range<usize>) -> impl Strategy<Value = [usize; 4]> {
    (1..5usize, 1..7usize, 1..4usize, slots).prop_map(Into::into)
}

fn published(weights: &AnyWeights) -> Approximator<f64, Dyn, Dyn, Dyn, Dyn> {
    Approximator::new(weights.clone(), Learning::published()).unwrap()
}

proptest! {
    #[test]
    fn attention_sums_to_one_at_any_scale(sizes in sizes(1..6), seed: u64, power in -3..12) {
        let mut draw = Draw::new(seed);
        let query = draw.vector(sizes[1]) * 10f64.powi(power);
        let attention = draw.weights(sizes).memory.attention(&query);
        prop_assert!((attention.sum() - 1.0).abs() < 1e-14 && attention.min() >= 0.0);
    }

    #[test]
    fn memory_stays_within_what_is_written(sizes in sizes(1..6), seed: u64) {
        let mut draw = Draw::new(seed);
        let mut memory = draw.weights(sizes).memory;
        for _ in 0..50 {
            let attention = memory.attention(&(draw.vector(sizes[1]) * 20.0));
            let rate = memory.write_rate(&attention, &draw.vector(sizes[1]));
            memory = memory.advanced(0.5, &rate);
            prop_assert!(memory.slots.amax() <= 1.0);
        }
    }

    #[test]
    fn the_order_of_neurons_and_slots_is_immaterial(sizes in sizes(1..6), seed: u64) {
        let [inputs, neurons, outputs, slots] = sizes;
        let swapped = |weights: &AnyWeights| {
            let Weights { mut network, mut memory } = weights.clone();
            network.hidden_weights.swap_rows(0, neurons - 1);
            network.hidden_bias.swap_rows(0, neurons - 1);
            network.output_weights.swap_rows(0, neurons - 1);
            memory.slots.swap_rows(0, neurons - 1);
            memory.slots.swap_columns(0, slots - 1);
            Weights { network, memory }
        };
        let mut draw = Draw::new(seed);
        let (weights, x, q) = (draw.weights(sizes), draw.vector(inputs), draw.vector(outputs));
        let (estimate, rate) = published(&weights).eval(&weights, &x, &q);
        let (same, swapped_rate) = published(&weights).eval(&swapped(&weights), &x, &q);
        prop_assert!((estimate - same).norm() < 1e-12);
        prop_assert!(distance(&swapped(&rate), &swapped_rate) < 1e-12);
    }

    #[test]
    fn no_slots_gives_the_plain_network(sizes in sizes(0..1), seed: u64) {
        let mut draw = Draw::new(seed);
        let (weights, x) = (draw.weights(sizes), draw.vector(sizes[0]));
        let network = &weights.network;
        let drive = &network.hidden_weights * &x + &network.hidden_bias;
        let hidden = drive.map(|a| 0.5 + 0.5 * (a / 2.0).tanh());
        let plain = network.output_weights.tr_mul(&hidden) + &network.output_bias;
        prop_assert!((weights.forward(&x).estimate - plain).norm() < 1e-13);
    }

    /// The hidden layer and the bias climb `qᵀf̂`. `W` has a second-order correction beside it.
    #[test]
    fn learning_follows_the_gradient(sizes in sizes(0..1), seed: u64) {
        let mut draw = Draw::new(seed);
        let (weights, x, q) = (draw.weights(sizes), draw.vector(sizes[0]), draw.vector(sizes[2]));
        let mut direction = draw.like(&weights);
        direction.network.output_weights.fill(0.0);
        let rate = published(&weights).eval(&weights, &x, &q).1;
        let along = DVector::from_vec(numbers(&rate)).dot(&DVector::from_vec(numbers(&direction)));

        let mut slopes = numbers(&direction).into_iter();
        let dual = published(&weights).cast::<Dual64>().initial().clone();
        let dual = dual.combined([], |value, []| Dual64::new(value.re, slopes.next().unwrap()));
        let estimate = dual.forward(&x.map(Dual64::from)).estimate;
        prop_assert!((10.0 * estimate.map(|f| f.eps).dot(&q) - along).abs() < 1e-11);
    }

    #[test]
    fn leakage_pulls_towards_the_initial_network(
        sizes in sizes(0..3), seed: u64, sigma in 0.0..2.0, kappa in 0.0..2.0,
    ) {
        let mut draw = Draw::new(seed);
        let (initial, weights) = (draw.weights(sizes), draw.weights(sizes));
        let (x, q) = (draw.vector(sizes[0]), draw.vector(sizes[2]));
        let mut learning = Learning::published();
        (learning.leakage, learning.error_leakage) = (sigma, kappa);
        let leaky = Approximator::new(initial.clone(), learning).unwrap().eval(&weights, &x, &q).1;
        let tight = published(&initial).eval(&weights, &x, &q).1;
        let away = weights.network.advanced(-1.0, &initial.network);
        let expected = tight.network.advanced(-sigma - kappa * q.norm(), &away);
        prop_assert!(distance(&leaky.network, &expected) < 1e-12);
        prop_assert_eq!(leaky.memory, tight.memory);
    }

    /// This is what the Lyapunov argument needs of a projection.
    #[test]
    fn projection_never_moves_away_from_weights_in_its_box(sizes in sizes(0..3), seed: u64) {
        let mut draw = Draw::new(seed);
        let mut learning = Learning::published();
        learning.projection = Some(Projection { output: 1.0, hidden: 2.0 });
        let ideal = draw.weights(sizes);
        let before = draw.weights(sizes).combined([], |value, []| 5.0 * value);
        let mut after = before.clone();
        Approximator::new(ideal.clone(), learning).unwrap().constrain(&mut after);
        prop_assert!(distance(&after, &ideal) <= distance(&before, &ideal));
        let Weights { network, memory } = after;
        prop_assert!(network.output_weights.amax().max(network.output_bias.amax()) <= 1.0);
        prop_assert!(network.hidden_weights.amax().max(network.hidden_bias.amax()) <= 2.0);
        prop_assert!(memory.slots.iter().all(|entry| entry.abs() <= 1.75));
    }

    #[test]
    fn a_seed_gives_one_network_for_any_number_of_slots(seed: u64, slots in 1..5usize) {
        let random = |slots, seed| {
            let layout = adaptrol_mann::Layout { seed, ..layout(4, slots) };
            AnyWeights::random(Dyn(3), Dyn(1), layout).unwrap()
        };
        prop_assert_eq!(random(0, seed).network, random(slots, seed).network);
        prop_assert_ne!(random(0, seed), random(0, seed ^ 1));
        prop_assert!(numbers(&random(slots, seed)).iter().all(|value| (0.0..1.0).contains(value)));
    }
}
