#pragma once

#include "cluster/coordinator/coordinator.hpp"
#include "cluster/membership/fingerprint.hpp"

#include <shardless/core/error.hpp>

/// What the processes of a cluster on NATS tell each other about who is there and who coordinates. Other
/// builds read it too, so a change needs a new `protocol_version`, and a reader for older terms.
namespace shardless::cluster {

inline constexpr std::uint8_t protocol_version = 1;

/// Random, and never 0. A process that is started again has another.
using MemberId = std::uint64_t;

/// A launcher that starts as many workers as the world wants. They name it in their heartbeats.
struct Autoscaler {
  /// Random. 0: there is none.
  std::uint64_t id = 0;
  std::int32_t worker_limit = 0;

  static void describe(auto& field) {
    field("id", &Autoscaler::id);
    field("most_workers", &Autoscaler::worker_limit);
  }
};

/// A process's heartbeat. It is sent ten times in a lease, and renews the lease.
struct Presence {
  MemberId id = 0;
  /// For people: its host and process id.
  std::string label{};
  std::uint64_t fingerprint = 0;
  /// The number of the only layer that it runs, or 0.
  std::uint32_t layer = 0;
  /// The latest epochs that it has heard of, that it is assigned to, and that it has stopped working in.
  std::uint64_t heard_epoch = 0;
  std::uint64_t assigned_epoch = 0;
  std::uint64_t left_epoch = 0;
  bool leaving = false;
  /// A gateway is never assigned to an epoch.
  bool is_gateway = false;
  Autoscaler autoscaler{};

  static void describe(auto& field) {
    field("id", &Presence::id);
    field("label", &Presence::label);
    field("fingerprint", &Presence::fingerprint);
    field("layer", &Presence::layer);
    field("heard_epoch", &Presence::heard_epoch);
    field("seated_epoch", &Presence::assigned_epoch);
    field("left_epoch", &Presence::left_epoch);
    field("leaving", &Presence::leaving);
    field("is_gateway", &Presence::is_gateway);
    field("autoscaler", &Presence::autoscaler);
  }
};

/// The workers of one epoch.
struct Assignment {
  std::uint64_t epoch = 0;
  /// By worker; the coordinator is the first.
  std::vector<MemberId> members{};
  /// See `Placement`.
  std::vector<int> pinned{};

  static void describe(auto& field) {
    field("epoch", &Assignment::epoch);
    field("members", &Assignment::members);
    field("pinned", &Assignment::pinned);
  }
};

/// The coordinator's heartbeat.
struct Announcement {
  std::uint64_t epoch = 0;
  MemberId coordinator = 0;
  /// Whether its term has ended, so that the log says what comes next.
  bool over = false;
  /// Whether the world has been opened in any epoch of this run.
  bool started = false;
  std::uint64_t tick = 0;
  std::int32_t workers = 0;
  /// 0 until the world is open in this epoch.
  std::int32_t workers_wanted = 0;
  /// Sent until every worker has confirmed it.
  std::optional<Assignment> assignment{};
  /// The coordinator's.
  std::string label{};
  /// Whether the inspector has paused the world, which the next coordinator takes over. None until that is
  /// known.
  std::optional<bool> paused{};

  bool has_world_open() const { return !over && workers_wanted > 0; }

  static void describe(auto& field) {
    field("epoch", &Announcement::epoch);
    field("coordinator", &Announcement::coordinator);
    field("over", &Announcement::over);
    field("started", &Announcement::started);
    field("tick", &Announcement::tick);
    field("workers", &Announcement::workers);
    field("workers_wanted", &Announcement::workers_wanted);
    field("seating", &Announcement::assignment);
    field("label", &Announcement::label);
    field("paused", &Announcement::paused);
  }
};

/// What is known of a tick that may kill whoever runs it.
struct SuspectTick {
  /// Stands for the first tick after the journal.
  static constexpr std::uint64_t first_new_tick = UINT64_MAX;
  /// Bounds the loop when the deaths fall in different ticks, or in none, as when a layer or a restore kills.
  static constexpr std::uint32_t max_failed_epochs = 8;

