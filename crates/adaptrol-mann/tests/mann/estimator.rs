//! Episodic control beside a plain version of itself: textbook Kalman filters in full matrices, and
//! a list for the order in which slots were used.

use crate::laws::*;
use crate::support::{Draw, PERIOD, few, layout, positioning};
use adaptrol_core::{Bounds, Law, Sampled};
use adaptrol_mann::{Envelope, Episodic};
use nalgebra::{DMatrix, DVector, dvector};
use proptest::prelude::*;

type Vector = DVector<f64>;

const NEURONS: usize = 5;
const SLOTS: usize = 3;
const PRIOR: [f64; NEURONS] = [0.25, 1.0, 0.098, 0.098, 0.098];

/// `θ`, the error `z − ẑ` of its prediction, and its negative log-likelihood.
#[derive(Clone)]
struct Hypothesis {
    theta: Vector,
    miss: f64,
    score: f64,
}

impl Hypothesis {
    fn new(theta: Vector) -> Self {
        Self { theta, miss: 0.0, score: 0.0 }
    }

    /// Takes in what `θ` left unexplained, and returns the innovation.
    fn observe(&mut self, unexplained: f64, variance: f64, noise: f64) -> f64 {
        let innovation = self.miss + unexplained;
        self.miss = innovation * noise / variance;
        self.score += (innovation * innovation / variance + variance.ln()) / 2.0;
        innovation
    }
}

/// One period, in units of the uncertainty and of the model's time constant.
struct Evidence {
    h: f64,
    change: f64,
    features: Vector,
    lag: f64,
}

struct Plain {
    learner: Hypothesis,
    /// Of `(z, θ)`.
    covariance: DMatrix<f64>,
    slots: Vec<Hypothesis>,
    slot_variance: f64,
    /// The least recently used comes first.
    used: Vec<usize>,
    recalled: Vector,
    /// The learner's `θ`, and the slot that led.
    snapshots: Vec<(Vector, Option<usize>)>,
    since_snapshot: f64,
    surprise: f64,
    noise: f64,
    samples: f64,
    last_change: f64,
}

impl Plain {
    fn new() -> Self {
        let mut blank = Self {
            learner: Hypothesis::new(Vector::zeros(NEURONS)),
            covariance: DMatrix::identity(NEURONS + 1, NEURONS + 1),
            slots: Vec::new(),
            slot_variance: 0.0,
            used: Vec::new(),
            recalled: Vector::zeros(NEURONS),
            snapshots: Vec::new(),
            since_snapshot: 0.0,
            surprise: 0.0,
            noise: 1.0,
            samples: 0.0,
            last_change: 0.0,
        };
        blank.next_episode();
        blank
    }

    fn leader(&self) -> Option<usize> {
        self.slots.iter().position(|slot| slot.score == 0.0 && self.learner.score > 0.0)
    }

    fn observe(&mut self, evidence: &Evidence, floor: f64) {
        let (h, jerk) = (evidence.h, evidence.change - self.last_change);
        let wild = jerk.abs() > 8.0 * h + 12.0 * self.noise.sqrt();
        let most = if self.samples > 10.0 { 9.0 * self.noise } else { f64::INFINITY };
        (self.samples, self.last_change) = (f64::min(self.samples + 1.0, 200.0), evidence.change);
        self.noise =
            floor.max(self.noise + (most.min(jerk * jerk / 6.0) - self.noise) / self.samples);
        if wild {
            return;
        }
        let share = h / (h + 0.1);
        self.surprise = (1.0 - share) * self.surprise + share * self.weigh(evidence);
        if self.surprise.powi(2) > 4.2 * 4.2 * share / (2.0 - share) {
            self.next_episode();
            self.weigh(evidence);
        }
        self.since_snapshot += h;
        if self.since_snapshot >= 0.6 {
            self.snapshots.push((self.learner.theta.clone(), self.leader()));
            self.since_snapshot = 0.0;
        }
    }

