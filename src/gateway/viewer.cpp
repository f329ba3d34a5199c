#include "gateway/viewer.hpp"

#include "replicate/ticket.hpp"

namespace shardless::gateway {
namespace {

constexpr PartMask position_part = 1;

std::uint64_t field_key(const Lens::Node& node) { return (std::uint64_t{node.component} << 32U) | node.leaf; }

}  // namespace

std::optional<std::string> Viewer::follow_avatar(const std::shared_ptr<const Lens>& usual) {
  has_jumped_ = !lens_;
  bool may_have_other_interest =
      std::exchange(interests_version_, mirror_->interests_version()) != interests_version_;
  if (std::exchange(avatars_version_, mirror_->avatars_version()) != avatars_version_) {
    may_have_other_interest = true;
    self_ = mirror_->avatar_of(user_);
    const EntityId avatar = self_ != no_slot ? mirror_->id(self_) : EntityId{};
    has_jumped_ = std::exchange(avatar_, avatar) != avatar || has_jumped_;
  }
  origin_.reset();
  if (self_ != no_slot && (*mirror_)[self_].is_placed) origin_ = (*mirror_)[self_].position;
  if (origin_ && (*mirror_)[self_].is_urgent) {
    const std::uint64_t teleports = mirror_->tracks(self_, 0)[replicate::teleport_word].value();
    has_jumped_ = std::exchange(teleports_, teleports) != teleports || has_jumped_;
  }

  std::optional<std::string> problem;
  std::uint64_t interest_version = interest_version_;
  if (may_have_other_interest)
    interest_version = self_ != no_slot ? mirror_->personal(self_).interest_version : 0;
  if (std::exchange(interest_version_, interest_version) != interest_version || !lens_)
    problem = take_interest(usual);
  if (is_lens_new_ && !has_jumped_ && mirror_->frame() >= calm_until_) {
    has_jumped_ = true;
    calm_until_ = mirror_->frame() + catalogue_->ticks_in(1);
  }
  is_lens_new_ = is_lens_new_ && !has_jumped_;
  if (!lens_->referenced.empty() || !references_.empty()) read_references();
  return problem;
}

std::optional<std::string> Viewer::take_interest(const std::shared_ptr<const Lens>& usual) {
  std::optional<std::string> problem;
  try {
    lens_ = interest_version_ == 0 ? usual
                                   : std::make_shared<const Lens>(
                                         *catalogue_, decode<Interest>(mirror_->personal(self_).interest));
  } catch (const InputError& error) {
    lens_ = std::make_shared<const Lens>(*catalogue_, Interest{});
    problem = error.what();
  }
  nearest.resize(lens_->has_nearest ? lens_->watches.size() : 0);
  for (std::size_t index = 0; index < nearest.size(); ++index) {
    if (lens_->watches[index].nearest == 0) nearest[index].clear();
  }
  ++version_;
  is_lens_new_ = true;
  const std::uint64_t hash = problem ? combine(content_hash(*problem), avatar_.value) : 0;
  return std::exchange(problem_hash_, hash) != hash ? problem : std::nullopt;
}

void Viewer::read_references() {
  const auto each_leaf = [&](const auto& visit) {
    for (const Lens::Node& node : lens_->referenced) {
      const Track* tracks = self_ != no_slot ? mirror_->tracks(self_, node.component) : nullptr;
      for (std::uint32_t index = node.leaf; tracks != nullptr && index < node.leaf + node.leaves; ++index)
        visit(node, index, tracks[index].value());
    }
  };
  std::uint64_t hash = 0;
  each_leaf([&](const Lens::Node& node, std::uint32_t /*index*/, std::uint64_t value) {
    hash = combine(combine(hash, field_key(node)), value);
  });
  if (std::exchange(references_hash_, hash) == hash) return;

  references_.clear();
  each_leaf([&](const Lens::Node& node, std::uint32_t index, std::uint64_t value) {
    const replicate::Leaf& leaf = catalogue_->layout.components[node.component].leaves[index];
    std::vector<std::uint64_t> ids;
    if (leaf.word() == nullptr) {
      replicate::BitReader blob{mirror_->blob(self_, node.component, index).bytes};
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
  return mirror_->packed_size(slot, parts) > replicate::max_engine_message;
}

std::optional<Position> Viewer::centre_of(const Lens::Node& shape) const {
  if (!shape.is_relative) return shape.centre;
  return origin_ ? std::optional{*origin_ + shape.centre.xyz()} : std::nullopt;
}

std::optional<std::uint64_t> Viewer::value_of(const Lens::Node& node) const {
  if (node.kind == NodeKind::equals) return node.value;
  const Track* tracks = self_ != no_slot ? mirror_->tracks(self_, node.component) : nullptr;
  return tracks != nullptr ? std::optional{node.compared(tracks[node.leaf].value())} : std::nullopt;
}

bool Viewer::shape_holds(const Lens::Node& shape, const Position& position, bool is_held) const {
  const std::optional<Position> centre = centre_of(shape);
  if (!centre) return false;
  DVec3 offset = catalogue_->offset(*centre, position);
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

Verdict Viewer::judge_by_each_watch(SlotIndex slot, bool is_held, const Beat& beat, PartMask allowed,
                                    double squared_distance) const {
  Verdict verdict;
  for (const Lens::Watch& watch : lens_->watches) {
    if (watch.is_band && squared_distance > watch.squared_radius[is_held ? 1 : 0]) continue;
    const PartMask parts = allowed & watch.parts & ~verdict.wanted;
    if (parts == 0 || (!watch.is_band && !matches(watch.nodes.data(), slot, is_held))) continue;
    if (watch.nearest != 0 && !std::ranges::binary_search(nearest[&watch - lens_->watches.data()], slot))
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

bool Viewer::matches(const Lens::Node* node, SlotIndex slot, bool is_held) const {
  const Mirror::Outline& entity = (*mirror_)[slot];
  switch (node->kind) {
    case NodeKind::everything:
      return true;
    case NodeKind::self:
      return slot == self_;
    case NodeKind::owned:
      return mirror_->is_owned_by(slot, user_);
    case NodeKind::entity:
      return mirror_->id(slot).value == node->value;
    case NodeKind::has:
      return entity.kind->components.has(static_cast<TypeIndex>(node->component));
    case NodeKind::equals:
    case NodeKind::same: {
      const Track* tracks = mirror_->tracks(slot, node->component);
      return tracks != nullptr && value_of(*node) == node->compared(tracks[node->leaf].value());
    }
    case NodeKind::referenced:
      return std::ranges::binary_search(references_, std::pair{mirror_->id(slot).value, field_key(*node)});
    case NodeKind::negation:
      // The margin of what is left out keeps out those who are out already.
      return !matches(node + 1, slot, !is_held);
    case NodeKind::all_of:
    case NodeKind::any_of: {
      const bool decisive = node->kind == NodeKind::any_of;
      for (const Lens::Node* operand = node + 1; operand != node + node->size; operand += operand->size) {
        if (matches(operand, slot, is_held) == decisive) return decisive;
      }
      return !decisive;
    }
    default:
      return entity.is_placed && shape_holds(*node, entity.position, is_held);
  }
}

}  // namespace shardless::gateway
