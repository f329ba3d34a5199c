#include "scene.hpp"

#include <btBulletDynamicsCommon.h>

#include <map>

namespace pile {
namespace {

using namespace shardless;

constexpr float friction = 0.8F;

btVector3 to_bullet(Vec3 vector) { return {vector.x, vector.y, vector.z}; }
Vec3 from_bullet(const btVector3& vector) { return {vector.x(), vector.y(), vector.z()}; }

btTransform pose_of(const Position& position, const Orientation& orientation) {
  const Vec3 axis = orientation.xyz;
  return btTransform{{axis.x, axis.y, axis.z, orientation.w}, to_bullet(Vec3{position.xyz()})};
}

class Dynamics : public btDiscreteDynamicsWorld {
 public:
  using btDiscreteDynamicsWorld::btDiscreteDynamicsWorld;

 private:
  /// Bullet would guess a kinematic body's velocity from its last two poses. A ghost brings its own.
  void saveKinematicState(btScalar /*step*/) override {}
};

/// The crates of one cell as dynamic bodies, and its ghosts as kinematic ones. The components hold the truth:
/// a body is made from them when its entity arrives, and writes them in every tick.
class Scene : public CellHooks {
 public:
  Scene() {
    dynamics_.setGravity({0, 0, -9.81F});
    dynamics_.getSolverInfo().m_solverMode |= SOLVER_USE_2_FRICTION_DIRECTIONS;
    ground_.setWorldTransform(pose_of({0, 0, -half_field}, {}));
    ground_.setFriction(friction);
    dynamics_.addRigidBody(&ground_);
  }

  void entity_arrived(Cell& cell, EntityId id) override {
    const Crate* crate = cell.get<Crate>(id);
    if (crate == nullptr) return;
    btRigidBody& body = make_body(id, 1, pose_of(*cell.get<Position>(id), *cell.get<Orientation>(id)));
    body.setLinearVelocity(to_bullet(crate->velocity));
    body.setAngularVelocity(to_bullet(crate->spin));
    body.setDeactivationTime(crate->slow_seconds);
    if (crate->asleep) body.setActivationState(ISLAND_SLEEPING);
    dynamics_.addRigidBody(&body);
  }

  void ghost_arrived(Cell& cell, EntityId id) override {
    if (cell.ghost<Crate>(id) == nullptr) return;
    btRigidBody& body = make_body(id, 0, pose_of(*cell.ghost<Position>(id), *cell.ghost<Orientation>(id)));
    body.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
    dynamics_.addRigidBody(&body);
  }

  void entity_leaving(const Cell& /*cell*/, EntityId id, Leaving /*why*/) override { remove_body(id); }
  void ghost_left(Cell& /*cell*/, EntityId id) override { remove_body(id); }

  void tick(Cell& cell, Query<Position, Orientation, Crate> crates, const Time& time) {
    cell.each_ghost<Position, Orientation, Crate>(
        [&](EntityId id, const Position& position, const Orientation& orientation, const Crate& crate) {
          follow(bodies_.at(id), pose_of(position, orientation), crate);
        });
    for (auto [entity, position, orientation, crate] : crates) {
      // Something else has moved it, such as an input or the edge of the world.
      btRigidBody& body = bodies_.at(entity.id());
      if (from_bullet(body.getCenterOfMassPosition()) == Vec3{position.xyz()}) continue;
      body.setCenterOfMassTransform(pose_of(position, orientation));
      body.activate();
    }
    dynamics_.stepSimulation(time.step, 0);
    for (auto [entity, position, orientation, crate] : crates) {
      const btRigidBody& body = bodies_.at(entity.id());
      const btQuaternion turn = body.getOrientation();
      position = Position::at(DVec3{from_bullet(body.getCenterOfMassPosition())});
      orientation = {{turn.x(), turn.y(), turn.z()}, turn.w()};
      crate = {crate.number, from_bullet(body.getLinearVelocity()), from_bullet(body.getAngularVelocity()),
               body.getDeactivationTime(), !body.isActive()};
    }
  }

 private:
  btRigidBody& make_body(EntityId id, float mass, const btTransform& pose) {
    btVector3 inertia;
    cube_.calculateLocalInertia(mass, inertia);
    btRigidBody::btRigidBodyConstructionInfo info{mass, nullptr, &cube_, inertia};
    info.m_startWorldTransform = pose;
    info.m_friction = friction;
    info.m_linearDamping = 0.1F;
    info.m_angularDamping = 0.5F;
    info.m_linearSleepingThreshold = 0.3F;
    info.m_angularSleepingThreshold = 0.6F;
    // Stacks creep, and one crate that topples keeps the whole pile awake, so a creeping crate is braked. One
    // tick of free fall is just too fast for that.
    info.m_additionalDamping = true;
    info.m_additionalLinearDampingThresholdSqr = 0.025F;
    info.m_additionalAngularDampingThresholdSqr = 0.25F;
    return bodies_.try_emplace(id, info).first->second;
  }

  void remove_body(EntityId id) {
    const auto body = bodies_.find(id);
    if (body == bodies_.end()) return;
    dynamics_.removeRigidBody(&body->second);
    bodies_.erase(body);
  }

  static void follow(btRigidBody& ghost, const btTransform& pose, const Crate& crate) {
    ghost.setWorldTransform(pose);
    // Each side of a border takes the other's crate for immovable. At full speed two crates that
    // collide would swap velocities, as if they were elastic.
    ghost.setLinearVelocity(to_bullet(0.5F * crate.velocity));
    ghost.setAngularVelocity(to_bullet(0.5F * crate.spin));
    // An active ghost wakes what it touches, so two slow crates would keep each other awake.
    ghost.forceActivationState(crate.asleep || crate.slow_seconds > 0 ? ISLAND_SLEEPING : ACTIVE_TAG);
  }

  btBoxShape cube_{btVector3{0.5F, 0.5F, 0.5F}};
  btBoxShape ground_shape_{to_bullet(Vec3{half_field})};
  btRigidBody ground_{0, nullptr, &ground_shape_};
  /// The world is destroyed first, while its bodies are still there.
  std::map<EntityId, btRigidBody> bodies_;
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btSequentialImpulseConstraintSolver solver_;
  Dynamics dynamics_{&dispatcher_, &broadphase_, &solver_, &configuration_};
};

}  // namespace

void add_physics(Game& game) {
  gDeactivationTime = 0.5F;  // Bullet has one for the process
  game.component<Crate>({.ghosted = true}).component<Orientation>({.ghosted = true}).hooks<Scene>();
}

}  // namespace pile
