//! The controllers of `adaptrol-baselines`.

use adaptrol_baselines::{
    Combined, CombinedGains, ComputedTorque, Estimator, Features, IntegralLqr, JointPid, L1,
    LinearFeatures, Lqr, Mrac, Pid, PidGains, RadialBasis,
};
use adaptrol_core::{Joints, Manipulator, Phase, Size, With};
use adaptrol_sim::Reference;
use nalgebra::{DMatrix, DVector, DimAdd, Dyn, U2};

use super::reference::Baseline;
use super::{Design, Designed, motion};
use crate::erased::{AnyLaw, Wiring, matrix, sized, vector};
use crate::error::Result;
use crate::file::Range::{Finite, NonNegative, Positive};
use crate::model::Arm;

const MOST_CENTRES: usize = 10_000;

type Weights = (DMatrix<f64>, DMatrix<f64>);

pub(super) fn lqr(design: &Design<'_>) -> Result<Designed> {
    fn wire<N: With<M>, M: Size>(design: &Design<'_>, (q, r): &Weights) -> Designed {
        let (a, b) = (matrix::<N, N>(&design.nominal.a), matrix::<N, M>(&design.nominal.b));
        let law = Lqr::<f64, N, M>::new(&a, &b, &matrix::<N, N>(q), &matrix::<M, M>(r))?;
        let (goal, point) = (design.goal::<N>(), vector::<N>(design.nominal.point.as_slice()));
        // A plant that the command enters holds the output by itself, and needs no set-point.
        let share = f64::from(design.nominal.model.command_input.is_none());
        let set_point = move |r: &[f64]| (goal(r).state - &point) * share;
        Ok(AnyLaw::continuous(law, design.relative::<N, _>(set_point))?)
    }
    let weights = design.weights()?;
    Ok(sized!(design.sizes(), [(2, 1), (3, 1), (4, 2)], wire(design, &weights)))
}

