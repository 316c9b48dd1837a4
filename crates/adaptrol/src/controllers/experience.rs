//! The controllers of `adaptrol-hns`.

mod policy;

use adaptrol_core::{Bounds, Regressor, Sdc, Size, With};
use adaptrol_hns::hippocampus::{AugmentedModel, Hippocampus, LearningModel, NominalModel};
use adaptrol_hns::striatum::LyapunovStriatum;
use adaptrol_hns::{Controller, Cost, Goal, Migrated, Published, Setup};
use nalgebra::{DMatrix, DVector, DimAdd, DimSum, Dyn, OVector, U1, U2, U4, U7};

use self::policy::Policy;
use super::{Design, Designed};
use crate::erased::{AnyForm, AnyLaw, matrix, sized, vector};
use crate::error::Result;
use crate::file::Names;
use crate::file::Range::{Limit, NonNegative, Positive};
use crate::model::Arm;

/// The limit of an input that has none, for a law that needs one.
const NO_LIMIT: f64 = 1e12;

type Weights = (DMatrix<f64>, DMatrix<f64>);

fn cost<N: With<M>, M: Size>((s, r): &Weights) -> Result<Cost<f64, N, M>, adaptrol_core::Error> {
    Cost::new(matrix::<N, N>(s), matrix::<M, M>(r))
}

fn form(design: &Design<'_>) -> Result<AnyForm> {
    design.check_no_command_input()?;
    let form = design.nominal.form(&design.experiment.start);
    form.map_or_else(|| design.refuse("a model that is linear in its inputs"), Ok)
}

/// The settings of the deployable controller.
struct Deployable {
    weights: Weights,
    setup: Setup,
    bias_limit: DVector<f64>,
}

impl Deployable {
    fn read(design: &Design<'_>) -> Result<Self> {
        let (section, usual) = (design.section, Setup::new(design.flaws.period));
        let setup = Setup {
            delay: design.delay()?,
            model_error: section.number("model_error", Positive, usual.model_error)?,
            bandwidth: section.optional("bandwidth", Positive)?,
            ..usual
        };
        let bias_limit =
            section.vector("bias_limit", &design.nominal.model.inputs, Limit, &[f64::INFINITY])?;
        Ok(Self { weights: design.weights()?, setup, bias_limit })
    }
}

fn limits<M: Size>(design: &Design<'_>) -> Result<Bounds<OVector<f64, M>>, adaptrol_core::Error> {
    let finite = |limits: &DVector<f64>| {
        vector::<M>(limits.as_slice()).map(|limit| limit.clamp(-NO_LIMIT, NO_LIMIT))
    };
    Bounds::new(finite(&design.flaws.lower), finite(&design.flaws.upper))
}

pub(super) fn deployable(design: &Design<'_>) -> Result<Designed> {
    fn wire<N: With<M>, M: Size>(
        design: &Design<'_>,
        form: AnyForm,
        settings: &Deployable,
    ) -> Designed {
        let (model, cost) = (form.sized::<N, M>(design.sizes()), cost::<N, M>(&settings.weights)?);
        let law = Controller::<f64, N, M, _, Goal<f64, N>>::new(
            model,
            cost,
            &limits::<M>(design)?,
            settings.setup,
        )?
        .with_bias_limit(vector::<M>(settings.bias_limit.as_slice()))?;
        Ok(AnyLaw::discrete(law, design.absolute::<N, _>(design.goal::<N>()))?)
    }
    let (form, settings) = (form(design)?, Deployable::read(design)?);
    Ok(sized!(design.sizes(), [(2, 1), (4, 2)], wire(design, form, &settings)))
}

pub(super) fn learning(design: &Design<'_>) -> Result<Designed> {
    fn wire<N: With<M>, M: Size, P: With<M>>(
        design: &Design<'_>,
        arm: impl Sdc<f64, N, M> + Regressor<f64, N, M, P> + Clone + 'static,
        settings: &Deployable,
    ) -> Designed {
        let (cost, limits) = (cost::<N, M>(&settings.weights)?, limits::<M>(design)?);
        let law = Controller::<f64, N, M, LearningModel<f64, M, P, _>, Goal<f64, N>>::learning(
            arm,
            cost,
            &limits,
            settings.setup,
        )?
        .with_bias_limit(vector::<M>(settings.bias_limit.as_slice()))?;
        Ok(AnyLaw::discrete(law, design.absolute::<N, _>(design.goal::<N>()))?)
    }
    let (arm, settings) = (design.arm()?, Deployable::read(design)?);
    if (&design.flaws.upper - &design.flaws.lower).max().is_infinite() {
        return design.refuse("`loop.limits`, which tell it how large an error matters");
    }
    Ok(match arm.clone() {
        Arm::TwoLink(arm) => wire::<U4, U2, U7>(design, arm, &settings),
        Arm::Robot(robot) => wire::<Dyn, Dyn, Dyn>(design, robot, &settings),
    })
}

