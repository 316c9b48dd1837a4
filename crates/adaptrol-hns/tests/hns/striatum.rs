//! The normalised striatum on its own, fed scripted errors.

use crate::laws::*;
use adaptrol_core::{Bounds, Coefficients, Error};
use adaptrol_hns::striatum::{Deviation, NormalisedStriatum};
use adaptrol_hns::{Cost, Setup};
use nalgebra::{U1, U2, Vector1, Vector2, matrix, vector};
use proptest::prelude::*;

const BANDWIDTH: f64 = 40.0;
const MODEL_ERROR: f64 = 2.5;

/// For a mass that is driven by an input from −20 to 80.
fn striatum(mass: f64, [s1, s2, r]: [f64; 3]) -> NormalisedStriatum<f64, U2, U1> {
    let b = vector![0.0, 1.0 / mass];
    let model = Coefficients { a: matrix![0.0, 1.0; 3.0, -0.5], b, offset: Vector2::zeros() };
    let cost = Cost::diagonal(vector![s1, s2], vector![r]).unwrap();
    let setup = Setup { model_error: MODEL_ERROR, bandwidth: Some(BANDWIDTH), ..Setup::new(1e-3) };
    let limits = Bounds::new(vector![-20.0], vector![80.0]).unwrap();
    NormalisedStriatum::new(&model, &cost, &limits, setup).unwrap()
}

proptest! {
    /// `Λ = P₁₂/P₂₂` of the double integrator, with `(16/ω)² S₁₁` added to the weight on speed.
    #[test]
    fn the_feedback_and_the_bias_follow_their_equations(
        mass in 0.1..10.0_f64, weights in prop::array::uniform3(0.1..100.0_f64),
        error in prop::array::uniform2(-1.0..1.0_f64),
        [first, second, bias, applied] in prop::array::uniform4(-30.0..30.0_f64),
        h in 1e-3..0.2_f64, halvings in 0..6,
    ) {
        let (striatum, [s1, s2, r], free) = (striatum(mass, weights), weights, &Bounds::none());
        let p12 = f64::sqrt(s1 * r) * mass;
        let p22 = f64::sqrt(r * (s2 + s1 * (16.0 / BANDWIDTH).powi(2) + 2.0 * p12)) * mass;
        // The machine is twice as heavy here as where the feedback was designed.
        let (sigma, input_matrix) =
            (2.0 * mass * (error[1] + p12 / p22 * error[0]), &vector![0.0, 0.5 / mass]);
        let now = |u: f64| Deviation {
            error: error.into(),
            input_matrix,
            model_command: vector![u],
            bounds: free,
        };
        let mut before = striatum.start(now(first)).unwrap();
        assert_near(
            &[before.feedback.x, before.adapted_bias.x],
            &[-BANDWIDTH / MODEL_ERROR * sigma, 0.0],
            1e-8,
        );

        (before.adapted_bias.x, before.bandwidth_share.x) = (bias, 0.5_f64.powi(halvings));
        let omega = striatum.bandwidth() * before.bandwidth_share.x;
        let mut after = striatum.advance(&before, &vector![applied], h, now(second)).unwrap();
        let bias = bias + f64::min(omega / 3.0 * h, 1.0) * (first - bias - applied);
        let wanted = second - bias - omega / MODEL_ERROR * sigma;
        assert_near(&[after.adapted_bias.x], &[bias], 1e-12);
        assert_near(&[striatum.command(&after, free).x], &[wanted.clamp(-20.0, 80.0)], 1e-7);
        let narrow = Bounds::new(vector![-30.0], vector![5.0]).unwrap();
        assert_near(&[striatum.command(&after, &narrow).x], &[wanted.clamp(-20.0, 5.0)], 1e-7);
        striatum.take_over(&mut after, &vector![7.0]);
        assert_near(&[striatum.command(&after, free).x], &[7.0], 1e-10);

        before.bandwidth_share.x = 1.0 / 64.0;
        prop_assert!(matches!(
            striatum.advance(&before, &vector![0.0], h, now(0.0)),
            Err(Error::Fault(_))
        ));
    }
}

