#include "gateway/interest/viewer.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {
namespace {

constexpr PartMask position_part = 1;

std::uint64_t field_key(const CompiledInterest::Node& node) {
  return (std::uint64_t{node.component} << 32U) | node.leaf;
}

}  // namespace

std::optional<std::string> Viewer::follow_avatar(const std::shared_ptr<const CompiledInterest>& usual) {
  has_jumped_ = !compiled_interest_;
  bool may_have_other_interest =
      std::exchange(interests_version_, entity_cache_->interests_version()) != interests_version_;
  if (std::exchange(avatars_version_, entity_cache_->avatars_version()) != avatars_version_) {
    may_have_other_interest = true;
    self_ = entity_cache_->avatar_of(user_);
    const EntityId avatar = self_ != no_slot ? entity_cache_->id(self_) : EntityId{};
    has_jumped_ = std::exchange(avatar_, avatar) != avatar || has_jumped_;
  }
  origin_.reset();
  if (self_ != no_slot && (*entity_cache_)[self_].is_placed) origin_ = (*entity_cache_)[self_].position;
  if (origin_ && (*entity_cache_)[self_].is_urgent) {
    const std::uint64_t teleports = entity_cache_->tracks(self_, 0)[protocol::teleport_word].value();
    has_jumped_ = std::exchange(teleports_, teleports) != teleports || has_jumped_;
  }

  std::optional<std::string> problem;
  std::uint64_t interest_version = interest_version_;
  if (may_have_other_interest)
    interest_version = self_ != no_slot ? entity_cache_->personal(self_).interest_version : 0;
  if (std::exchange(interest_version_, interest_version) != interest_version || !compiled_interest_)
    problem = take_interest(usual);
  if (is_compiled_interest_new_ && !has_jumped_ && entity_cache_->frame() >= calm_until_) {
    has_jumped_ = true;
    calm_until_ = entity_cache_->frame() + replication_schema_->ticks_in(1);
  }
  is_compiled_interest_new_ = is_compiled_interest_new_ && !has_jumped_;
  if (!compiled_interest_->referenced.empty() || !references_.empty()) read_references();
  return problem;
}

std::optional<std::string> Viewer::take_interest(const std::shared_ptr<const CompiledInterest>& usual) {
  std::optional<std::string> problem;
  try {
    compiled_interest_ =
        interest_version_ == 0
            ? usual
            : std::make_shared<const CompiledInterest>(
                  *replication_schema_, decode<Interest>(entity_cache_->personal(self_).interest));
  } catch (const InputError& error) {
    compiled_interest_ = std::make_shared<const CompiledInterest>(*replication_schema_, Interest{});
    problem = error.what();
  }
  nearest.resize(compiled_interest_->has_nearest ? compiled_interest_->watches.size() : 0);
  for (std::size_t index = 0; index < nearest.size(); ++index) {
    if (compiled_interest_->watches[index].nearest == 0) nearest[index].clear();
  }
  ++version_;
  is_compiled_interest_new_ = true;
  const std::uint64_t hash = problem ? combine(content_hash(*problem), avatar_.value) : 0;
  return std::exchange(problem_hash_, hash) != hash ? problem : std::nullopt;
}

void Viewer::read_references() {
  const auto each_leaf = [&](const auto& visit) {
    for (const CompiledInterest::Node& node : compiled_interest_->referenced) {
      const TrackedValue* tracks = self_ != no_slot ? entity_cache_->tracks(self_, node.component) : nullptr;
      for (std::uint32_t index = node.leaf; tracks != nullptr && index < node.leaf + node.leaves; ++index)
        visit(node, index, tracks[index].value());
    }
  };
  std::uint64_t hash = 0;
  each_leaf([&](const CompiledInterest::Node& node, std::uint32_t /*index*/, std::uint64_t value) {
    hash = combine(combine(hash, field_key(node)), value);
  });
  if (std::exchange(references_hash_, hash) == hash) return;

  references_.clear();
  each_leaf([&](const CompiledInterest::Node& node, std::uint32_t index, std::uint64_t value) {
    const protocol::Leaf& leaf = replication_schema_->layout.components[node.component].leaves[index];
    std::vector<std::uint64_t> ids;
    if (leaf.word() == nullptr) {
      protocol::BitReader blob{entity_cache_->blob(self_, node.component, index).bytes};
      ByteWriter unused;
      leaf.packer.unpack(blob, unused, &ids);
    } else if (leaf.word()->is_entity()) {
      ids.push_back(value);
    }
    for (const std::uint64_t id : ids) references_.emplace_back(id, field_key(node));
  });
  std::ranges::sort(references_);
  ++version_;
}

