//! The recursions over a tree at one position.
//!
//! Every quantity is expressed along the base's axes, about its own body's origin. Passing one
//! between bodies then needs no rotation, and a light wrist far from the base loses no digits.

use super::body::Segment;
use super::spatial::{Axes, Spatial, SpatialInertia};
use adaptrol_core::{Float, Size};
use core::iter::successors;
use nalgebra::{OMatrix, OVector, Scalar, U1, Vector3};

/// A body where the joint positions put it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed<T> {
    pub parent: Option<usize>,
    prismatic: bool,
    pub axes: Axes<T>,
    /// From the parent's origin to this body's.
    pub offset: Vector3<T>,
    pub inertia: SpatialInertia<T>,
}

impl<T: Float> Placed<T> {
    /// `S`, the body's motion per unit of joint speed.
    #[inline(always)]
    pub fn freedom(&self) -> Spatial<T> {
        let (axis, zero) = (self.axes.0[2], Vector3::zeros());
        if self.prismatic {
            Spatial { angular: zero, linear: axis }
        } else {
            Spatial { angular: axis, linear: zero }
        }
    }

    /// `Sᵀ f`, the part of a force that the joint must supply.
    #[inline(always)]
    fn effort(&self, force: &Spatial<T>) -> T {
        self.axes.0[2].dot(if self.prismatic { &force.linear } else { &force.angular })
    }
}

/// Every body of a robot, placed.
pub struct Pose<T: Float, J: Size> {
    pub bodies: OVector<Placed<T>, J>,
    /// The upward acceleration of the base that stands in for gravity.
    pub lift: Spatial<T>,
}

impl<T: Float, J: Size> Pose<T, J> {
    #[inline]
    pub fn new(segments: &OVector<Segment<T>, J>, gravity: &Vector3<T>, q: &OVector<T, J>) -> Self {
        let mut bodies =
            segments.map(|Segment { parent, prismatic, axes, offset, inertia, .. }| Placed {
                parent,
                prismatic,
                axes,
                offset,
                inertia,
            });
        let placed = bodies.as_mut_slice();
        for i in 0..placed.len() {
            let (earlier, later) = placed.split_at_mut(i);
            let body = &mut later[0];
            if let Some(parent) = body.parent {
                body.axes = earlier[parent].axes.then(&body.axes);
                body.offset = earlier[parent].axes.apply(&body.offset);
            }
            if body.prismatic {
                body.offset += body.axes.0[2] * q[i];
            } else {
                body.axes = body.axes.turned(q[i]);
            }
            body.inertia = body.inertia.rotated(&body.axes);
        }
        Self { bodies, lift: Spatial::from_linear(-gravity) }
    }

    /// `f` of each body's index.
    #[inline(always)]
    pub fn each<X: Scalar>(&self, mut f: impl FnMut(usize) -> X) -> OVector<X, J> {
        OVector::<X, J>::from_fn_generic(self.bodies.shape_generic().0, U1, |i, _| f(i))
    }

    /// Body `i` and those that carry it, each with the offset from its origin to that of `i`.
    #[inline(always)]
    pub fn lineage(&self, i: usize) -> impl Iterator<Item = (usize, Vector3<T>)> {
        successors(Some((i, Vector3::zeros())), |&(j, offset)| {
            self.bodies[j].parent.map(|parent| (parent, offset + self.bodies[j].offset))
        })
    }

    /// Each body's velocity.
    #[inline(always)]
    pub fn velocities(&self, v: &OVector<T, J>) -> OVector<Spatial<T>, J> {
        self.outward(Spatial::zero(), |i| self.bodies[i].freedom() * v[i])
    }

    /// Each body's acceleration, less gravity.
    #[inline(always)]
    pub fn accelerations(
        &self,
        velocities: &OVector<Spatial<T>, J>,
        v: &OVector<T, J>,
        a: Option<&OVector<T, J>>,
    ) -> OVector<Spatial<T>, J> {
        self.outward(self.lift, |i| {
            let s = self.bodies[i].freedom();
            let carried = velocities[i].cross_motion(&(s * v[i]));
            a.map_or(carried, |a| carried + s * a[i])
        })
    }

    /// Sums each joint's `own` motion from the base outwards.
    #[inline(always)]
    fn outward(
        &self,
        base: Spatial<T>,
        own: impl Fn(usize) -> Spatial<T>,
    ) -> OVector<Spatial<T>, J> {
        let mut motions = self.each(|_| base);
        for (i, body) in self.bodies.as_slice().iter().enumerate() {
            let carried =
                body.parent.map_or(base, |parent| motions[parent].motion_at(&body.offset));
            motions[i] = carried + own(i);
        }
        motions
    }

