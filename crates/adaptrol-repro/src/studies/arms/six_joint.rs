//! Study `sampled-six-joint`: arms from URDF files, with wrong masses, friction and a payload.

use std::path::PathBuf;

use adaptrol_core::{Joints, Manipulator, Motion, Phase, Sdc, join_state, split_state};
use adaptrol_hns::{Cost, Migrated, hippocampus::NominalModel, neocortex::FixedGain};
use adaptrol_plants::{Inertia, Perturbation, Robot, SIX_JOINT_URDF, Schedule, Urdf};
use adaptrol_report::{Figure, Panel, Series, significant};
use adaptrol_sim::{Random, ensemble, ndarray::s};
use nalgebra::{OMatrix, U1, U6, U7};

use super::baselines::{self, METHOD};
use super::trial::{self, Outcome, PERIOD, PerJoint, Trial};
use super::{DRAWS, LOOP, REPORTED, TRAINING};
use crate::frame::{Claim, Context, Output, Result, Score};

/// When the payload appears, in seconds.
pub const PAYLOAD_TIME: f64 = 0.5;
/// The fastest pole that the cost may ask of a joint, in rad/s.
const FASTEST_POLE: f64 = 300.0;
/// The weights on each angle and each speed.
const WEIGHTS: [f64; 2] = [0.4, 0.04];

/// An arm's description, and how it is used.
pub struct Description {
    name: &'static str,
    urdf: Urdf,
    tool: &'static str,
    start: &'static [f64],
}

impl Description {
    pub fn own() -> Result<Self> {
        let (urdf, start) = (Urdf::parse(SIX_JOINT_URDF)?, &[0.0, -1.0, 1.2, -0.6, 0.8, 0.0]);
        Ok(Self { name: "six_joint", urdf, tool: "tool", start })
    }

    /// The UR5 and the Panda, if their published files are at hand.
    fn published() -> Result<Option<[Self; 2]>> {
        let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/cases/robots");
        let folder = match std::env::var_os("ADAPTROL_ROBOTS") {
            Some(folder) => PathBuf::from(folder),
            None if PathBuf::from(beside).is_dir() => beside.into(),
            None => return Ok(None),
        };
        let ur5 = Self {
            name: "ur5",
            urdf: Urdf::read(folder.join("ur5.urdf"))?,
            tool: "tool0",
            ..Self::own()?
        };
        let urdf = Urdf::read(folder.join("panda.urdf"))?.lock("panda_finger_joint1", 0.0)?;
        let start = &[0.0, -0.3, 0.0, -1.8, 0.0, 1.6, 0.0];
        Ok(Some([ur5, Self { name: "panda", urdf, tool: "panda_hand_tcp", start }]))
    }

    /// The diagonal of `R`: one over each limit squared, but larger on a joint so light that plain
    /// LQR, the baseline, would otherwise be unstable in this loop.
    fn input_weights<J: Joints>(&self, model: &Robot<f64, J>) -> PerJoint<J> {
        let mobility = model.mass_matrix(&self.start(model)).try_inverse();
        model.effort_limits().map_with_location(|i, _, limit| {
            let pole_per_torque = WEIGHTS[1].sqrt() * mobility.as_ref().map_or(0.0, |w| w[(i, i)]);
            limit.min(FASTEST_POLE / pole_per_torque).powi(-2)
        })
    }

    fn start<J: Joints>(&self, model: &Robot<f64, J>) -> PerJoint<J> {
        PerJoint::<J>::from_column_slice_generic(model.joints(), U1, self.start)
    }

