use super::{Robot, factors::Factors};
use adaptrol_core::{
    Coefficients, Error, Float, Joints, Manipulator, Phase, Plant, Sdc, check,
    manipulator_coefficients, split_state,
};
use nalgebra::{OMatrix, OVector};

impl<T: Float, J: Joints> Manipulator<T, J> for Robot<T, J> {
    #[inline]
    fn joints(&self) -> J {
        self.segments.shape_generic().0
    }

    fn mass_matrix(&self, q: &OVector<T, J>) -> OMatrix<T, J, J> {
        let pose = self.pose(q);
        pose.mass_matrix(&pose.composites())
    }

    fn coriolis_matrix(&self, q: &OVector<T, J>, v: &OVector<T, J>) -> OMatrix<T, J, J> {
        let pose = self.pose(q);
        pose.coriolis_matrix(&pose.composites(), v)
    }

    fn gravity_torque(&self, q: &OVector<T, J>) -> OVector<T, J> {
        let pose = self.pose(q);
        pose.gravity_torque(&pose.composites())
    }

    #[inline]
    fn damping(&self, v: &OVector<T, J>) -> OVector<T, J> {
        v.map_with_location(|i, _, v| self.segments[i].viscous + self.segments[i].dry_damping(v))
    }

    fn inverse_dynamics(
        &self,
        q: &OVector<T, J>,
        v: &OVector<T, J>,
        a: &OVector<T, J>,
    ) -> OVector<T, J> {
        self.pose(q).torque(v, Some(a)) + self.damping(v).component_mul(v)
    }

    fn forward_dynamics(
        &self,
        q: &OVector<T, J>,
        v: &OVector<T, J>,
        torque: &OVector<T, J>,
    ) -> OVector<T, J> {
        let pose = self.pose(q);
        let net = torque - pose.torque(v, None) - self.damping(v).component_mul(v);
        Factors::new(pose.mass_matrix(&pose.composites())).solve(net)
    }

    fn state_coefficients(&self, x: &OVector<T, Phase<J>>) -> Coefficients<T, Phase<J>, J> {
        let (q, v) = split_state(self.joints(), x);
        let pose = self.pose(&q);
        let composites = pose.composites();
        let inverse = Factors::new(pose.mass_matrix(&composites)).inverse();
        let mut drag = pose.coriolis_matrix(&composites, &v);
        self.damping(&v).iter().enumerate().for_each(|(i, &damping)| drag[(i, i)] += damping);
        manipulator_coefficients::<T, J>(&inverse, &drag, &pose.gravity_torque(&composites))
    }
}

impl<T: Float, J: Joints> Plant for Robot<T, J> {
    type State = OVector<T, Phase<J>>;
    type Input = OVector<T, J>;
    type Output = Self::State;

    #[inline]
    fn rate(&self, _: f64, x: &Self::State, torque: &Self::Input) -> Self::State {
        self.state_rate(x, torque)
    }

    #[inline]
    fn output(&self, x: &Self::State) -> Self::State {
        x.clone()
    }

    fn check(&self, x: &Self::State, torque: &Self::Input) -> Result<(), Error> {
        check::shape("state", x, (2 * self.segments.len(), 1))?;
        check::shape("torque", torque, self.segments.shape())
    }
}

impl<T: Float, J: Joints> Sdc<T, Phase<J>, J> for Robot<T, J> {
    #[inline]
    fn sizes(&self) -> (Phase<J>, J) {
        (self.joints().add(self.joints()), self.joints())
    }

    #[inline]
    fn coefficients(&self, x: &OVector<T, Phase<J>>) -> Coefficients<T, Phase<J>, J> {
        self.state_coefficients(x)
    }
}