    /// Sums each body's `own` value over the bodies that it carries.
    #[inline(always)]
    fn inward<X: Scalar + Copy + core::ops::Add<Output = X>>(
        &self,
        zero: X,
        own: impl Fn(usize) -> X,
        shifted: impl Fn(&X, &Vector3<T>) -> X,
    ) -> OVector<X, J> {
        let mut sums = self.each(|_| zero);
        for (i, body) in self.bodies.as_slice().iter().enumerate().rev() {
            let sum = sums[i] + own(i);
            sums[i] = sum;
            if let Some(parent) = body.parent {
                sums[parent] = sums[parent] + shifted(&sum, &body.offset);
            }
        }
        sums
    }

    /// The joint efforts that give each body the net `force`.
    #[inline(always)]
    fn efforts(&self, force: impl Fn(usize) -> Spatial<T>) -> OVector<T, J> {
        let forces = self.inward(Spatial::zero(), force, Spatial::force_from);
        self.each(|i| self.bodies[i].effort(&forces[i]))
    }

    /// `M a + C v + G`, by the recursive Newton–Euler method. `None` stands for `a = 0`.
    #[inline]
    pub fn torque(&self, v: &OVector<T, J>, a: Option<&OVector<T, J>>) -> OVector<T, J> {
        let velocities = self.velocities(v);
        let accelerations = self.accelerations(&velocities, v, a);
        self.efforts(|i| {
            let (inertia, v) = (&self.bodies[i].inertia, &velocities[i]);
            inertia.times(&accelerations[i]) + v.cross_force(&inertia.times(v))
        })
    }

    /// `G`.
    #[inline]
    pub fn gravity_torque(&self, composites: &OVector<SpatialInertia<T>, J>) -> OVector<T, J> {
        self.each(|i| self.bodies[i].effort(&composites[i].times(&self.lift)))
    }

    /// The inertia of each body together with all that it carries.
    #[inline]
    pub fn composites(&self) -> OVector<SpatialInertia<T>, J> {
        self.inward(SpatialInertia::zero(), |i| self.bodies[i].inertia, SpatialInertia::shifted)
    }

    /// `M`, by the composite rigid body method.
    #[inline]
    pub fn mass_matrix(&self, composites: &OVector<SpatialInertia<T>, J>) -> OMatrix<T, J, J> {
        let joints = self.bodies.shape_generic().0;
        let mut mass = OMatrix::<T, J, J>::zeros_generic(joints, joints);
        for i in 0..joints.value() {
            let force = composites[i].times(&self.bodies[i].freedom());
            for (j, offset) in self.lineage(i) {
                let entry = self.bodies[j].effort(&force.force_from(&offset));
                (mass[(j, i)], mass[(i, j)]) = (entry, entry);
            }
        }
        mass
    }

    /// The `C` that the Christoffel symbols give. It sums `Jᵀ (I J̇ + B J)` over the bodies, with
    /// `B s = ½ (İ s + s ×* I v)`, whose symmetric part makes `Ṁ = C + Cᵀ`.
    #[inline]
    pub fn coriolis_matrix(
        &self,
        composites: &OVector<SpatialInertia<T>, J>,
        v: &OVector<T, J>,
    ) -> OMatrix<T, J, J> {
        let (bodies, velocities) = (&self.bodies, self.velocities(v));
        let momentum = |i: usize| bodies[i].inertia.times(&velocities[i]);
        let momenta = self.inward(Spatial::zero(), momentum, Spatial::force_from);
        let rate = |i: usize| bodies[i].inertia.rate(&velocities[i]);
        let rates = self.inward(SpatialInertia::zero(), rate, SpatialInertia::shifted);
        let s_dot = self.each(|i| velocities[i].cross_motion(&bodies[i].freedom()));

        let joints = bodies.shape_generic().0;
        let mut coriolis = OMatrix::<T, J, J>::zeros_generic(joints, joints);
        for i in 0..joints.value() {
            let s = bodies[i].freedom();
            let half = s * T::of(0.5);
            let (symmetric, skew) = (rates[i].times(&half), half.cross_force(&momenta[i]));
            let column = composites[i].times(&s_dot[i]) + symmetric + skew;
            let (row, inertial) = (symmetric + skew * -T::one(), composites[i].times(&s));
            for (j, offset) in self.lineage(i) {
                coriolis[(i, j)] = s_dot[j].dot(&inertial.force_from(&offset))
                    + bodies[j].effort(&row.force_from(&offset));
                coriolis[(j, i)] = bodies[j].effort(&column.force_from(&offset));
            }
        }
        coriolis
    }
}
