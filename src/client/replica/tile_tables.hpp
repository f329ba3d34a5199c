#pragma once

#include "protocol/format/message_kinds.hpp"
#include "protocol/sequence_window.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless::client_side {

/// Who has each seat of each tile, for reading packed runs.
class TileTables {
 public:
  static constexpr std::uint32_t nobody = UINT32_MAX;

  /// One tile, as of one tick.
  class Seats {
   public:
    std::uint64_t taken() const { return taken_; }
    std::uint32_t operator[](unsigned seat) const {
      return ((taken_ >> seat) & 1U) != 0 ? handles_[seat] : nobody;
    }
    void set(unsigned seat, std::uint32_t handle) {
      handles_[seat] = handle;
      taken_ = (taken_ & ~(std::uint64_t{1} << seat)) | (std::uint64_t{handle != nobody} << seat);
    }

   private:
    std::uint64_t taken_ = 0;
    std::array<std::uint32_t, protocol::tile_seats> handles_{};
  };

  void begin_section(std::uint64_t tick) {
    tick_ = tick;
    ++sections_;
  }

  /// The tile as the section's sender knew the client to have it. It lasts until the next call.
  const Seats& open(std::uint32_t number) {
    Tile& tile = tiles_[number];
    open_ = tick_ > tile.tick ? &tile : nullptr;
    if (open_ != nullptr) {
      tile.tick = tick_;
      return tile.seats;
    }
    earlier_ = tile.seats;
    for (auto change = tile.changes.rbegin(); change != tile.changes.rend() && change->tick > tick_; ++change)
      earlier_.set(change->seat, change->former);
    return earlier_;
  }

  /// In the tile that is open. A section that has been overtaken changes nothing for the others.
  void set(unsigned seat, std::uint32_t handle) {
    if (open_ == nullptr) return earlier_.set(seat, handle);
    if (open_->seats[seat] == handle) return;
    std::vector<Change>& changes = open_->changes;
    if (changes.size() == changes.capacity())
      std::erase_if(changes,
                    [&](const Change& change) { return change.section + sections_kept < sections_; });
    changes.push_back({tick_, sections_, open_->seats[seat], seat});
    open_->seats.set(seat, handle);
  }

 private:
  /// A link hands over no packet after so many others have come since one that overtook it.
  static constexpr std::uint64_t sections_kept = 2 * protocol::SequenceWindow::size;

  struct Change {
    std::uint64_t tick = 0;
    std::uint64_t section = 0;
    std::uint32_t former = nobody;
    unsigned seat = 0;
  };
  struct Tile {
    std::uint64_t tick = 0;
    /// The oldest first.
    std::vector<Change> changes;
    Seats seats;
  };

  absl::flat_hash_map<std::uint32_t, Tile> tiles_;
  std::uint64_t tick_ = 0;
  std::uint64_t sections_ = 0;
  /// Null while the section is not the tile's latest.
  Tile* open_ = nullptr;
  Seats earlier_;
};

}  // namespace shardless::client_side
