#include "cluster/membership/fingerprint.hpp"

#include "base/fields/shape_encoding.hpp"
#include "cell/plan/plan.hpp"
#include "persistence/journal/playback.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

Fingerprint Fingerprint::of(const Game& game, const std::string& code,
                            std::map<std::string, std::string> flags) {
  Fingerprint print{.flags = std::move(flags), .build = persistence::build_of(game, code)};
  const auto add = [&](std::string_view kind, std::string_view name, const Shape& shape) {
    print.contents[fmt::format("{} {}", kind, name)] = content_hash(encode_shape(shape));
  };
  const Plan plan{game.definition()};
  for (const auto& [kind, schema] :
       {std::pair{"component", &plan.components}, {"message", &plan.channels.types()}}) {
    for (std::size_t index = 0; index < schema->size(); ++index) {
      const Schema::Entry& entry = (*schema)[static_cast<TypeIndex>(index)];
      add(kind, entry.type->name, entry.shape);
    }
  }
  for (const auto& resource : plan.resources) {
    if (resource.plain_data != nullptr) add("global", resource.name, resource.plain_data->shape());
    if (resource.kind == detail::ResourceDefinition::Kind::asset)
      print.contents[fmt::format("asset {}", resource.name)] = resource.content_hash;
  }
  return print;
}

std::uint64_t Fingerprint::hash() const { return content_hash(encode(*this)); }

std::optional<std::string> Fingerprint::mismatch(const Fingerprint& cluster) const {
  // Flags come first, since they are often why an asset or the build differs.
  for (const auto& [name, value] : flags) {
    const auto theirs = cluster.flags.find(name);
    if (theirs != cluster.flags.end() && theirs->second != value)
      return fmt::format("{} is {:?} here and {:?} in the cluster", name, value, theirs->second);
  }
  for (const auto& [name, hash] : contents) {
    const auto theirs = cluster.contents.find(name);
    if (theirs == cluster.contents.end()) return fmt::format("the cluster's game lacks the {}", name);
    if (theirs->second != hash)
      return fmt::format("the {} has {} in the cluster", name,
                         name.starts_with("asset") ? "other content" : "other fields");
  }
  for (const auto& [name, hash] : cluster.contents) {
    if (!contents.contains(name)) return fmt::format("this game lacks the cluster's {}", name);
  }
  if (hash() != cluster.hash())
    return fmt::format("this is build {}, and the cluster runs {}", build, cluster.build);
  return std::nullopt;
}

}  // namespace shardless::cluster
