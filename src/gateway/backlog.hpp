#pragma once

#include "gateway/feed.hpp"

#include <absl/container/flat_hash_set.h>

#include <deque>

namespace shardless::gateway {

/// All that a gateway must remember of the ticks that a crash could take back: its clients' deeds, to hand
/// them in again, and what it has published, so as not to do that twice.
class Backlog {
 public:
  static constexpr std::size_t max_bytes = std::size_t{256} << 20U;

  explicit Backlog(GatewayId gateway) : gateway_(gateway) {}

  void add(Deed deed, std::span<const std::byte> bytes = {});
  bool is_full() const { return bytes_ > max_bytes; }
  std::size_t bytes() const { return bytes_; }
  /// How many have been published and are not durable yet.
  std::size_t ticks() const { return ticks_.size(); }

  /// Those that have not been uploaded in this epoch.
  std::vector<Bundle> take_new();
  /// Begins an epoch. None if no tick has come yet.
  std::optional<Past> rewind();

  /// Call it for each tick of an epoch in order. Returns whether the tick had other inputs when it was
  /// published.
  bool confirm(std::uint64_t tick, const Ledger& ledger);
  /// For the dispatches of that tick. It is true once for each.
  bool is_new(const Dispatch& dispatch);
  /// Whether that tick has come for the first time.
  bool is_first_run() const { return is_first_run_; }

 private:
  struct Tick {
    std::uint64_t input_hash = 0;
    std::vector<Receipt> receipts{};
    absl::flat_hash_set<std::uint64_t> dispatched{};
  };

  void forget_up_to(std::uint64_t durable);

  GatewayId gateway_;
  std::deque<Bundle> bundles_;
  std::uint64_t last_serial_ = 0;
  std::uint64_t uploaded_ = 0;
  /// The last bundle takes more deeds until it has been uploaded once.
  bool is_open_ = false;
  std::size_t bytes_ = 0;

  /// From after `durable_` to `published_`.
  std::map<std::uint64_t, Tick> ticks_;
  std::optional<std::uint64_t> published_;
  std::uint64_t durable_ = 0;
  std::uint64_t current_ = 0;
  bool is_first_run_ = false;
};

}  // namespace shardless::gateway
