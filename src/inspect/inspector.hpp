#pragma once

#include "inspect/archive.hpp"
#include "inspect/office.hpp"

#include <shardless/storage/live_world.hpp>

namespace shardless::inspect {

/// What an inspector looks at.
struct Subject {
  std::string name;
  const Game& game;
  /// One of the two.
  LiveWorld* live = nullptr;
  const Replay* replay = nullptr;
  /// Where the world is kept, if it is, and how to replay that.
  std::string location{};
  ReplayOptions replaying{};
  /// Their labels, by id.
  std::function<std::map<std::uint64_t, std::string>()> gateways{};
};

/// Answers at an office's desk for one world, on the thread that steps that.
class Inspector {
 public:
  Inspector(Subject subject, Office& office);

  /// Between ticks. A cluster's `Interrupted` passes through.
  void attend();
  void after_tick(Duration took);
  bool has_waiting_edits() const { return edited_tick_ > world().tick(); }

 private:
  const World& world() const;
  std::uint64_t durable_tick() const;
  void take(Request& request);
  std::string read(const Question& question) const;
  std::string obey(const Question& question);
  std::string status(std::optional<std::uint64_t> since) const;
  void need_saved_world() const;

  Subject subject_;
  Office* office_;
  Desk::Hours hours_;
  std::uint64_t edited_tick_ = 0;
  /// Made when the past is first asked about.
  std::optional<Archive> archive_;
};

}  // namespace shardless::inspect
