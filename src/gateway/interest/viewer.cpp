#include "gateway/interest/viewer.hpp"

namespace shardless::gateway {

std::optional<std::string> Viewer::follow_avatar(
    const std::shared_ptr<const CompiledInterest>& default_interest) {
  needs_full_scan_ = !interest_;
  bool may_have_other_interest =
      std::exchange(interests_version_, entities_->interests_version()) != interests_version_;
  if (std::exchange(avatars_version_, entities_->avatars_version()) != avatars_version_) {
    may_have_other_interest = true;
    self_ = entities_->avatar_of(user_);
    const EntityId avatar = self_ != no_slot ? entities_->id(self_) : EntityId{};
    needs_full_scan_ = std::exchange(avatar_, avatar) != avatar || needs_full_scan_;
  }
  const EntityId space = self_ != no_slot ? entities_->space_of(self_) : EntityId{};
  has_changed_space_ = std::exchange(space_, space) != space;
  if (has_changed_space_) {
    needs_full_scan_ = true;
    ++version_;
  }
  origin_.reset();
  if (self_ != no_slot && (*entities_)[self_].is_placed) origin_ = (*entities_)[self_].position;
  if (origin_ && (*entities_)[self_].is_urgent) {
    const std::uint64_t teleports = entities_->leaf_values(self_, 0)[protocol::teleports_leaf].value();
    needs_full_scan_ = std::exchange(teleports_, teleports) != teleports || needs_full_scan_;
  }

  std::optional<std::string> problem;
  std::uint64_t interest_version = interest_version_;
  if (may_have_other_interest)
    interest_version = self_ != no_slot ? entities_->avatar_data(self_).interest_version : 0;
  has_other_interest_ = std::exchange(interest_version_, interest_version) != interest_version || !interest_;
  if (has_other_interest_) problem = take_interest(default_interest);
  if (is_interest_new_ && !needs_full_scan_ && entities_->frame() >= next_full_scan_) {
    needs_full_scan_ = true;
    next_full_scan_ = entities_->frame() + schema_->ticks_in(1);
  }
  is_interest_new_ = is_interest_new_ && !needs_full_scan_;
  if (!interest_->referenced.empty() || !references_.empty()) read_references();
  return problem;
}

std::optional<std::string> Viewer::take_interest(
    const std::shared_ptr<const CompiledInterest>& default_interest) {
  std::optional<std::string> problem;
  try {
    interest_ = interest_version_ == 0
                    ? default_interest
                    : std::make_shared<const CompiledInterest>(
                          *schema_, decode<Interest>(entities_->avatar_data(self_).interest));
  } catch (const InputError& error) {
    interest_ = std::make_shared<const CompiledInterest>(*schema_, Interest{});
    problem = error.what();
  }
  nearest.resize(interest_->has_nearest ? interest_->watches.size() : 0);
  for (std::size_t index = 0; index < nearest.size(); ++index) {
    if (interest_->watches[index].nearest == 0) nearest[index] = {};
  }
  ++version_;
  is_interest_new_ = true;
  const std::uint64_t hash = problem ? combine(content_hash(*problem), avatar_.value) : 0;
  return std::exchange(problem_hash_, hash) != hash ? problem : std::nullopt;
}

void Viewer::read_references() {
  const auto each_leaf = [&](const auto& visit) {
    for (const CompiledInterest::Node& node : interest_->referenced) {
      const TrackedValue* leaf_values =
          self_ != no_slot ? entities_->leaf_values(self_, node.component) : nullptr;
      for (std::uint32_t index = node.leaf; leaf_values != nullptr && index < node.leaf + node.leaves;
           ++index)
        visit(node, index, leaf_values[index].value());
    }
  };
  std::uint64_t hash = 0;
  each_leaf([&](const CompiledInterest::Node& node, std::uint32_t /*index*/, std::uint64_t value) {
    hash = combine(combine(hash, field_key(node)), value);
  });
  if (std::exchange(references_hash_, hash) == hash) return;

  references_.clear();
  each_leaf([&](const CompiledInterest::Node& node, std::uint32_t index, std::uint64_t value) {
    const protocol::Leaf& leaf = schema_->layout.components[node.component].leaves[index];
    std::vector<std::uint64_t> ids;
    if (leaf.quantiser() == nullptr) {
      protocol::BitReader blob{entities_->blob(self_, node.component, index).bytes};
      ByteWriter unused;
      leaf.packer.unpack(blob, unused, &ids);
    } else if (leaf.quantiser()->is_entity()) {
      ids.push_back(value);
    }
    for (const std::uint64_t id : ids) references_.emplace_back(id, field_key(node));
  });
  std::ranges::sort(references_);
  ++version_;
}

std::optional<Position> Viewer::centre_of(const CompiledInterest::Node& shape) const {
  if (!shape.is_relative) return shape.centre;
  return origin_ ? std::optional{*origin_ + shape.centre.xyz()} : std::nullopt;
}

std::optional<std::uint64_t> Viewer::value_of(const CompiledInterest::Node& node) const {
  if (node.kind == NodeKind::equals) return node.value;
  const TrackedValue* leaf_values =
      self_ != no_slot ? entities_->leaf_values(self_, node.component) : nullptr;
  return leaf_values != nullptr ? std::optional{node.compared(leaf_values[node.leaf].value())} : std::nullopt;
}

}  // namespace shardless::gateway
