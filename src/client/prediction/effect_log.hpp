#pragma once

#include "base/fields/schema.hpp"

#include <vector>

namespace shardless::shooter {

/// The effects that a client has predicted lately, so that it shows none twice. A rollback or a late press
/// can move an effect by a few ticks, so those of one type and entity that lie close together count as one.
class EffectLog {
 public:
  struct Key {
    const ValueType* type;
    EntityId entity;
    std::uint64_t tick;
  };

  explicit EffectLog(double tick_hz) : tolerance_(static_cast<std::uint64_t>(tick_hz / 4) + 1) {}

  // These two return whether the effect is new.

  bool note_predicted(const Key& key);
  /// It keeps no note of a new one, which lies in the past of all that is predicted.
  bool note_sent(const Key& key);

  /// The ticks after this one are run again. Effects of the type `except` are not predicted a second time.
  void roll_back(std::uint64_t tick, const ValueType* except);
  /// For the latest tick that has been heard of.
  void forget_old(std::uint64_t tick);

 private:
  struct Entry {
    Key key;
    bool is_rolled_back = false;
    bool is_sent = false;
  };

  /// Null if none is near enough.
  Entry* nearest(const Key& key, bool (*is_free)(const Entry& entry));

  std::uint64_t tolerance_;
  std::vector<Entry> entries_;
};

}  // namespace shardless::shooter
