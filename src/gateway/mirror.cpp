#include "gateway/mirror.hpp"

#include "gateway/entity_writing.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {
namespace {

std::uint64_t read_word(const replicate::Word& word, ByteReader& in) {
  return replicate::low_bits(replicate::unzigzag(in.count()), word.bits());
}

}  // namespace

SlotIndex Mirror::find(EntityId id) const {
  const auto found = by_id_.find(id.value);
  return found == by_id_.end() ? no_slot : found->second;
}

SlotIndex Mirror::avatar_of(UserId user) const {
  const auto found = avatars_.lower_bound({user, {}});
  return found != avatars_.end() && found->first == user ? find(found->second) : no_slot;
}

void Mirror::apply(std::span<const Piece> pieces) {
  for (const Piece& piece : pieces)
    std::ranges::copy_if(piece.destroyed, std::back_inserter(destroyed_),
                         [&](EntityId id) { return find(id) != no_slot; });
  if (!pieces.front().has_entities) return;

  ++frame_;
  const double per_tick = catalogue_->options().teleport_distance;
  longest_move_ = (per_tick != 0 ? per_tick : catalogue_->plan.world.reach) *
                  static_cast<double>(pieces.front().tick - std::exchange(tick_, pieces.front().tick));
  for (const Piece& piece : pieces) {
    for (const Bytes& bytes : piece.entities) {
      for (ByteReader in{bytes}; in.remaining() != 0;) read_entities(in);
    }
  }
  for (const EntityId id : std::exchange(destroyed_, {})) release(find(id), Fate::destroyed);
  for (const Piece& piece : pieces) {
    for (const EntityId id : piece.released) release(find(id), Fate::released);
  }
  if (!std::exchange(expects_all_, false)) return;
  for (SlotIndex slot = 0; slot < slots(); ++slot) release(slot, Fate::released);
}

void Mirror::release(SlotIndex slot, Fate fate) {
  if (slot == no_slot || outlines_[slot].touched == frame_ || outlines_[slot].fate >= fate) return;
  list_avatar(slot, false);
  outlines_[slot].fate = fate;
  outlines_[slot].is_plain = false;
  make_urgent(slot);
  if (!std::exchange(details_[slot].is_listed_as_gone, true)) gone_.push_back(slot);
}

void Mirror::make_urgent(SlotIndex slot) {
  if (!std::exchange(outlines_[slot].is_urgent, true)) urgent_.push_back(slot);
}

void Mirror::settle() {
  for (const SlotIndex slot : urgent_) outlines_[slot].is_urgent = false;
  urgent_.clear();
  std::erase_if(gone_, [&](SlotIndex slot) {
    const bool is_back = outlines_[slot].fate == Fate::present;
    if (!is_back && holders_[slot] != 0) return false;
    details_[slot].is_listed_as_gone = false;
    if (is_back) return true;
    by_id_.erase(ids_[slot].value);
    outlines_[slot] = {};
    details_[slot] = {std::pmr::vector<Track>{memory_}};
    vacant_.push_back(slot);
    return true;
  });
}

const Mirror::Kind& Mirror::kind_of(const ComponentSet& components) {
  std::unique_ptr<Kind>& kind = kinds_[components];
  if (kind) return *kind;
  kind = std::make_unique<Kind>(Kind{components});
  for (std::size_t wire = 0; wire < catalogue_->components.size(); ++wire) {
    const bool has = components.has(catalogue_->components[wire]);
    kind->first_tracks.push_back(has ? kind->tracks : Kind::absent);
    if (!has) continue;
    kind->tracks += static_cast<std::uint32_t>(catalogue_->layout.components[wire].leaves.size());
    kind->parts |= catalogue_->layout.components[wire].parts;
  }
  has_always_relevant_ = has_always_relevant_ || components.has(catalogue_->always_component);
  return *kind;
}

SlotIndex Mirror::slot_for(EntityId id) {
  const auto [entry, is_new] = by_id_.try_emplace(id.value);
  if (!is_new) return entry->second;
  if (vacant_.empty()) {
    vacant_.push_back(slots());
    outlines_.emplace_back();
    ids_.emplace_back();
    details_.push_back({std::pmr::vector<Track>{memory_}});
    holders_.push_back(0);
    changes_.resize(changes_.size() + catalogue_->layout.parts.size());
  }
  entry->second = vacant_.back();
  vacant_.pop_back();
  ids_[entry->second] = id;
  return entry->second;
}

void Mirror::list_avatar(SlotIndex slot, bool is_listed) {
  const Outline& outline = outlines_[slot];
  if (outline.fate != Fate::present || !outline.kind->components.has(avatar_component)) return;
  ++avatars_version_;
  if (is_listed) {
    avatars_.emplace(outline.owner, ids_[slot]);
  } else {
    avatars_.erase({outline.owner, ids_[slot]});
  }
}

