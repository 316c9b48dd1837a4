//! The laws as a microcontroller runs them: in `f32`, at compile-time sizes.

use crate::support::{Draw, at, layout, numbers};
use adaptrol_core::{
    Bounds, ContinuousLaw, DiscreteLaw, FixedStep, Law, Motion, Real, Sampled, State,
};
use adaptrol_mann::{Backstepping, Envelope, Episodic, Layout, Mrac, ReferenceModel};
use nalgebra::{DVector, SimdValue, U1, U2, U4, U12, Vector1, Vector2, dmatrix, matrix, vector};
use proptest::prelude::*;
use simba::simd::AutoF64x2;

const PERIOD: f64 = 0.01;
const LAYOUT: Layout<U4, U2> = Layout { neurons: U4, slots: U2, seed: 0 };

fn envelope<const M: usize>() -> Envelope<f64, U2, nalgebra::Const<M>> {
    let uncertainty = nalgebra::SVector::repeat(1.0);
    Envelope { period: PERIOD, delay: PERIOD, state_range: vector![1.0, 1.0], uncertainty }
}

fn model() -> ReferenceModel<f64, U2, U1> {
    let builder = ReferenceModel::builder(matrix![0.0, 1.0; 0.0, 0.0], matrix![0.0; 1.0]);
    builder.tracking(matrix![1.0, 0.0]).build().unwrap()
}

fn mrac() -> Mrac<f64, U2, U1, U4, U2> {
    Mrac::new(model(), &envelope(), LAYOUT).unwrap()
}

fn episodic() -> Episodic<f32, U2, U1, U12, U4> {
    let (state_range, uncertainty) = (vector![1.0, 1.0], vector![1.0]);
    let envelope = Envelope { period: PERIOD, delay: PERIOD, state_range, uncertainty };
    Episodic::new(model().cast(), &envelope, Layout { neurons: U12, slots: U4, seed: 0 }).unwrap()
}

type Stepper<T> = Backstepping<T, U2, U2, U4, U2, fn(usize, &[T]) -> T>;

fn backstepping<T: Real>() -> Stepper<T> {
    let law = Backstepping::new(|_, _: &[f64]| 1.0, 2.0, &envelope(), U2, LAYOUT).unwrap();
    law.cast(|_, _| T::one())
}

/// A loaded mass on a softening spring, with noise, a sample of delay and a saturating drive.
#[derive(Clone)]
struct Machine<L: Law> {
    controller: Sampled<L>,
    reference: fn(f32) -> L::Reference,
    x: Vector2<f64>,
    pending: f64,
}

trait Embedded: DiscreteLaw<Scalar = f32, Measurement = Vector2<f32>, Command = Vector1<f32>> {}
impl<L: DiscreteLaw<Scalar = f32, Measurement = Vector2<f32>, Command = Vector1<f32>>> Embedded
    for L
{
}

impl<L: Embedded> Machine<L> {
    fn new(law: L, reference: fn(f32) -> L::Reference) -> Self {
        let bounds = Bounds::symmetric(vector![1.2]).unwrap();
        let controller = Sampled::new(law, PERIOD).unwrap().with_bounds(bounds).unwrap();
        Self { controller, reference, x: Vector2::zeros(), pending: 0.0 }
    }

    /// Holds `goal` for 30 s, and returns the mean error over the last five.
    fn hold(&mut self, goal: f32, draw: &mut Draw) -> f64 {
        let mut error = 0.0;
        for sample in 0..3000 {
            let y = self.x.map(|x| (x + 2e-3 * draw.number()) as f32);
            let command = self.controller.step(&y, &(self.reference)(goal)).unwrap();
            let u = std::mem::replace(&mut self.pending, command[0].into());
            let rate = |_, x: &Vector2<f64>| vector![x[1], u + 0.4 - 0.4 * x[0].sin()];
            self.x = FixedStep::Rk4.step(rate, 0.0, &self.x, PERIOD);
            if sample >= 2500 {
                error += (self.x[0] - f64::from(goal)).abs() / 500.0;
            }
        }
        error
    }

    fn largest_state(&self) -> f32 {
        let mut largest = 0.0_f32;
        self.controller.state().unwrap().visit("", &mut |field| {
            // Scores and counts stop at fixed limits, which would hide any other growth.
            if !field.name.contains("score")
                && !field.name.contains("surprise")
                && field.name != "noise_samples"
                && field.name != "recency"
            {
                largest = field.values.iter().fold(largest, |top, value| top.max(value.abs()));
            }
        });
        largest
    }
}

