#pragma once

#include "persistence/services/call_keys.hpp"

#include <shardless/core/error.hpp>
#include <shardless/detail/base/codec.hpp>
#include <shardless/detail/base/function_ref.hpp>

/// The stored form of a snapshot: a manifest, and blocks of columns that it describes in full, so that they
/// can be read without the game. Any change to these structs, or to a type with the role `engine`, needs a
/// new `format_version` and a reader for the old one. So does one to the order of the enums in an
/// `Envelope`, or to how `PartialTally` and `ExactSum` encode themselves.
namespace shardless::persistence {

inline constexpr std::uint32_t format_version = 3;

/// What a later release has stored, which must not be taken for damage.
class NewerFormat : public InputError {
 public:
  using InputError::InputError;
};

/// Throws `NewerFormat`, or `InputError` for a version that there never was.
void check_format_version(std::uint64_t version);

/// How many fields a stored struct has gained at its end, in each version from 2 on.
using AddedFields = std::array<std::size_t, format_version - 1>;

/// Takes a manifest or a segment of any version, and returns its fields as today's version has them. Each
/// field that was added is one zero byte when it is empty.
Bytes upgraded(std::span<const std::byte> bytes, const AddedFields& added);

/// The game's flags and options, as texts by name.
using StoredSettings = std::map<std::string, std::string>;

struct StoredType {
  /// The engine's own are `id`, `envelope`, `area`, `totals`, `partial_totals` and `report`.
  enum class Role : std::uint8_t { engine, component, message, global };

  Role role = Role::engine;
  std::string name{};
  /// See `decode_shape`. A transient component has no fields.
  Bytes shape{};

  static void describe(auto& field) {
    field("role", &StoredType::role);
    field("name", &StoredType::name);
    field("shape", &StoredType::shape);
  }
};

struct StoredLayer {
  std::uint32_t every = 1;
  bool ends_run = false;

  static void describe(auto& field) {
    field("every", &StoredLayer::every);
    field("ends_run", &StoredLayer::ends_run);
  }
};

/// The blocks that one worker of a cluster wrote.
struct StoredPart {
  std::uint64_t blocks = 0;
  /// Its blocks number types in their own way. For each number, the place among the manifest's types.
  std::vector<std::uint32_t> types{};

  static void describe(auto& field) {
    field("blocks", &StoredPart::blocks);
    field("types", &StoredPart::types);
  }
};

struct Manifest {
  std::uint64_t tick = 0;
  std::uint64_t seed = 0;
  /// Both are empty for a snapshot that was imported.
  std::string build{};
  std::string state_hash{};
  /// In seconds since 1970.
  std::int64_t saved_at = 0;
  std::int32_t dimensions = 2;
  std::uint64_t entities = 0;
  std::uint64_t blocks = 0;
  std::vector<StoredType> types{};
  /// By name.
  std::map<std::string, std::uint64_t> asset_hashes{};
  std::map<std::string, StoredLayer> layers{};
  /// Empty if one process wrote it all. Globals and totals are in the first.
  std::vector<StoredPart> parts{};

  // Version 1 has none of the rest.
  StoredSettings settings{};
  /// For each path, how many `retyped` steps that keep its type the values have been through.
  std::optional<std::map<std::string, std::uint32_t>> conversions{};
  std::optional<CallKeys> call_keys{};
  /// The values of `KeepOptions::resume_before` that have acted.
  std::set<std::uint64_t> resumed_before{};

  static void describe(auto& field) {
    field("tick", &Manifest::tick);
    field("seed", &Manifest::seed);
    field("build", &Manifest::build);
    field("state_hash", &Manifest::state_hash);
    field("saved_at", &Manifest::saved_at);
    field("dimensions", &Manifest::dimensions);
    field("entities", &Manifest::entities);
    field("blocks", &Manifest::blocks);
    field("types", &Manifest::types);
    field("asset_hashes", &Manifest::asset_hashes);
    field("layers", &Manifest::layers);
    field("parts", &Manifest::parts);
    field("settings", &Manifest::settings);
    field("conversions", &Manifest::conversions);
    field("call_keys", &Manifest::call_keys);
    field("resumed_before", &Manifest::resumed_before);
  }
};

/// What the rows of a block are.
struct BlockLabel {
  /// The columns of each:
  /// - `entities`: `id`, then components. With a layer, they are spawns that have yet to land.
  /// - `global`: the value, in one row.
  /// - `totals`, `partial_totals`: the engine type of that name, in one row. `name` is the tally's.
  /// - `messages`: `envelope`, `area` and the value. `name` is one of `queue_names`.
  /// - `reports`: `report`, which is a `FaultReport` of a layer's run that has yet to land. Version 1 has
  /// none.
  enum class Kind : std::uint8_t { entities, global, totals, partial_totals, messages, reports };

  Kind kind = Kind::entities;
  std::string name{};
  /// Empty for the base layer.
  std::string layer{};
  bool returned = false;
  bool unclaimed = false;

  friend auto operator<=>(const BlockLabel&, const BlockLabel&) = default;
  static void describe(auto& field) {
    field("kind", &BlockLabel::kind);
    field("name", &BlockLabel::name);
    field("layer", &BlockLabel::layer);
    field("returned", &BlockLabel::returned);
    field("unclaimed", &BlockLabel::unclaimed);
  }
};

/// In the order of `MessageStage`. The values of the last are components.
inline constexpr std::array<std::string_view, 9> queue_names{
    "in_flight",   "delayed",         "timeouts",         "calls",          "waiting",
    "landing_now", "landing_delayed", "landing_timeouts", "landing_changes"};

struct Block {
  struct Values {
    /// Into the manifest's types.
    std::uint32_t type = 0;
    /// One encoded value for each row.
    Bytes bytes{};
  };

  BlockLabel label{};
  std::uint32_t rows = 0;
  std::vector<Values> columns{};
};

/// What a block is stored under.
inline std::uint64_t block_key(std::uint64_t part, std::uint64_t number) { return part << 32U | number; }
inline std::uint64_t part_of_block(std::uint64_t key) { return key >> 32U; }
/// `index` counts through all parts.
std::uint64_t block_key(const Manifest& manifest, std::uint64_t index);

Bytes seal_manifest(const Manifest& manifest);
Bytes seal_block(const Block& block, std::uint64_t tick, std::uint64_t key);

/// These throw `InputError`. A block is then known to have the columns that its label calls for.
Manifest open_manifest(std::span<const std::byte> sealed);
Block open_block(std::span<const std::byte> sealed, const Manifest& manifest, std::uint64_t index);

/// The steps of those after `unseal`.
Manifest decode_manifest(std::span<const std::byte> bytes);
Block decode_block(std::span<const std::byte> bytes, const Manifest& manifest, std::uint64_t part = 0);

using BlockSource = detail::FunctionRef<Block(std::uint64_t index)>;
using BlockSink = detail::FunctionRef<void(std::uint64_t key, Bytes sealed)>;

}  // namespace shardless::persistence
