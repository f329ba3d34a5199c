#pragma once

#include <shardless/storage/live_world.hpp>

namespace shardless::cluster {

/// How a run has ended, which every process of it is told.
struct Outcome {
  enum class Kind : std::uint8_t { success, failure, bad_input };

  Kind kind = Kind::success;
  std::string problem{};
  /// For machines and for people. Both are empty if the run never got that far.
  std::string report{};
  std::string summary{};

  /// Call inside a `catch`. What does not end the whole run is thrown again.
  static Outcome from_exception();
  /// Throws what it tells of, unless that is success.
  void raise() const;

  static void describe(auto& field) {
    field("kind", &Outcome::kind);
    field("problem", &Outcome::problem);
    field("report", &Outcome::report);
    field("summary", &Outcome::summary);
  }
};

enum class Directive : std::uint8_t {
  go_on,
  /// Close the world, so that other workers can go on with it.
  hand_on,
  /// Close the world, and end the run.
  stop,
};

/// The first worker's side of a cluster, for as long as the workers stay the same.
class Coordinator {
 public:
  Coordinator() = default;
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;
  virtual ~Coordinator() = default;

  /// Starts or resumes the world on all workers. It must not outlive this.
  virtual LiveWorld open(const Game& game, LiveOptions options) = 0;
  virtual void after_tick(LiveWorld& live) = 0;
  /// Whether the next tick is one that clients have seen before, so that it need not wait for its time.
  virtual bool is_behind() const { return false; }
  virtual Directive directive() = 0;
  virtual int workers_wanted() const = 0;

  /// As the last coordinator has left it, if there was one.
  virtual std::optional<bool> paused() const { return std::nullopt; }
  virtual void announce_pause(bool /*paused*/) {}
  /// The tick that the paused world is being stepped to, or 0. It too passes from one coordinator to the
  /// next.
  virtual std::uint64_t step_goal() const { return 0; }
  virtual void announce_step_goal(std::uint64_t /*tick*/) {}
  /// Their labels, by id.
  virtual std::map<std::uint64_t, std::string> gateways() const { return {}; }
};

/// Opens the world, steps it while the directive is `go_on`, and closes it. Returns nothing to hand it on.
/// The cluster's own exceptions must pass through; any other ends the run.
using CoordinatorLoop = std::function<std::optional<Outcome>(Coordinator& coordinator)>;

}  // namespace shardless::cluster