pub(super) fn integral_lqr(design: &Design<'_>) -> Result<Designed> {
    fn wire<N, M, P>(design: &Design<'_>, (q, r): &Weights, integral: &DMatrix<f64>) -> Designed
    where
        N: With<M> + With<P> + DimAdd<P, Output: With<M>>,
        M: With<P>,
        P: Size,
    {
        let law = IntegralLqr::<f64, N, M, P>::new(
            &matrix::<N, N>(&design.nominal.a),
            &matrix::<N, M>(&design.nominal.b),
            &matrix::<P, N>(&design.nominal.c),
            &matrix::<N, N>(q),
            &matrix::<P, P>(integral),
            &matrix::<M, M>(r),
        )?;
        Ok(AnyLaw::continuous(law, design.relative::<N, _>(design.set_point::<P>()))?)
    }
    design.check_no_command_input()?;
    let (weights, outputs, (n, m)) = (design.weights()?, &design.nominal.outputs, design.sizes());
    let usual = DMatrix::identity(outputs.len(), outputs.len());
    let integral = design.section.square("integral_weight", outputs, Positive, &usual)?;
    Ok(sized!((n, m, outputs.len()), [(2, 1, 1)], wire(design, &weights, &integral)))
}

/// `Kₚ`, `Kᵢ` and `K_d`, or the bandwidth that gives them for a known inertia.
enum Gains {
    Given([DMatrix<f64>; 3]),
    Bandwidth(DMatrix<f64>, f64),
}

impl Gains {
    fn read(design: &Design<'_>, inertia: Option<DMatrix<f64>>) -> Result<Self> {
        let (section, inputs) = (design.section, &design.nominal.model.inputs);
        match (section.get("proportional"), inertia) {
            (None, Some(inertia)) => {
                let bandwidth = section.number("bandwidth", Positive, 0.05 / design.lag())?;
                Ok(Self::Bandwidth(inertia, bandwidth))
            }
            (None, None) => Err(section.missing("proportional")),
            (Some(_), _) => {
                let zero = DMatrix::zeros(inputs.len(), inputs.len());
                let gain = |key| section.square(key, inputs, Finite, &zero);
                Ok(Self::Given([gain("proportional")?, gain("integral")?, gain("derivative")?]))
            }
        }
    }

    fn sized<M: Size>(&self) -> Result<PidGains<f64, M>, adaptrol_core::Error> {
        match self {
            Self::Given([p, i, d]) => {
                PidGains::new(matrix::<M, M>(p), matrix::<M, M>(i), matrix::<M, M>(d))
            }
            Self::Bandwidth(inertia, bandwidth) => {
                PidGains::for_inertia(&matrix::<M, M>(inertia), *bandwidth)
            }
        }
    }
}

/// The harmonic mean of the model's mass matrix along the command. It leans towards the light
/// poses, in which too high a gain would ring.
fn mean_inertia(design: &Design<'_>, arm: &Arm) -> DMatrix<f64> {
    const POSES: u32 = 20;
    let (experiment, joints) = (design.experiment, design.sizes().1);
    let inertia = |k: u32| {
        let r = (&*experiment.command)
            .at(experiment.duration * (f64::from(k) + 0.5) / f64::from(POSES));
        match arm {
            Arm::TwoLink(arm) => {
                DMatrix::from_column_slice(2, 2, arm.mass_matrix(&vector::<U2>(&r[..2])).as_slice())
            }
            Arm::Robot(robot) => robot.mass_matrix(&vector::<Dyn>(&r[..joints])),
        }
    };
    // A singular matrix stays as it is, for `PidGains` to refuse.
    let inverse =
        |matrix: DMatrix<f64>| matrix.clone().cholesky().map_or(matrix, |it| it.inverse());
    let mobility: DMatrix<f64> = (0..POSES).map(inertia).map(inverse).sum();
    inverse(mobility / f64::from(POSES)).symmetric_part()
}

pub(super) fn pid(design: &Design<'_>) -> Result<Designed> {
    fn on_joints<J: Joints>(design: &Design<'_>, gains: &Gains) -> Designed {
        let law = JointPid::new(gains.sized::<J>()?);
        Ok(AnyLaw::continuous(law, design.absolute::<Phase<J>, _>(motion::<J>))?)
    }

    fn on_outputs<N: With<M>, M: Size>(
        design: &Design<'_>,
        gains: &Gains,
        filter: Option<f64>,
    ) -> Designed {
        let mut law = Pid::new(gains.sized::<M>()?);
        if let Some(bandwidth) = filter {
            law = law.with_filter_bandwidth(bandwidth)?;
        }
        let c = matrix::<M, N>(&design.nominal.c);
        let Wiring { refer, trim, first, .. } = design.relative::<N, _>(motion::<M>);
        let measure = move |x: &[f64]| &c * vector::<N>(x);
        Ok(AnyLaw::continuous(law, Wiring { measure, refer, trim, first })?)
    }

    design.check_square()?;
    let joints = design.sizes().1;
    let inertia = design.nominal.model.arm.as_ref().map(|arm| mean_inertia(design, arm));
    let gains = Gains::read(design, inertia)?;
    if design.nominal.model.arm.is_some() {
        return Ok(if joints == 2 {
            on_joints::<U2>(design, &gains)
        } else {
            on_joints::<Dyn>(design, &gains)
        });
    }
    let filter = design.section.optional("filter_bandwidth", Positive)?;
    Ok(sized!(design.sizes(), [(2, 1), (3, 1)], on_outputs(design, &gains, filter)))
}

pub(super) fn computed_torque(design: &Design<'_>) -> Result<Designed> {
    fn wire<J: Joints>(
        design: &Design<'_>,
        arm: impl Manipulator<f64, J> + 'static,
        gains: &Gains,
    ) -> Designed {
        let law = ComputedTorque::new(arm, gains.sized::<J>()?)?;
        Ok(AnyLaw::continuous(law, design.absolute::<Phase<J>, _>(motion::<J>))?)
    }
    let (arm, joints) = (design.arm()?, design.sizes().1);
    let gains = Gains::read(design, Some(DMatrix::identity(joints, joints)))?;
    Ok(match arm.clone() {
        Arm::TwoLink(arm) => wire::<U2>(design, arm, &gains),
        Arm::Robot(robot) => wire::<Dyn>(design, robot, &gains),
    })
}

/// The settings of a law that restores a reference model.
struct Adaptive {
    baseline: Baseline,
    /// The centres and widths of radial-basis features.
    basis: Option<(DMatrix<f64>, DVector<f64>)>,
    rule: Rule,
}

enum Rule {
    /// Classical MRAC or, with a filter, L1.
    Gradient {
        estimator: Estimator<f64>,
        filter: Option<f64>,
    },
    Combined(CombinedGains<f64, Dyn, Dyn>),
}

pub(super) fn mrac(design: &Design<'_>) -> Result<Designed> {
    Ok(Adaptive::read(design, gradient(design, 10.0, None)?)?.design(design))
}

pub(super) fn l1(design: &Design<'_>) -> Result<Designed> {
    let filter = design.section.number("filter_bandwidth", Positive, 0.1 / design.lag())?;
    Ok(Adaptive::read(design, gradient(design, 1e4, Some(filter))?)?.design(design))
}

fn gradient(design: &Design<'_>, usual_gain: f64, filter: Option<f64>) -> Result<Rule> {
    let section = design.section;
    let rate = section.number("adaptation_gain", NonNegative, usual_gain)?;
    let leakage = section.number("leakage", NonNegative, 0.0)?;
    let mut estimator =
        section.accept(Estimator::new(rate).and_then(|law| law.with_leakage(leakage)))?;
    if let Some(bound) = section.optional("weight_limit", Positive)? {
        estimator = section.accept(estimator.with_bound(bound))?;
    }
    Ok(Rule::Gradient { estimator, filter })
}

pub(super) fn combined(design: &Design<'_>) -> Result<Designed> {
    let (section, (n, m)) = (design.section, design.sizes());
    let gain = |key| section.or(key, vec![vec![0.0; n]; m]).matrix(Some(m), Some(n));
    let gains = CombinedGains {
        proportional: gain("proportional")?,
        integral: gain("integral")?,
        filter_bandwidth: section.number("filter_bandwidth", Positive, 1.0 / design.lag())?,
        observer_bandwidth: section.number(
            "observer_bandwidth",
            NonNegative,
            0.1 / design.lag(),
        )?,
        tracking_rate: section.number("tracking_rate", NonNegative, 0.0)?,
        prediction_rate: section.number("prediction_rate", NonNegative, 0.0)?,
    };
    Ok(Adaptive::read(design, Rule::Combined(gains))?.design(design))
}

/// A grid of centres over the range of the states, and its spacing as the widths.
fn grid(design: &Design<'_>) -> Result<(DMatrix<f64>, DVector<f64>)> {
    let range = design.state_range(Positive)?;
    let setting = design.section.or("centres_per_state", 3);
    let each = setting.count(2..=MOST_CENTRES)?;
    let count = each.checked_pow(range.len() as u32).filter(|&count| count <= MOST_CENTRES);
    let count =
        count.ok_or_else(|| setting.error(format!("gives more than {MOST_CENTRES} centres")))?;
    let spacing = &range * (2.0 / (each - 1) as f64);
    let centre =
        |i: usize, j: usize| (j / each.pow(i as u32) % each) as f64 * spacing[i] - range[i];
    Ok((DMatrix::from_fn(range.len(), count, centre), spacing))
}

impl Adaptive {
    fn read(design: &Design<'_>, rule: Rule) -> Result<Self> {
        let weighted = matches!(rule, Rule::Gradient { .. });
        let baseline = Baseline::read(
            design,
            weighted.then(|| Baseline::lyapunov_weight(design)).transpose()?,
        )?;
        let kinds = [("linear", false), ("radial-basis", true)];
        let radial = design.section.or("features", "linear").choice("kind of features", &kinds)?;
        let basis = radial.then(|| grid(design)).transpose()?;
        Ok(Self { baseline, basis, rule })
    }

    fn design(&self, design: &Design<'_>) -> Designed {
        fn linear<N: With<M>, M: Size>(adaptive: &Adaptive, design: &Design<'_>) -> Designed {
            adaptive.wire::<N, M, N>(design, LinearFeatures)
        }
        match self.basis.clone() {
            Some((centres, widths)) => {
                self.wire::<Dyn, Dyn, Dyn>(design, RadialBasis::new(centres, widths)?)
            }
            None => sized!(design.sizes(), [(2, 1), (3, 1)], linear(self, design)),
        }
    }

    fn wire<N: With<M>, M: Size, F: With<M>>(
        &self,
        design: &Design<'_>,
        features: impl Features<f64, N, F> + 'static,
    ) -> Designed {
        let model = self.baseline.model::<N, M>(design)?;
        let wiring = design.relative::<N, _>(design.set_point::<M>());
        Ok(match &self.rule {
            Rule::Gradient { estimator, filter } => match *filter {
                Some(filter) => {
                    AnyLaw::continuous(L1::new(model, features, *estimator, filter)?, wiring)?
                }
                None => AnyLaw::continuous(Mrac::new(model, features, *estimator)?, wiring)?,
            },
            Rule::Combined(gains) => {
                let gains = CombinedGains::<f64, N, M> {
                    proportional: matrix::<M, N>(&gains.proportional),
                    integral: matrix::<M, N>(&gains.integral),
                    filter_bandwidth: gains.filter_bandwidth,
                    observer_bandwidth: gains.observer_bandwidth,
                    tracking_rate: gains.tracking_rate,
                    prediction_rate: gains.prediction_rate,
                };
                AnyLaw::discrete(Combined::new(model, features, gains)?, wiring)?
            }
        })
    }
}