/// Swings of the feedback, each of four samples.
#[derive(Clone, Copy)]
struct Swings {
    /// The peaks, which take turns.
    peaks: [f64; 2],
    /// The rest of the command.
    centre: f64,
    /// How far the model's command moves during each.
    forcing: f64,
    /// The length of each, in radians of the bandwidth.
    angle: f64,
}

impl Swings {
    /// How many have ended when the bandwidth is first halved, if that is within 300.
    fn until_backing_off(self) -> Option<usize> {
        let (striatum, bounds) = (striatum(1.0, [1.0; 3]), &Bounds::none());
        let now = |k: usize| {
            let feedback =
                self.peaks[k / 4 % 2] * [0.3, 1.0, 0.6, 0.1][k % 4] * [1.0, -1.0][k / 4 % 2];
            Deviation {
                error: vector![0.0, -feedback * MODEL_ERROR / BANDWIDTH],
                input_matrix: &const { Vector2::new(0.0, 1.0) },
                model_command: Vector1::new(self.centre + self.forcing / 4.0 * (k % 2) as f64),
                bounds,
            }
        };
        let mut state = striatum.start(now(0)).unwrap();
        (1..1200).find_map(|k| {
            let h = self.angle / 4.0 / BANDWIDTH;
            state = striatum.advance(&state, &state.model_command, h, now(k)).unwrap();
            (state.bandwidth_share.x != 1.0).then(|| {
                assert_eq!((state.bandwidth_share.x, field(&state, "swing_count")[0]), (0.5, 0.0));
                k / 4
            })
        })
    }
}

/// Twelve swings make ringing, and a little is forgotten meanwhile, so the thirteenth sets it off.
#[test]
fn swings_that_reach_a_limit_are_ringing_unless_small_or_explained() {
    let slow = Swings { peaks: [17.0; 2], centre: 0.0, forcing: 0.0, angle: 4.0 };
    for (swings, expected) in [
        (slow, Some(13)),
        (Swings { peaks: [15.0; 2], ..slow }, None),
        (Swings { centre: 60.0, ..slow }, Some(13)),
        (Swings { centre: 58.0, ..slow }, None),
        (Swings { peaks: [4.2; 2], centre: 78.0, ..slow }, Some(13)),
        (Swings { peaks: [3.8; 2], centre: 78.0, ..slow }, None),
        (Swings { forcing: 3.2, ..slow }, Some(13)),
        (Swings { forcing: 3.6, ..slow }, None),
        (Swings { peaks: [17.0, 15.0], ..slow }, None),
        // Half of each swing is forgotten before the next, and then all of it.
        (Swings { angle: 240.0, ..slow }, Some(23)),
        (Swings { angle: 510.0, ..slow }, None),
    ] {
        assert_eq!(swings.until_backing_off(), expected, "{:?}", (swings.peaks, swings.centre));
    }
}

/// Each counts an eighth, less 0.002 for each radian that it lasts.
#[test]
fn swings_clear_of_the_limits_are_ringing_only_if_fast_and_steady() {
    let fast = Swings { peaks: [10.0; 2], centre: 30.0, forcing: 0.0, angle: 3.0 };
    for (swings, expected) in [
        (fast, Some(101)),
        (Swings { angle: 3.3, ..fast }, None),
        (Swings { peaks: [10.0, 6.2], ..fast }, Some(101)),
        (Swings { peaks: [10.0, 5.8], ..fast }, None),
        (Swings { peaks: [3.8; 2], ..fast }, None),
        (Swings { forcing: 2.2, ..fast }, None),
    ] {
        assert_eq!(swings.until_backing_off(), expected, "{:?}", (swings.peaks, swings.angle));
    }
}
