#pragma once

#include "gateway/encoding/encoder.hpp"

namespace shardless::gateway {

/// The updates of one tile in one common format. Each is encoded when the first client needs it.
class TileRecords {
 public:
  /// Those of the seats that have changed after the frame.
  SeatMask changed_since(const Tile& tile, SeatMask seats, PartMask parts, FrameNumber frame,
                         const Encoder& encoder) {
    if (std::exchange(since_, frame) != frame) compared_ = changed_ = 0;
    if ((seats & ~compared_) == 0) return seats & changed_;
    encoder.prefetch(tile, seats & ~compared_);
    changed_ |= seats_where(seats & ~compared_, [&](unsigned seat) {
      return encoder.changed_since(tile.slot(seat), parts, frame) != 0;
    });
    compared_ |= seats;
    return seats & changed_;
  }

  /// Those of the seats that the format suits, which then have their `contents`.
  SeatMask encode(const Tile& tile, SeatMask seats, const Encoder::CommonFormat& format, Encoder& encoder) {
    suited_ |= seats_where(seats & ~tried_, [&](unsigned seat) {
      const std::optional<std::uint64_t> content = encoder.common_record(tile.slot(seat), format);
      contents_[seat] = content.value_or(0);
      return content.has_value();
    });
    tried_ |= seats;
    return seats & suited_;
  }

  const std::uint64_t* contents() const { return contents_.data(); }
  void clear() { compared_ = changed_ = tried_ = suited_ = 0; }

 private:
  FrameNumber since_ = 0;
  SeatMask compared_ = 0;
  SeatMask changed_ = 0;
  SeatMask tried_ = 0;
  SeatMask suited_ = 0;
  std::array<std::uint64_t, protocol::tile_seats> contents_{};
};

/// The same for clients that have some of the tile's entities as of one older base.
class WidenedTileRecords {
 public:
  /// Those of the seats that have a record. If any is yet to be encoded, so are the `others`, since other
  /// clients will ask for them and fetching their values together is much quicker.
  SeatMask encode(const Tile& tile, SeatMask seats, SeatMask others, const Encoder::CommonFormat& format,
                  FrameNumber base, Encoder& encoder) {
    if ((seats & ~tried_) == 0) return seats & suited_;
    const SeatMask untried = (seats | others) & ~tried_;
    encoder.prefetch(tile, untried);
    suited_ |= seats_where(untried, [&](unsigned seat) {
      const auto record = encoder.widened_record(tile.slot(seat), format, base);
      records_[seat] = record.value_or(Encoder::WidenedRecord{});
      return record.has_value();
    });
    tried_ |= untried;
    return seats & suited_;
  }

  const Encoder::WidenedRecord& operator[](unsigned seat) const { return records_[seat]; }
  void clear() { tried_ = suited_ = 0; }

 private:
  SeatMask tried_ = 0;
  SeatMask suited_ = 0;
  std::array<Encoder::WidenedRecord, protocol::tile_seats> records_{};
};

/// Those that one thread has needed of late in this frame.
template <class Records>
class TileRecordCache {
 public:
  void clear() { places_.clear(); }

  /// It lasts until the next call.
  Records& of(const Tile& tile, const Encoder::CommonFormat& format, FrameNumber base = 0) {
    // Clients come in the order of their places, so what is old is seldom needed again.
    constexpr std::size_t most = 4096;
    if (places_.size() == most) clear();
    const auto [entry, is_new] =
        places_.try_emplace({&tile, (std::uint64_t{base} << 32U) | format.id}, places_.size());
    if (!is_new) return records_[entry->second];
    if (entry->second == records_.size()) records_.emplace_back();
    records_[entry->second].clear();
    return records_[entry->second];
  }

 private:
  absl::flat_hash_map<std::pair<const Tile*, std::uint64_t>, std::size_t> places_;
  std::vector<Records> records_;
};

}  // namespace shardless::gateway