bool Viewer::is_too_large(SlotIndex slot, PartMask parts) const {
  return entity_cache_->packed_size(slot, parts) > transport::max_engine_message;
}

std::optional<Position> Viewer::centre_of(const CompiledInterest::Node& shape) const {
  if (!shape.is_relative) return shape.centre;
  return origin_ ? std::optional{*origin_ + shape.centre.xyz()} : std::nullopt;
}

std::optional<std::uint64_t> Viewer::value_of(const CompiledInterest::Node& node) const {
  if (node.kind == NodeKind::equals) return node.value;
  const TrackedValue* tracks = self_ != no_slot ? entity_cache_->tracks(self_, node.component) : nullptr;
  return tracks != nullptr ? std::optional{node.compared(tracks[node.leaf].value())} : std::nullopt;
}

bool Viewer::shape_holds(const CompiledInterest::Node& shape, const Position& position, bool is_held) const {
  const std::optional<Position> centre = centre_of(shape);
  if (!centre) return false;
  DVec3 offset = replication_schema_->offset(*centre, position);
  const double margin = is_held ? shape.margin : 0;
  if (shape.kind == NodeKind::box) {
    const DVec3 beyond = abs(offset) - shape.extent;
    return std::max({beyond.x, beyond.y, beyond.z}) <= margin;
  }
  if (shape.kind == NodeKind::cylinder) offset.z = 0;
  const double distance = length(offset);
  if (distance > shape.radius + margin) return false;
  if (shape.kind != NodeKind::cone) return true;
  return self_ != no_slot && dot(offset, direction_of(shape)) >= distance * shape.cosine;
}

Relevance Viewer::judge_by_each_watch(SlotIndex slot, bool is_held, const SendRound& beat, PartMask allowed,
                                      double squared_distance) const {
  Relevance verdict;
  for (const CompiledInterest::Watch& watch : compiled_interest_->watches) {
    if (watch.is_band && squared_distance > watch.squared_radius[is_held ? 1 : 0]) continue;
    const PartMask parts = allowed & watch.parts & ~verdict.wanted;
    if (parts == 0 || (!watch.is_band && !matches(watch.nodes.data(), slot, is_held))) continue;
    if (watch.nearest != 0 &&
        !std::ranges::binary_search(nearest[&watch - compiled_interest_->watches.data()], slot))
      continue;
    if (verdict.wanted != 0 && watch.period != verdict.period) verdict.is_even = false;
    if (verdict.wanted == 0 || (parts & position_part) != 0) verdict.period = watch.period;
    if (verdict.wanted == 0) verdict.weight = watch.weight;
    const std::uint32_t phase = beat.phase(slot, watch.period);
    verdict.wanted |= parts;
    verdict.due |= phase < beat.frames ? parts : 0;
    verdict.wait = std::min(verdict.wait, watch.period - phase);
    if (verdict.wanted == allowed) break;
  }
  return verdict;
}

bool Viewer::matches(const CompiledInterest::Node* node, SlotIndex slot, bool is_held) const {
  const EntityCache::Outline& entity = (*entity_cache_)[slot];
  switch (node->kind) {
    case NodeKind::everything:
      return true;
    case NodeKind::self:
      return slot == self_;
    case NodeKind::owned:
      return entity_cache_->is_owned_by(slot, user_);
    case NodeKind::entity:
      return entity_cache_->id(slot).value == node->value;
    case NodeKind::has:
      return entity.kind->components.has(static_cast<TypeIndex>(node->component));
    case NodeKind::equals:
    case NodeKind::same: {
      const TrackedValue* tracks = entity_cache_->tracks(slot, node->component);
      return tracks != nullptr && value_of(*node) == node->compared(tracks[node->leaf].value());
    }
    case NodeKind::referenced:
      return std::ranges::binary_search(references_,
                                        std::pair{entity_cache_->id(slot).value, field_key(*node)});
    case NodeKind::negation:
      // The margin of what is left out keeps out those who are out already.
      return !matches(node + 1, slot, !is_held);
    case NodeKind::all_of:
    case NodeKind::any_of: {
      const bool decisive = node->kind == NodeKind::any_of;
      for (const CompiledInterest::Node* operand = node + 1; operand != node + node->size;
           operand += operand->size) {
        if (matches(operand, slot, is_held) == decisive) return decisive;
      }
      return !decisive;
    }
    default:
      return entity.is_placed && shape_holds(*node, entity.position, is_held);
  }
}

}  // namespace shardless::gateway