    /// A random real arm and a random move, with `dry` friction as a share of each limit.
    pub fn draw<J: Joints>(
        &self,
        random: &mut Random,
        dry: f64,
    ) -> Result<Trial<J, Robot<f64, J>>> {
        let model = self.urdf.robot()?.sized::<J>()?;
        let (limits, start) = (model.effort_limits(), self.start(&model));
        let real = (model.clone().perturbed(&mut Perturbation::new(0.3, random.seed())?))
            .with_viscous_friction(&limits.map(|limit| limit * random.uniform(0.01, 0.05)))?
            .with_dry_friction(&(&limits * dry))?;
        let payload = self.urdf.payload(self.tool, Inertia::point(2.0, [0.0, 0.0, 0.05]))?;
        let loaded = real.clone().with_payload(&payload)?;
        Ok(Trial {
            machine: Schedule::new(real, vec![(PAYLOAD_TIME, loaded)])?,
            goal: start.map(|q| q + random.uniform(0.5, 0.9).copysign(random.uniform(-1.0, 1.0))),
            duration: 6.0,
            cost: Cost::diagonal(state_weights::<J>(&start), self.input_weights(&model))?,
            model_error: 1.5,
            delay: PERIOD,
            seed: random.seed(),
            model,
            start,
            limits,
        })
    }

    /// The nominal LQR with gravity compensation, measured against `path`, and against its own run
    /// on the model.
    fn migrated<J: Joints>(
        &self,
        trial: &Trial<J, Robot<f64, J>>,
        path: &trial::Path<J>,
    ) -> Result<[Outcome; 2]> {
        let at_goal =
            trial.model.coefficients(&join_state::<f64, J>(&trial.goal, &(&trial.goal * 0.0)));
        let s = OMatrix::<f64, Phase<J>, Phase<J>>::from_diagonal(&state_weights::<J>(&trial.goal));
        let r = OMatrix::<f64, J, J>::from_diagonal(&self.input_weights(&trial.model));
        let gain = adaptrol_riccati::lqr::<f64, Phase<J>, J>(&at_goal.a, &at_goal.b, &s, &r)?.gain;
        let law = Migrated::new(
            NominalModel(trial.model.clone()),
            FixedGain::<f64, Phase<J>, J>::new(gain)?,
        );

        let goal = vec![Motion::rest(trial.goal.clone())];
        let nominal =
            Trial { machine: Schedule::new(trial.model.clone(), vec![])?, ..trial.clone() };
        let own = nominal.run(law.clone(), &goal)?;
        let motion = |x: adaptrol_sim::ndarray::ArrayView1<'_, f64>| {
            let x = at_goal.offset.map_with_location(|i, _, _| x[i]);
            let (position, velocity) = split_state::<f64, J>(trial.model.joints(), &x);
            Motion { velocity, ..Motion::rest(position) }
        };
        let own = own.signal("state")?.rows().into_iter().map(motion).collect();
        let trace = trial.run(law, &goal)?;
        Ok([trial.judge(&trace, path)?, trial.judge(&trace, &own)?])
    }
}

fn state_weights<J: Joints>(like: &PerJoint<J>) -> trial::ArmState<J> {
    join_state::<f64, J>(&like.map(|_| WEIGHTS[0]), &like.map(|_| WEIGHTS[1]))
}

/// The study so far.
struct Findings {
    output: Output,
    panels: Vec<Panel>,
}

impl Findings {
    fn with<J: Joints>(mut self, arm: &Description, draws: usize) -> Result<Self> {
        let tuned = baselines::tune(3, |index| {
            let trial = arm.draw::<J>(&mut Random::new(TRAINING, index as u64), 0.0)?;
            Ok(Trial { duration: 3.0, ..trial })
        })?;
        let draws = ensemble(REPORTED, draws, |mut random| {
            let trial = arm.draw::<J>(&mut random, 0.0)?;
            let (ours, path) = trial.ours()?;
            let [migrated, against_itself] = arm.migrated(&trial, &path)?;
            Ok([
                ours,
                tuned[0].follow(&trial, &path)?,
                tuned[1].follow(&trial, &path)?,
                migrated,
                against_itself,
            ])
        });
        let draws: Vec<[Outcome; 5]> = draws.into_iter().collect::<Result<_>>()?;
        let runs = [0, 1, 2, 3, 4]
            .map(|law| draws.iter().map(|draw| draw[law].clone()).collect::<Vec<_>>());

        let names = [
            "Ours",
            tuned[0].name(),
            tuned[1].name(),
            "Migrated LQR",
            "Migrated LQR, against its own run on the model",
        ];
        let mut table = trial::table();
        for (law, runs) in names.into_iter().zip(&runs) {
            table = table.row(trial::table_row(arm.name, law, runs)?);
        }
        let caption = format!(
            "Medians over the draws, except where marked worst. {} {}",
            tuned[0].tuning(),
            tuned[1].tuning()
        );
        self.panels.extend(panels(arm.name, &names[..4], &draws[0]));

        let rms = |law: usize| trial::over(&runs[law], |run| run.summary.rms_error);
        let miss = trial::over(&runs[0], |run| run.miss)?.at(1.0);
        self.output = self
            .output
            .table(table, caption)
            .score(Score::new(arm.name, "e_rms", rms(0)?.median(), rms(3)?.median()).at_most(0.05))
            .claim(Claim::new(
                format!("{}: final error in every draw", arm.name),
                "≤ 0.001 rad",
                format!("{} rad", significant(miss, 2)),
                miss <= 1e-3,
            ));
        Ok(self)
    }
}

