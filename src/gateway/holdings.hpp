#pragma once

#include "core/prefetch.hpp"
#include "gateway/mirror.hpp"
#include "gateway/page_pool.hpp"

namespace shardless::gateway {

/// What a client calls an entity while it has it in view.
using Handle = std::uint32_t;
inline constexpr Handle no_handle = UINT32_MAX;

/// One entity in one client's view. In memory it is followed by the acknowledged frame of each part.
struct Holding {
  enum class Stage : std::uint8_t { vacant, entering, held, leaving };

  PartMask parts = 0;
  SlotIndex slot = no_slot;
  /// When it began to enter with these parts, or to leave. What was sent before then counts for nothing.
  FrameNumber since = 0;
  /// 0 if the client has never been told of it.
  FrameNumber sent = 0;
  /// For how many beats the budget has kept it back.
  std::uint16_t waited = 0;
  Stage stage = Stage::vacant;
  /// It does not wait for its turn.
  bool is_pressing : 1 = false;
  /// What was sent last had all that was not acknowledged, and is not known to be lost.
  bool is_covered : 1 = false;
  /// A record that is too large for a packet is on its way.
  bool is_in_message : 1 = false;

  FrameNumber* acknowledged() { return reinterpret_cast<FrameNumber*>(this + 1); }
};

/// The table of one client's holdings. There are thousands of these with thousands of rows, so it is kept
/// tight.
class Holdings {
 public:
  /// What the tables of one gateway share.
  struct Space {
    explicit Space(std::size_t parts)
        : stride(sizeof(Holding) + (((parts + 1) / 2) * 2 * sizeof(FrameNumber))) {}

    std::size_t stride;
    PagePool pages{page_rows * stride};
  };

  explicit Holdings(Space& space) : pool_(&space.pages), stride_(space.stride) {}
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;
  ~Holdings();

  /// One past the highest handle so far.
  Handle end() const { return static_cast<Handle>(turns_.size()); }
  std::size_t size() const { return turns_.size() - vacant_.size(); }
  Holding& operator[](Handle handle) { return *std::launder(reinterpret_cast<Holding*>(row(handle))); }

  void fetch_turns() const {
    fetch_ahead(turns_.data(), turns_.size());
    fetch_ahead(pages_.data(), pages_.size() * sizeof(std::byte*));
  }
  void fetch(Handle handle) const { fetch_ahead(row(handle), stride_); }
  void fetch_index(SlotIndex slot) const { fetch_ahead(&index_[home_of(slot)]); }

  Handle find(SlotIndex slot);
  /// Other holdings may move.
  Handle add(SlotIndex slot);
  void remove(Handle handle);

  /// How far ahead a turn can be set, and how many frames `list_due` can cover.
  static constexpr std::uint32_t max_wait = 127;
  void set_turn(Handle handle, FrameNumber frame) { turns_[handle] = static_cast<std::uint8_t>(frame); }
  /// Appends the handles whose turn is in one of the last `frames`, and some vacant ones.
  void list_due(FrameNumber frame, std::uint32_t frames, std::vector<Handle>& due) const;

 private:
  static constexpr Handle page_rows = 128;

  std::byte* row(Handle handle) const { return pages_[handle / page_rows] + (handle % page_rows * stride_); }
  std::size_t home_of(SlotIndex slot) const { return (slot * golden_gamma) >> index_shift_; }
  std::size_t after(std::size_t place) const { return (place + 1) & (index_.size() - 1); }
  std::size_t place_of(SlotIndex slot);

  PagePool* pool_;
  std::size_t stride_;
  std::vector<std::byte*> pages_;
  /// The lowest byte of the frame in which each is looked at again.
  std::vector<std::uint8_t> turns_;
  std::vector<Handle> vacant_;
  /// Open addressing by slot. An entry has the handle plus one, and above it the slot's lowest bits.
  std::vector<std::uint32_t> index_ = std::vector<std::uint32_t>(16);
  unsigned index_shift_ = 60;
};

}  // namespace shardless::gateway