/// The settings of the published law, over the coordinates `z`.
struct Paper {
    weights: Weights,
    policy: Policy,
    error_weight: DMatrix<f64>,
    adaptation_gain: DMatrix<f64>,
    initial_gain: Option<DMatrix<f64>>,
    gain_limit: Option<f64>,
}

impl Paper {
    fn wire<N: Size, Z: With<M>, M: Size>(
        &self,
        design: &Design<'_>,
        hippocampus: impl Hippocampus<f64, N, Z, M> + 'static,
    ) -> Designed {
        let (q, gamma) =
            (matrix::<Z, Z>(&self.error_weight), matrix::<M, M>(&self.adaptation_gain));
        let mut striatum = LyapunovStriatum::<f64, Z, M>::new(q, gamma)?;
        if let Some(gain) = &self.initial_gain {
            striatum = striatum.with_initial_gain(matrix::<M, Z>(gain))?;
        }
        if let Some(limit) = self.gain_limit {
            striatum = striatum.with_gain_limit(limit)?;
        }
        let neocortex = self.policy.sized::<Z, M>(design, &self.weights)?;
        let law =
            Published::<f64, N, Z, M, _, _, Goal<f64, N>>::new(hippocampus, neocortex, striatum);
        Ok(AnyLaw::continuous(law, design.absolute::<N, _>(design.goal::<N>()))?)
    }
}

pub(super) fn published(design: &Design<'_>) -> Result<Designed> {
    fn plain<N: With<M>, M: Size>(design: &Design<'_>, form: AnyForm, paper: &Paper) -> Designed {
        paper.wire::<N, N, M>(design, NominalModel(form.sized::<N, M>(design.sizes())))
    }

    fn augmented<N, M: Size>(design: &Design<'_>, form: AnyForm, paper: &Paper) -> Designed
    where
        N: With<M> + DimAdd<U1, Output: With<M>>,
    {
        paper.wire::<N, DimSum<N, U1>, M>(
            design,
            AugmentedModel::new(form.sized::<N, M>(design.sizes())),
        )
    }

    let (section, form, model) = (design.section, form(design)?, &design.nominal.model);
    let (mut s, r) = design.weights()?;
    let (mut coordinates, (n, m)): (Names, _) = (model.states.clone(), design.sizes());
    let extra = section.flag("augmented", false)?;
    if extra {
        s = s.resize(n + 1, n + 1, 0.0);
        s[(n, n)] = 1.0;
        coordinates =
            Names::new("coordinate", model.states.names.iter().map(String::as_str).chain(["y"]));
    }
    let initial_gain =
        section.get("initial_gain").map(|gain| gain.matrix(Some(m), Some(s.nrows())));
    let paper = Paper {
        policy: Policy::read(design, extra)?,
        error_weight: section.square("error_weight", &coordinates, Positive, &s)?,
        adaptation_gain: section.square(
            "adaptation_gain",
            &model.inputs,
            Positive,
            &(DMatrix::identity(m, m) * 4000.0),
        )?,
        initial_gain: initial_gain.transpose()?,
        gain_limit: section.optional("gain_limit", Positive)?,
        weights: (s, r),
    };
    Ok(match extra {
        true => sized!((n, m), [(4, 2)], augmented(design, form, &paper)),
        false => sized!((n, m), [(4, 2)], plain(design, form, &paper)),
    })
}

pub(super) fn migrated(design: &Design<'_>) -> Result<Designed> {
    fn wire<N: With<M>, M: Size>(
        design: &Design<'_>,
        (form, policy, weights): (AnyForm, &Policy, &Weights),
        [disturbance, layer]: [f64; 2],
    ) -> Designed {
        let hippocampus = NominalModel(form.sized::<N, M>(design.sizes()));
        let law = Migrated::<f64, N, N, M, _, _, Goal<f64, N>>::new(
            hippocampus,
            policy.sized::<N, M>(design, weights)?,
        )
        .with_worst_case(disturbance, layer)?;
        Ok(AnyLaw::continuous(law, design.absolute::<N, _>(design.goal::<N>()))?)
    }
    let parts = (form(design)?, &Policy::read(design, false)?, &design.weights()?);
    let disturbance = design.section.number("worst_case", NonNegative, 0.0)?;
    let layer = design.section.number("boundary_layer", Positive, 1.0)?;
    Ok(sized!(design.sizes(), [(4, 2)], wire(design, parts, [disturbance, layer])))
}