    /// Returns the leader's innovation in standard deviations.
    fn weigh(&mut self, &Evidence { h, change, ref features, lag }: &Evidence) -> f64 {
        let delay = self.learner.theta[1];
        let unsure = (0.01 + 2.25 * (delay * delay + self.covariance[(2, 2)])) * (h * lag).powi(2);
        let mut regressor = features * h;
        regressor[1] = h * lag;
        let mut transition = DMatrix::identity(NEURONS + 1, NEURONS + 1);
        transition.view_mut((0, 1), (1, NEURONS)).tr_copy_from(&regressor);
        let mut p = &transition * &self.covariance * transition.transpose();
        p[(0, 0)] += unsure + h * 25e-8;
        let variance = p[(0, 0)] + self.noise;
        let gain = p.column(0) / variance;
        let innovation =
            self.learner.observe(change - self.learner.theta.dot(&regressor), variance, self.noise);
        let mut theta =
            (&self.learner.theta + gain.rows(1, NEURONS) * innovation).map(|x| x.clamp(-4.0, 4.0));
        theta[1] = theta[1].max(0.0);
        p -= &gain * gain.transpose() * variance;
        for j in (0..NEURONS).filter(|&j| p[(j + 1, j + 1)] < PRIOR[j]).collect::<Vec<_>>() {
            p[(j + 1, j + 1)] += h * if j == 1 { 4e-6 } else { 9e-8 };
        }
        (self.learner.theta, self.covariance) = (theta, p);
        let mut best = (self.learner.score, innovation / variance.sqrt());

        let predicted = self.slot_variance + unsure + h * 1e-6;
        let variance = predicted + self.noise;
        self.slot_variance = predicted - predicted * predicted / variance;
        for slot in &mut self.slots {
            let unexplained = change - h * (slot.theta.dot(features) + delay * lag);
            let innovation = slot.observe(unexplained, variance, self.noise);
            if slot.score < best.0 {
                best = (slot.score, innovation / variance.sqrt());
            }
        }
        self.learner.score = f64::min(self.learner.score - best.0, 10.0);
        self.slots.iter_mut().for_each(|slot| slot.score = f64::min(slot.score - best.0, 1000.0));
        let all = || self.slots.iter().chain([&self.learner]);
        let total: f64 = all().map(|each| (-each.score).exp()).sum();
        self.recalled = all().map(|each| &each.theta * ((-each.score).exp() / total)).sum();
        best.1
    }

    fn next_episode(&mut self) {
        if let [.., (theta, leader), _] = &self.snapshots[..] {
            let slot = leader.unwrap_or(if self.slots.len() < SLOTS {
                self.slots.len()
            } else {
                self.used[0]
            });
            if leader.is_none() {
                self.slots.resize(self.slots.len().max(slot + 1), self.learner.clone());
                self.slots[slot].theta = theta.clone();
            }
            self.used.retain(|&other| other != slot);
            self.used.push(slot);
        }
        let mut variances = Vector::from_row_slice(&PRIOR).insert_row(0, self.noise);
        let delay = self.learner.theta[1];
        variances[2] = self.covariance[(2, 2)].max((0.15 * delay).powi(2));
        (self.covariance, self.learner) =
            (DMatrix::from_diagonal(&variances), Hypothesis::new(self.recalled.clone()));
        self.learner.theta[1] = delay;
        self.slots.iter_mut().for_each(|slot| (slot.miss, slot.score) = (0.0, 0.0));
        (self.slot_variance, self.surprise, self.since_snapshot) = (self.noise, 0.0, 0.0);
        self.snapshots.clear();
    }
}