void Mirror::recast(SlotIndex slot, const Kind& kind, UserId owner) {
  Outline& outline = outlines_[slot];
  Details& details = details_[slot];
  list_avatar(slot, false);
  if (outline.kind != &kind) {
    std::pmr::vector<Track> recast_tracks(kind.tracks, memory_);
    for (std::size_t wire = 0; wire < kind.first_tracks.size() && outline.kind != nullptr; ++wire) {
      if (const Track* former = tracks(slot, wire);
          former != nullptr && kind.first_tracks[wire] != Kind::absent)
        std::copy_n(former, catalogue_->layout.components[wire].leaves.size(),
                    recast_tracks.begin() + kind.first_tracks[wire]);
    }
    details.tracks = std::move(recast_tracks);
    outline.tracks = details.tracks.data();
    std::erase_if(details.blobs,
                  [&](const auto& blob) { return kind.first_tracks[blob.first.first] == Kind::absent; });
  }
  if (!kind.components.has(avatar_component)) {
    details.personal.reset();
  } else if (!details.personal || outline.kind != &kind) {
    // A row that changes its table is sent whole.
    details.personal = std::make_unique<Personal>();
  }
  outline.kind = &kind;
  outline.parts = kind.parts;
  outline.owner = owner;
  outline.fate = Fate::present;
  outline.is_placed = kind.components.has(position_component);
  outline.is_always_relevant = kind.components.has(catalogue_->always_component);
  outline.is_plain = outline.is_placed && !outline.is_always_relevant;
  list_avatar(slot, true);
  make_urgent(slot);
}

void Mirror::read_entities(ByteReader& in) {
  const Kind& kind = kind_of(decode_components(catalogue_->plan.components, in));
  const ComponentSet included = decode_components(catalogue_->plan.components, in) & kind.components;
  const ComponentSet personal = personal_components(*catalogue_, kind.components) & included;
  absl::InlinedVector<std::size_t, 16> wires;
  for (std::size_t wire = 0; wire < catalogue_->components.size(); ++wire) {
    if (included.has(catalogue_->components[wire])) wires.push_back(wire);
  }
  arriving_.resize(in.length());
  for (SlotIndex& slot : arriving_) {
    slot = slot_for(decode<EntityId>(in));
    fetch_ahead(&outlines_[slot]);
  }
  for (std::size_t row = 0; row < arriving_.size(); ++row) {
    if (constexpr std::size_t ahead = 4; row + ahead < arriving_.size()) fetch_values(arriving_[row + ahead]);
    const SlotIndex slot = arriving_[row];
    const UserId owner{in.count()};
    Outline& outline = outlines_[slot];
    if (outline.kind != &kind || outline.owner != owner || outline.fate != Fate::present)
      recast(slot, kind, owner);
    const std::uint64_t mask = in.count();
    for (std::size_t index = 0; index < wires.size(); ++index) {
      if (index < masked_components && ((mask >> index) & 1U) == 0) continue;
      wires[index] == 0 ? read_position(slot, in) : read_component(slot, wires[index], in);
    }
    personal.each([&](TypeIndex component) {
      read_personal(*details_[slot].personal, component, in.raw(in.length()));
    });
    outline.touched = frame_;
  }
}

void Mirror::set(SlotIndex slot, std::size_t component, std::size_t leaf, std::uint64_t value) {
  const replicate::Leaf& described = catalogue_->layout.components[component].leaves[leaf];
  Track& track = outlines_[slot].tracks[outlines_[slot].kind->first_tracks[component] + leaf];
  if (track.changed() == 0) {
    track = {value, frame_};
  } else if (!track.set(value, described.word() != nullptr ? described.word()->bits() : 64, frame_)) {
    return;
  }
  if (described.audience != Audience::nobody)
    changes_[(slot * catalogue_->layout.parts.size()) + described.part] = frame_;
}

void Mirror::read_component(SlotIndex slot, std::size_t component, ByteReader& in) {
  const std::vector<replicate::Leaf>& leaves = catalogue_->layout.components[component].leaves;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (const replicate::Word* word = leaves[leaf].word()) {
      set(slot, component, leaf, read_word(*word, in));
      continue;
    }
    const std::uint64_t bits = in.count();
    const ByteView bytes = in.raw((bits / 8) + (bits % 8 != 0 ? 1 : 0));
    set(slot, component, leaf, content_hash(bytes));
    if (tracks(slot, component)[leaf].changed() == frame_)
      details_[slot].blobs[{component, leaf}] = {{bytes.begin(), bytes.end()}, bits};
  }
}

void Mirror::read_position(SlotIndex slot, ByteReader& in) {
  const std::vector<replicate::Leaf>& leaves = catalogue_->layout.components.front().leaves;
  Position position;
  for (int axis = 0; axis < 3; ++axis) {
    const replicate::Word& word = *leaves[axis].word();
    const std::uint64_t value = read_word(word, in);
    position[axis] = word.value_of(value);
    set(slot, 0, axis, value);
  }
  const replicate::Word& counter = *leaves[replicate::teleport_word].word();
  const std::uint64_t declared = read_word(counter, in);
  const DVec3 move = catalogue_->offset(std::exchange(outlines_[slot].position, position), position);
  const bool has_teleported =
      outlines_[slot].teleports != declared || dot(move, move) > longest_move_ * longest_move_;
  outlines_[slot].teleports = declared % 16;
  const std::uint64_t count = tracks(slot, 0)[replicate::teleport_word].value() + (has_teleported ? 1 : 0);
  set(slot, 0, replicate::teleport_word, replicate::low_bits(count, counter.bits()));
  if (has_teleported) make_urgent(slot);
}

void Mirror::read_personal(Personal& personal, TypeIndex component, ByteView bytes) {
  if (component == orientation_component) {
    personal.facing = decode<Orientation>(bytes).rotate({1, 0, 0});
  } else if (component == subscriptions_component) {
    personal.subscriptions = decode<Subscriptions>(bytes);
  } else if (!std::ranges::equal(bytes, personal.interest)) {
    personal.interest.assign(bytes.begin(), bytes.end());
    personal.interest_version = ++interest_versions_;
  }
}

}  // namespace shardless::gateway
