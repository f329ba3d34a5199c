#pragma once

#include <shardless/sim/game.hpp>

#include <map>

namespace shardless::cluster {

/// All that the processes of a cluster must have in common, in enough detail to say what they have not.
struct Fingerprint {
  /// By kind and name, such as `component Health`: a hash of its fields, or of an asset's content.
  std::map<std::string, std::uint64_t> contents{};
  /// The value of each flag that bears on the world.
  std::map<std::string, std::string> flags{};
  std::string build{};

  /// `code` is as in `KeepOptions::build`.
  static Fingerprint of(const Game& game, const std::string& code, std::map<std::string, std::string> flags);

  std::uint64_t hash() const;
  /// Why a process with this one cannot work with those of `cluster`, if it cannot.
  std::optional<std::string> mismatch(const Fingerprint& cluster) const;

  static void describe(auto& field) {
    field("contents", &Fingerprint::contents);
    field("flags", &Fingerprint::flags);
    field("build", &Fingerprint::build);
  }
};

}  // namespace shardless::cluster