macro_rules! real_time {
    ($name:ident, $machine:expr) => {
        mod $name {
            use super::*;

            #[test]
            fn never_allocates() {
                let (mut machine, mut draw) = ($machine, Draw::new(0));
                let counted = allocation_counter::measure(|| _ = machine.hold(1.0, &mut draw));
                assert_eq!(counted.count_total, 0);
            }

            /// Half an hour of moves, and then half an hour at rest with nothing to learn.
            #[test]
            fn does_not_drift_in_an_hour() {
                let (mut machine, mut draw) = ($machine, Draw::new(0));
                let mut moved = 0.0;
                for leg in 0..120 {
                    let goal = if leg < 60 && leg % 2 == 0 { -1.0 } else { 1.0 };
                    let error = machine.hold(goal, &mut draw);
                    assert!(error < 2e-3, "error {error} in leg {leg}");
                    if leg == 60 {
                        moved = machine.largest_state();
                    }
                }
                assert!(machine.largest_state() < 1.05 * moved);
            }

            #[cfg(feature = "serde")]
            #[test]
            fn resumes_bit_for_bit() {
                let (mut unbroken, mut resumed) = ($machine, $machine);
                unbroken.hold(1.0, &mut Draw::new(0));
                let stored = serde_json::to_string(&unbroken.controller.checkpoint()).unwrap();
                resumed.controller.restore(serde_json::from_str(&stored).unwrap()).unwrap();
                (resumed.x, resumed.pending) = (unbroken.x, unbroken.pending);
                for machine in [&mut unbroken, &mut resumed] {
                    machine.hold(-1.0, &mut Draw::new(1));
                }
                assert_eq!(resumed.controller.checkpoint(), unbroken.controller.checkpoint());
            }
        }
    };
}
real_time!(episodic_in_f32, Machine::new(episodic(), Vector1::new));
real_time!(mrac_in_f32, Machine::new(mrac().cast(), Vector1::new));
real_time!(backstepping_in_f32, Machine::new(backstepping(), |r| Motion::rest(Vector1::new(r))));

/// The command and rates of `law`, with every number of its inputs taken from `values`.
fn evaluate<L: ContinuousLaw>(
    law: &L,
    (y, r): (L::Measurement, L::Reference),
    values: impl IntoIterator<Item = L::Scalar>,
) -> Vec<L::Scalar> {
    let mut values = values.into_iter();
    let state = law.start(&y, &r).unwrap();
    let (mut state, (y, r)) = (state, (y, r)).combined([], |_, []| values.next().unwrap());
    law.constrain(&mut state);
    numbers(&law.eval(&state, at(&y, &r, &Bounds::none())))
}

fn both<T: Real>(values: &[T]) -> Vec<T> {
    let (y, r) = (Vector2::zeros(), Vector1::zeros());
    let first = evaluate(&mrac().cast(), (y, r), values.iter().copied());
    [first, evaluate(&backstepping(), (y, Motion::rest(r)), values.iter().copied())].concat()
}

proptest! {
    #[test]
    fn precisions_lanes_and_run_time_sizes_agree(seed: u64) {
        let values = Draw::new(seed).vector(100) * 3.0;
        let exact = both(values.as_slice());
        let close = |ours: Vec<f64>, tolerance: f64| {
            ours.iter().zip(&exact).all(|(a, b)| (a - b).abs() <= tolerance * (1.0 + b.abs()))
        };
        let single = both(values.map(|value| value as f32).as_slice());
        prop_assert!(close(single.into_iter().map(f64::from).collect(), 2e-3));

        // A lane that has diverged must leave its neighbour alone.
        let lanes = both(values.map(|value| AutoF64x2::from([f64::NAN, value])).as_slice());
        prop_assert!(close(lanes.iter().map(|lanes| lanes.extract(1)).collect(), 1e-13));

        let model = crate::support::positioning(&dmatrix![0.0, 1.0; 0.0, 0.0], &dmatrix![0.0; 1.0]);
        let law = Mrac::new(model, &crate::support::envelope(2, 1, 1), layout(4, 2)).unwrap();
        let inputs = (DVector::zeros(2), DVector::zeros(1));
        prop_assert!(close(evaluate(&law, inputs, values.iter().copied()), 1e-10));
    }
}
