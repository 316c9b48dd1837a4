//! Every baseline under bad input, in each precision and kind of size, and through a checkpoint.

use crate::laws::{assert_agree, chains, exercise, wave};
use crate::spoil::{Outcome, Spoil, survives, sweeps};
use adaptrol_baselines::nalgebra::{DMatrix, Dim, Dyn, OMatrix, OVector, U1, U2, U4};
use adaptrol_baselines::*;
use adaptrol_core::{Float, Joints, Manipulator};
use proptest::prelude::*;
use std::convert::identity;

const LAWS: usize = 8;

/// Unit masses, each on a spring.
#[derive(Clone)]
struct Springs<J>(J);

impl<T: Float, J: Joints> Manipulator<T, J> for Springs<J> {
    fn joints(&self) -> J {
        self.0
    }

    fn mass_matrix(&self, _: &OVector<T, J>) -> OMatrix<T, J, J> {
        OMatrix::<T, J, J>::identity_generic(self.0, self.0)
    }

    fn coriolis_matrix(&self, _: &OVector<T, J>, _: &OVector<T, J>) -> OMatrix<T, J, J> {
        OMatrix::<T, J, J>::zeros_generic(self.0, self.0)
    }

    fn gravity_torque(&self, q: &OVector<T, J>) -> OVector<T, J> {
        q.clone()
    }
}

/// Defines a job that designs law number `which` and runs it.
macro_rules! job {
    ($name:ident, $t:ty, $n:ty, $m:ty, $store:expr) => {
        fn $name(which: usize, phase: f64, s: &mut Spoil) -> Outcome {
            let [n, m] = s.sizes([4, 2]);
            let ((a, b), eye) = (chains([n, m], phase), |n| DMatrix::identity(n, n));
            let some = |rows, columns| wave(&DMatrix::zeros(rows, columns), phase);
            let limit = s.matrix::<$t, $m, U1>(&DMatrix::repeat(m, 1, 50.0));
            let x = &s.matrix::<$t, $n, U1>(&some(if which == 2 { m } else { n }, 1));
            let r = &s.matrix::<$t, $m, U1>(&some(m, 1));
            let pid = |s: &mut Spoil| {
                let [p, i, d] = [3.0, 2.0, 1.0].map(|k| s.matrix::<$t, $m, $m>(&(eye(m) * k)));
                PidGains::<$t, $m>::new(p, i, d)
            };
            let model = |s: &mut Spoil| {
                let (c, q) = (s.matrix(&DMatrix::identity(m, n)), s.matrix(&eye(n)));
                let gain = b.tr_mul(&a) + DMatrix::from_fn(m, n, |i, j| f64::from(j % m == i));
                let (a, b, gain) = (s.matrix(&a), s.matrix(&b), s.matrix(&gain));
                let design = ReferenceModel::<$t, $n, $m>::builder(a, b).baseline_gain(gain);
                design.tracking(c).lyapunov_weight(q).build()
            };
            let estimator = |s: &mut Spoil| {
                Estimator::<$t>::new(s.number(10.0))?
                    .with_leakage(s.number(0.1))?
                    .with_bound(s.number(5.0))
            };
            let motion = &Motion::rest(r.clone());
            match which {
                0 => {
                    let (q, cost) = (s.matrix(&eye(n)), s.matrix(&eye(m)));
                    let law = Lqr::<$t, $n, $m>::new(&s.matrix(&a), &s.matrix(&b), &q, &cost)?;
                    let goal = x.map(|x| x * 0.5).add_scalar(r.sum());
                    exercise(law, (x, &goal, limit), s, $store)
                }
                1 => {
                    let law = IntegralLqr::<$t, $n, $m, $m>::new(
                        &s.matrix(&a),
                        &s.matrix(&b),
                        &s.matrix(&DMatrix::identity(m, n)),
                        &s.matrix(&eye(n)),
                        &s.matrix(&eye(m)),
                        &s.matrix(&eye(m)),
                    )?;
                    exercise(law, (x, r, limit), s, $store)
                }
                2 => {
                    let law = Pid::new(pid(s)?).with_filter_bandwidth(s.number(20.0))?;
                    let outputs = <$m>::from_usize(<$m>::try_to_usize().unwrap_or(x.len()));
                    let y = x.rows_generic(0, outputs).into_owned();
                    exercise(law, (&y, motion, limit), s, $store)
                }
                3 => exercise(JointPid::new(pid(s)?), (x, motion, limit), s, $store),
                4 => {
                    let gains = PidGains::<$t, $m>::for_inertia(&s.matrix(&eye(m)), s.number(2.0))?;
                    let law = ComputedTorque::new(Springs(<$m>::from_usize(m)), gains)?;
                    exercise(law, (x, motion, limit), s, $store)
                }
                5 => {
                    let widths = s.matrix(&DMatrix::repeat(n, 1, 2.0));
                    let basis = RadialBasis::<$t, $n, $n>::new(s.matrix(&some(n, n)), widths)?;
                    exercise(Mrac::new(model(s)?, basis, estimator(s)?)?, (x, r, limit), s, $store)
                }
                6 => {
                    let law = L1::new(model(s)?, LinearFeatures, estimator(s)?, s.number(20.0))?;
                    exercise(law, (x, r, limit), s, $store)
                }
                _ => {
                    let gains = CombinedGains {
                        proportional: s.matrix(&some(m, n)),
                        integral: s.matrix(&some(m, n)),
                        filter_bandwidth: s.number(20.0),
                        observer_bandwidth: s.number(5.0),
                        tracking_rate: s.number(1.0),
                        prediction_rate: s.number(1.0),
                    };
                    let law = Combined::new(model(s)?, LinearFeatures, gains)?;
                    exercise(law, (x, r, limit), s, $store)
                }
            }
        }
    };
}
job!(run_time, f64, Dyn, Dyn, identity);
job!(single, f32, Dyn, Dyn, identity);
#[cfg(not(feature = "serde"))]
job!(fixed, f64, U4, U2, identity);
#[cfg(feature = "serde")]
job!(fixed, f64, U4, U2, |kept| {
    serde_json::from_str(&serde_json::to_string(&kept).unwrap()).unwrap()
});

proptest! {
    #![proptest_config(crate::few())]

    #[test]
    fn sizes_and_precisions_agree_and_checkpoints_resume(phase in 0.0..100.0_f64) {
        (0..LAWS).for_each(|which| assert_agree([fixed, run_time, single], which, phase));
    }
}

proptest! {
    #![proptest_config(sweeps())]

    #[test]
    fn no_number_or_size_gives_a_panic_or_a_silent_nan(seed: u64, phase in 0.0..100.0_f64) {
        for which in 0..LAWS {
            survives(seed, |spoil| run_time(which, phase, spoil));
        }
    }
}
