#include "base/fields/shape_encoding.hpp"
#include "tool/commands.hpp"
#include "tool/json_writing.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

namespace shardless::tool {
namespace {

/// Ticks that one build ran without a gap.
struct JournalRange {
  std::uint64_t first_tick;
  std::uint64_t last_tick;
  std::string build;
  std::size_t inputs = 0;
};

struct Listing {
  std::vector<persistence::Snapshot> snapshots;
  std::vector<JournalRange> journal;
  /// Those of the newest snapshot.
  std::vector<ContentType> types;
  persistence::StoredSettings settings;
  std::size_t damaged_parts = 0;
};

Listing read_listing(persistence::Storage& storage) {
  Listing listing;
  std::vector<persistence::SnapshotId> damaged;
  listing.snapshots = persistence::list_snapshots(storage, &damaged);
  listing.damaged_parts = damaged.size();
  std::vector<JournalRange>& journal = listing.journal;
  for (const persistence::StoredSegment& stored : storage.journal_after(0)) {
    try {
      const persistence::Segment segment = persistence::open_segment(stored);
      if (journal.empty() || journal.back().build != segment.build ||
          journal.back().last_tick + 1 != segment.first_tick)
        journal.push_back({segment.first_tick, segment.last_tick, segment.build});
      journal.back().last_tick = segment.last_tick;
      journal.back().inputs += segment.input_count();
    } catch (const InputError&) {
      ++listing.damaged_parts;
    }
  }
  if (listing.snapshots.empty()) return listing;
  listing.settings = listing.snapshots.back().manifest.settings;
  for (const auto& [role, name, shape] : listing.snapshots.back().manifest.types)
    listing.types.push_back({role, name, decode_shape(shape)});
  std::ranges::sort(listing.types, {}, &ContentType::name);
  return listing;
}

std::string utc_text(std::time_t seconds) {
  std::tm parts{};
  if (gmtime_r(&seconds, &parts) == nullptr) return "unknown";
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

void print_as_text(const Listing& listing) {
  print_line(listing.snapshots.empty() ? "snapshots: none" : "snapshots:");
  for (const auto& [id, manifest] : listing.snapshots) {
    const std::string origin =
        manifest.build.empty() ? "imported"
                               : fmt::format("build {}, state hash {}", manifest.build, manifest.state_hash);
    print_line(fmt::format("  tick {}: {}, seed {}, saved {}, {}", manifest.tick,
                           counted(manifest.entities, "entity", "entities"), manifest.seed,
                           utc_text(manifest.saved_at), origin));
  }
  print_line(listing.journal.empty() ? "journal: none" : "journal:");
  for (const auto& [first, last, build, inputs] : listing.journal)
    print_line(fmt::format("  ticks {} to {}: {}, build {}", first, last, counted(inputs, "input"), build));
  if (!listing.settings.empty()) print_line("settings:");
  for (const auto& [name, value] : listing.settings) print_line(fmt::format("  {}: {}", name, value));
  for (const Role role : game_roles) {
    if (std::ranges::count(listing.types, role, &ContentType::role) != 0)
      print_line(fmt::format("{}:", heading_for(role)));
    for (const ContentType& type : listing.types) {
      if (type.role != role) continue;
      std::vector<std::string> fields;
      fields.reserve(type.shape.parts.size());
      for (const Shape& field : type.shape.parts) fields.push_back(field.name + ": " + shape_text(field));
      print_line(fmt::format("  {} {{{}}}", type.name, fmt::join(fields, ", ")));
    }
  }
}

void print_as_json(const Listing& listing) {
  JsonWriter out;
  out.begin_object(line_per_member).key("snapshots").begin_array(line_per_member);
  for (const auto& [id, manifest] : listing.snapshots) {
    out.begin_object();
    write_value(out.key("tick"), manifest.tick);
    write_value(out.key("entities"), manifest.entities);
    write_value(out.key("seed"), manifest.seed);
    out.key("saved_at").string(utc_text(manifest.saved_at));
    write_value(out.key("build"), manifest.build);
    write_value(out.key("state_hash"), manifest.state_hash);
    out.end_object();
  }
  out.end_array().key("journal").begin_array(line_per_member);
  for (const auto& [first, last, build, inputs] : listing.journal) {
    out.begin_object();
    write_value(out.key("first_tick"), first);
    write_value(out.key("last_tick"), last);
    write_value(out.key("inputs"), inputs);
    write_value(out.key("build"), build);
    out.end_object();
  }
  out.end_array();
  write_map(out, "settings", listing.settings);
  std::set<const ContentType*> types;
  for (const ContentType& type : listing.types) types.insert(&type);
  write_types(out, types);
  write_value(out.key("damaged_parts"), listing.damaged_parts);
  print(out.end_object().take() + '\n');
}

}  // namespace

void list_world(const std::string& location, bool as_json, const NatsOptions& nats) {
  const auto storage = persistence::open_location(location, nats);
  const Listing listing = persistence::naming_file(storage->name(), [&] { return read_listing(*storage); });
  if (as_json) {
    print_as_json(listing);
  } else {
    print_as_text(listing);
  }
  if (listing.damaged_parts != 0)
    warn(fmt::format("{}: left out {}; see shardless verify", storage->name(),
                     counted(listing.damaged_parts, "damaged part")));
}

}  // namespace shardless::tool