  /// A process died in it. 0: none.
  std::uint64_t tick = 0;
  /// The process that fell silent, which may yet come back.
  MemberId victim = 0;
  /// Whether it is being run again at this moment, or was when a process fell silent.
  bool retrying = false;
  /// Whether each tick is journalled before the next begins, which names the tick even if no process
  /// survives.
  bool flushes_each_tick = false;
  /// The epochs that a death has ended since the journal last grew.
  std::uint32_t failed_epochs = 0;

  static void describe(auto& field) {
    field("tick", &SuspectTick::tick);
    field("victim", &SuspectTick::victim);
    field("retrying", &SuspectTick::retrying);
    field("careful", &SuspectTick::flushes_each_tick);
    field("setbacks", &SuspectTick::failed_epochs);
  }
};

/// What the world's log holds of its latest epoch.
struct Term {
  /// False if nobody is about to write. It is the first byte, which the `shardless` command goes by.
  bool open = false;
  std::uint8_t protocol = protocol_version;
  std::uint64_t epoch = 0;
  /// 0 once it has stepped down.
  MemberId coordinator = 0;
  Fingerprint fingerprint{};
  SuspectTick suspect{};
  std::optional<Outcome> outcome{};
  /// Whether the world has been opened since a run last ended in success.
  bool started = false;
  /// The coordinator's.
  double lease_seconds = 0;

  static void describe(auto& field) {
    field("open", &Term::open);
    field("protocol", &Term::protocol);
    field("epoch", &Term::epoch);
    field("coordinator", &Term::coordinator);
    field("fingerprint", &Term::fingerprint);
    field("suspicion", &Term::suspect);
    field("outcome", &Term::outcome);
    field("started", &Term::started);
    field("lease_seconds", &Term::lease_seconds);
  }
};

/// No bytes mean that nobody has coordinated yet. Throws `InputError`.
Term read_term(const std::optional<Bytes>& bytes);

/// Puts the version first.
Bytes pack(const auto& message) { return encode(std::pair{protocol_version, message}); }

/// None for bytes that are damaged, or of another version.
template <class Message>
std::optional<Message> unpack(std::span<const std::byte> bytes) {
  try {
    auto [version, message] = decode<std::pair<std::uint8_t, Message>>(bytes);
    if (version == protocol_version) return std::move(message);
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The subjects of one world that no stream stores.
struct Subjects {
  explicit Subjects(const std::string& world) : prefix("shardless." + world + ".live.") {}

  std::string echo(MemberId member) const { return prefix + "echo." + std::to_string(member); }
  std::string wire(std::uint64_t epoch) const { return prefix + "wire." + std::to_string(epoch); }
  /// The wire between one gateway and the workers, on which it comes after the last of them.
  std::string feed(std::uint64_t epoch, MemberId gateway) const {
    return prefix + "feed." + std::to_string(epoch) + "." + std::to_string(gateway);
  }
  /// Any message on it says that this launcher starts no more workers.
  std::string launcher_stopping(std::uint64_t launcher) const {
    return prefix + "ending." + std::to_string(launcher);
  }
  /// The inspector's requests to a gateway or, with 0, to the coordinator.
  std::string inspector_requests(MemberId gateway) const {
    return prefix + "question." + std::to_string(gateway);
  }
  std::string inspector_replies(std::uint64_t requester) const {
    return prefix + "answer." + std::to_string(requester);
  }

  std::string prefix;
  std::string presence = prefix + "presence";
  std::string announcement = prefix + "announcement";
  /// An epoch and its `ClusterDriver::step_goal`, with each announcement of a paused world.
  std::string step_goal = prefix + "step_goal";
  /// Any message on it asks the cluster to save the world and end.
  std::string stop = prefix + "stop";
};

}  // namespace shardless::cluster