proptest! {
    #![proptest_config(few())]

    /// The run has noise, jitter, delay, limits, glitches of every size, and more regimes than
    /// slots.
    #[test]
    fn episodic_control_agrees_with_its_plain_version(
        seed: u64, size in 1.5..3.0_f64, delay in 0.03..0.18_f64, digits in 2.5..5.0_f64,
        tolerance in 1e-4..1e-3_f64,
    ) {
        let mut draw = Draw::new(seed);
        let (a, b) = draw.mechanism(1);
        let model = positioning(&a, &b);
        let envelope = Envelope {
            period: PERIOD,
            delay,
            state_range: dvector![2.0, 3.0],
            uncertainty: dvector![size],
        };
        let law = Episodic::new(model.clone(), &envelope, layout(NEURONS, SLOTS))
            .unwrap()
            .with_tolerance(tolerance)
            .unwrap();
        let mut runner = Sampled::new(law.clone(), PERIOD)
            .unwrap()
            .with_bounds(Bounds::symmetric(dvector![5.0]).unwrap())
            .unwrap();
        let (closed, pb) = (model.closed_loop(), model.lyapunov_matrix() * &b);
        let unit = closed.determinant().powf(-0.5);
        let lag = f64::max(delay + PERIOD / 2.0, 0.15 * unit);
        let error_feedback = &pb / pb.dot(&b) * f64::max(0.7 / lag - (model.gain() * &b)[0], 0.0);

        let (mut x, r, free) = (draw.vector(2), &dvector![0.5], &Bounds::none());
        let (mut y, mut plain, mut lagged, mut feedback) = (x.clone(), Plain::new(), 0.0, 0.0);
        let (mut sent, mut wanted) = (vec![runner.step(&y, r).unwrap()[0]; 3], None);
        for k in 1..2000 {
            let (h, u) = (PERIOD * (1.0 + 0.2 * draw.number()), sent[k + 1]);
            let load =
                size * [0.3, -0.3, 0.3, 0.8, -0.8, 0.3, 0.0, -0.3][k / 250] + 0.1 * x[0].sin();
            x += (&a * &x + &b * dvector![sent[k - 1] + load]) * h;
            let glitch = if k % 500 == 450 { 0.4 * size * draw.number() } else { 0.0 };
            let next = (&x + draw.vector(2) * 10f64.powf(-digits)).add_scalar(glitch);
            let x_r = runner.state().unwrap().model_state.clone();
            sent.push(runner.step_after(h, &next, r).unwrap()[0]);
            let (state, now) = (runner.state().unwrap(), at(&next, r, free));

            let slope = model.rate(&x_r, r) + &b * dvector![u - wanted.unwrap_or(u)];
            let moved = &x_r + &slope * h + closed * slope * (h * h / 2.0);
            prop_assert!(
                k == 1
                    || distance(&state.model_state, &moved) < 1e-3 * (1.0 + distance(&x_r, &moved))
            );
            feedback += (error_feedback.dot(&(&next - &state.model_state)) - feedback) * h
                / (h + 0.15 * lag);
            lagged += (u - lagged) * h / (h + 0.5 * lag);
            let middle = (&y + &next) / 2.0;
            let change = b.dot(&(&next - &y - &a * &middle * h)) / b.dot(&b) - u * h;
            let evidence = Evidence {
                h: h / unit,
                change: change / (size * unit),
                features: law.features(&middle),
                lag: (lagged - u) / size,
            };
            plain.observe(&evidence, tolerance * tolerance * unit / PERIOD);

            let estimate = |x: &Vector| size * plain.recalled.dot(&law.features(x));
            let ahead = &next + model.rate(&next, r) * (PERIOD / 2.0);
            let command = *wanted.insert(model.command(&ahead, r)[0] - estimate(&ahead) - feedback);
            let found = ["estimate", "noise_level", "slot", "error"]
                .map(|name| signal(&law, state, now, name)[0]);
            let slot = plain.leader().map_or(-1.0, |slot| slot as f64);
            let expected = [
                estimate(&next),
                plain.noise.sqrt() * size * unit,
                slot,
                next[0] - state.model_state[0],
            ];
            assert_near(&found, &expected, 1e-5);
            assert_near(
                &[sent[k + 2], state.episodes.0[0].stored() as f64],
                &[command.clamp(-5.0, 5.0), plain.slots.len() as f64],
                1e-5,
            );
            y = next;
        }
    }
}

proptest! {
    /// Many of the model's time constants may pass in one period, if the baseline leaves them
    /// alone.
    #[test]
    fn the_model_of_episodic_control_is_stepped_stably(
        pole in 1.0..2000.0_f64, x in -1.0..1.0_f64,
    ) {
        let model = adaptrol_mann::ReferenceModel::builder(
            DMatrix::repeat(1, 1, -pole),
            DMatrix::repeat(1, 1, 1.0),
        );
        let law =
            Episodic::new(model.build().unwrap(), &crate::support::envelope(1, 1, 0), layout(3, 0))
                .unwrap();
        let (x, r, mut runner) = (dvector![x], dvector![0.0], Sampled::new(law, PERIOD).unwrap());
        runner.step(&x, &r).unwrap();
        runner.step(&x, &r).unwrap();
        let exact = x[0] * (runner.law().model().closed_loop()[0] * PERIOD).exp();
        assert_near(runner.state().unwrap().model_state.as_slice(), &[exact], 0.01);
    }
}

proptest! {
    #[test]
    fn taking_over_presets_each_estimate_to_within_four_times_its_stated_size(seed: u64) {
        let mut draw = Draw::new(seed);
        let ((a, b), uncertainty) = (draw.mechanism(2), draw.vector(2).add_scalar(1.1));
        let envelope =
            Envelope { uncertainty: uncertainty.clone(), ..crate::support::envelope(4, 2, 1) };
        let law = Episodic::new(positioning(&a, &b), &envelope, layout(NEURONS, SLOTS)).unwrap();
        let (x, r, u) = (draw.vector(4), draw.vector(2), draw.vector(2) * 4.0);
        let mut state = law.start(&x, &r).unwrap();
        law.take_over(&mut state, at(&x, &r, &Bounds::none()), &u);
        let f = -b.tr_mul(&b).try_inverse().unwrap() * b.tr_mul(&(a * &x)) - &u;
        let expected = f.zip_map(&uncertainty, |f, size| f.clamp(-4.0 * size, 4.0 * size));
        assert_near(law.estimate(&state, &x).as_slice(), expected.as_slice(), 1e-10);
        prop_assert_eq!(state.lagged_command, u);
    }
}
