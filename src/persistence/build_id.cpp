#include "persistence/build_id.hpp"

#include "persistence/file_hash.hpp"
#include "persistence/skipped_systems.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

constexpr std::string_view skips_mark = " with --skip-system ";
constexpr const char* edges_setting = "WorldOptions::edges";
constexpr const char* bounds_setting = "WorldOptions::bounds";
constexpr const char* tick_hz_setting = "WorldOptions::tick_hz";

std::string_view without_skips(std::string_view build) { return build.substr(0, build.find(skips_mark)); }

std::vector<SkippedSystem> skips_between(std::string_view build, std::uint64_t first, std::uint64_t last) {
  const std::size_t mark = build.find(skips_mark);
  if (mark == std::string_view::npos) return {};
  std::vector<SkippedSystem> skips = parse_skips(build.substr(mark + skips_mark.size()));
  std::erase_if(skips, [&](const SkippedSystem& skip) { return !skip.covers(first, last); });
  return skips;
}

std::string change_phrase(std::string_view name, std::string_view stored, std::string_view now) {
  return fmt::format("{} was {} and is now {}", name, stored, now);
}

}  // namespace

StoredSettings settings_of(const WorldOptions& world) {
  // This stops compiling when an option is added, which must then be stored too.
  const auto& [dimensions, split_height, edges, bounds, reach, tick_hz, attachment_reach] = world;
  return {{"WorldOptions::dimensions", fmt::to_string(dimensions)},
          {"WorldOptions::split_height", fmt::to_string(split_height)},
          {edges_setting, std::array{"open", "clamp", "wrap"}.at(static_cast<std::size_t>(edges))},
          {bounds_setting, fmt::format("({}, {}, {}) to ({}, {}, {})", bounds.min.x, bounds.min.y,
                                       bounds.min.z, bounds.max.x, bounds.max.y, bounds.max.z)},
          {"WorldOptions::reach", fmt::to_string(reach)},
          {tick_hz_setting, fmt::to_string(tick_hz)},
          {"WorldOptions::attachment_reach", fmt::to_string(attachment_reach)}};
}

StoredSettings settings_of(const Game& game, const StoredSettings& flags) {
  const detail::GameDefinition& definition = game.definition();
  StoredSettings settings = settings_of(definition.world);
  const auto add = [&](std::string_view option, std::string_view owner, const auto& value) {
    if (value) settings[fmt::format("the {} of {}", option, owner)] = fmt::to_string(*value);
  };
  for (const auto& layer : definition.layers) {
    add("period", "the layer " + layer.name, std::optional{layer.options.every});
    add("reach", "the layer " + layer.name, layer.options.reach);
  }
  for (const auto& component : definition.components) add("reach", component.type->name, component.reach);
  for (const auto& message : definition.messages) add("inbox_limit", message.type->name, message.inbox_limit);
  for (const auto& resource : definition.resources) {
    if (resource.kind == detail::ResourceDefinition::Kind::asset)
      settings[fmt::format("the hash of the asset {}", resource.name)] =
          fmt::format("{:016x}", resource.content_hash);
  }
  settings.insert(flags.begin(), flags.end());
  return settings;
}

std::string build_of(const Game& game, const std::string& code, const StoredSettings& flags) {
  ByteWriter rules;
  encode(rules, settings_of(game, flags));
  for (const auto* systems : {&game.definition().systems, &game.definition().background_systems}) {
    for (const auto& system : *systems) encode(rules, system.name);
  }
  const std::string skips = skips_text(skips_of(game));
  return fmt::format("{}-{:08x}{}{}", code.empty() ? program_hash() : code,
                     content_hash(rules.bytes()) >> 32U, skips.empty() ? "" : skips_mark, skips);
}

bool is_same_game(std::string_view build, std::string_view other) {
  return without_skips(build) == without_skips(other);
}

bool runs_alike(std::string_view build, std::string_view other, std::uint64_t first, std::uint64_t last) {
  return is_same_game(build, other) && skips_between(build, first, last) == skips_between(other, first, last);
}

std::vector<std::string> changed_settings(const StoredSettings& stored, const StoredSettings& now) {
  if (stored.empty()) return {};
  std::vector<std::string> changes;
  for (const auto& [name, value] : stored) {
    const auto found = now.find(name);
    if (found == now.end() || found->second != value)
      changes.push_back(change_phrase(name, value, found == now.end() ? "not set" : found->second));
  }
  for (const auto& [name, value] : now) {
    if (!stored.contains(name)) changes.push_back(change_phrase(name, "not set", value));
  }
  return changes;
}

std::string describe_other_build(const std::string& other, const std::string& build,
                                 const StoredSettings& settings, std::span<const Snapshot> snapshots) {
  const auto own = std::ranges::find_if(
      snapshots, [&](const Snapshot& snapshot) { return is_same_game(snapshot.manifest.build, other); });
  const std::vector<std::string> changes = own == snapshots.end()
                                               ? std::vector<std::string>{}
                                               : changed_settings(own->manifest.settings, settings);
  const auto code_of = [](std::string_view name) { return name.substr(0, without_skips(name).rfind('-')); };
  std::string builds = fmt::format("by build {}, and this is {}", other, build);
  if (changes.empty()) return builds;
  const std::string named = fmt::format("with other settings: {}", fmt::join(changes, ", "));
  return code_of(other) == code_of(build) ? named : fmt::format("{}, and {}", builds, named);
}

void check_world_options(const Manifest& manifest, const WorldOptions& world) {
  // That is refused with or without consent.
  if (manifest.dimensions != world.dimensions) return;
  const StoredSettings now = settings_of(world);
  std::vector<std::string> names{tick_hz_setting, edges_setting};
  if (world.edges == Edges::wrap) names.emplace_back(bounds_setting);
  for (const std::string& name : names) {
    const auto stored = manifest.settings.find(name);
    if (stored == manifest.settings.end() || stored->second == now.at(name)) continue;
    throw InputError(fmt::format(
        "{}, which gives what was saved another meaning; if that is meant, pass --allow-changed-options",
        change_phrase(name, stored->second, now.at(name))));
  }
}

}  // namespace shardless::persistence
