#pragma once

#include "gateway/encoding/bandwidth_meter.hpp"
#include "gateway/encoding/byte_budget.hpp"
#include "gateway/encoding/client_view.hpp"
#include "gateway/encoding/section_writer.hpp"
#include "gateway/encoding/tile_records.hpp"

namespace shardless::gateway {

/// Writes what one client lacks into sections, in the order of priority. Each thread has one.
class ViewWriter {
 public:
  struct Client {
    ClientView* view = nullptr;
    ByteBudget* budget = nullptr;
    /// Null unless someone counts.
    BandwidthMeter* meter = nullptr;
    const protocol::Link* link = nullptr;
  };

  ViewWriter(const ReplicationSchema& schema, const EntityCache& entities, PlanScratch& plan)
      : entities_(&entities), plan_(&plan), encoder_(schema, entities) {}

  void begin_frame();
  /// After the client's plan.
  void begin(const Client& client, std::uint64_t tick, const std::optional<protocol::SpaceEntry>& space);
  bool has_written_all() const { return next_ == plan_->due.size(); }
  /// Writes as much as fits, and adds that to the view's log. `is_last` says that the budget ends with this
  /// section. Without anything to say, it has only the header.
  ByteView write(std::size_t room, bool is_last);
  bool has_written_nothing() const { return section_.empty(); }
  /// The size of the section that had the avatar, up to there. 0 if it has not been sent.
  std::size_t avatar_bytes() const { return avatar_bytes_; }
  /// Defers what is left. Returns how many entities were sent.
  std::size_t finish();

  /// For the entities that are too large for a packet. The caller takes them away.
  std::vector<Bytes> messages;

 private:
  /// Stands in the queue for all departures.
  static constexpr ViewIndex departures = UINT32_MAX;

  /// The view that is being written.
  struct Serving {
    ViewIndex index = 0;
    const Tiling::SharedTile* tile = nullptr;
    std::uint32_t interval = 0;
    Encoder::CommonFormat format{};
    TileRecords* records = nullptr;
    /// What is still to be sent in this round.
    SeatMask left = 0;
    /// Those that have a record in the common format, and those that have a widened one.
    SeatMask common = 0;
    SeatMask widened = 0;
    /// A second packed run of one tick could overtake the first.
    bool is_packed = false;
  };

  TileView& view() const { return client_.view->views[serving_->index]; }
  void order_queue();
  /// These return false once the section is full.
  bool write_departures();
  bool write_view(DueView due);
  bool write_packed(SentSeats& entry);
  bool write_listed(SentSeats& entry);
  /// Returns false if the view has nothing to send.
  bool start(DueView due);
  void begin_pass(bool is_checked);
  void encode_owed();
  TileRecords& records();
  /// Returns those of the seats that now have a record in `widened_`.
  SeatMask widen(SeatMask seats, SeatMask others, FrameNumber base);
  PackedTile packed_tile(SeatMask seats) const;
  Encoder::Record listed_record(unsigned seat);
  void send_large(unsigned seat, const Encoder::Record& record);
  void note_sent(SeatMask seats, SentSeats& entry);
  void defer(ViewIndex index) const;

  const EntityCache* entities_;
  PlanScratch* plan_;
  Encoder encoder_;
  TileRecordCache<TileRecords> record_cache_;
  TileRecordCache<WidenedTileRecords> widened_cache_;
  SectionWriter section_{encoder_};
  /// The last that was asked for.
  Encoder::Request request_;
  Encoder::CommonFormat format_;

  Client client_;
  /// Into the plan's due views.
  std::size_t next_ = 0;
  std::optional<Serving> serving_;
  /// By seat.
  std::array<Encoder::WidenedRecord, protocol::tile_seats> widened_;
  bool is_last_ = false;
  bool has_full_room_ = false;
  std::size_t updates_ = 0;
  std::size_t avatar_bytes_ = 0;
  /// Whether any other view has been sent.
  bool has_sent_others_ = false;
};

}  // namespace shardless::gateway