fn panels(arm: &str, names: &[&str], draw: &[Outcome]) -> [Panel; 2] {
    let (time, torque) = (draw[0].time.slice(s![1..;4]), &draw[0].torque);
    let errors = names.iter().zip(draw).enumerate().rev().map(|(colour, (name, run))| {
        Series::line(*name, time, run.error.slice(s![1..;4])).colour(colour)
    });
    let joint =
        |j: usize| Series::line(format!("u_{{{}}}", j + 1), time, torque.slice(s![1..;4, j]));
    [
        Panel::new(format!("{arm}: error"), "Time (s)", "‖x − x_{r}‖ (rad, rad/s)")
            .all_series(errors)
            .log_y(),
        Panel::new(format!("{arm}: our torques"), "Time (s)", "Torque (N·m)")
            .all_series((0..torque.ncols()).map(joint)),
    ]
    .map(|panel| panel.x_guide("Payload", PAYLOAD_TIME))
}

pub fn study(context: &Context) -> Result<Output> {
    let (draws, published) = (context.seeds().min(DRAWS), Description::published()?);
    let others = match published {
        Some(_) => "The UR5 and the Panda come from their published files.",
        None => {
            "To add a UR5 and a Panda, set ADAPTROL_ROBOTS to a folder with ur5.urdf and panda.urdf."
        }
    };
    let output = Output::new()
        .headline("The default controller's error on a robot arm ÷ the migrated LQR's")
        .note(format!(
            "{LOOP} Each joint moves 0.5 to 0.9 rad. Each link's mass and inertia are off by up to \
             30 %, viscous friction is 1 to 5 % of the limit per rad/s, and 2 kg appears at the \
             tool in mid-move. Scores are medians over {draws} draws, against the nominal LQR with \
             gravity compensation. Every error is the distance from our reference model, which \
             starts more gently than LQR does; the last row of each table leaves that difference \
             out. {others}"
        ))
        .note(METHOD);
    let mut findings =
        Findings { output, panels: vec![] }.with::<U6>(&Description::own()?, draws)?;
    if let Some([ur5, panda]) = published {
        findings = findings.with::<U6>(&ur5, draws)?.with::<U7>(&panda, draws)?;
    }
    Ok(findings.output.figure(Figure::new(findings.panels), "The first draw."))
}

#[test]
fn every_arm_has_a_twentieth_of_the_migrated_error_and_arrives() {
    fn check<J: Joints>(arm: &Description, draws: usize) {
        let runs = ensemble(REPORTED, draws, |mut random| {
            let trial = arm.draw::<J>(&mut random, 0.0).unwrap();
            let (ours, path) = trial.ours().unwrap();
            let [migrated, _] = arm.migrated(&trial, &path).unwrap();
            assert!(ours.miss <= 1e-3, "{}: {}", arm.name, ours.miss);
            assert!(migrated.summary.control_noise < 0.1, "the baseline must not chatter");
            (ours, migrated)
        });
        let (ours, migrated): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let rms = |runs| trial::over(runs, |run| run.summary.rms_error).unwrap().median();
        assert!(rms(&ours) <= 0.05 * rms(&migrated), "{}: {}", arm.name, rms(&ours));
    }
    check::<U6>(&Description::own().unwrap(), DRAWS);
    if let Some([ur5, panda]) = Description::published().unwrap() {
        check::<U6>(&ur5, 1);
        check::<U7>(&panda, 1);
    }
}
