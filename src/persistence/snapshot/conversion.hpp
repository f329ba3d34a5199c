#pragma once

#include "persistence/snapshot/format.hpp"

#include <shardless/sim/migration.hpp>

namespace shardless::persistence {

/// A type or a field, as the game names it and as it was saved.
struct MatchedPath {
  std::string now;
  std::string stored;
  /// Whether its own name differs, beside those of the structs that hold it.
  bool is_renamed = false;

  static MatchedPath of_type(std::string_view name, std::string_view stored_name);
  MatchedPath field(const std::string& name, const std::string& stored_name) const;
};

/// Turns values that were saved with one shape into those of another, matching fields by name.
class Conversion {
 public:
  /// Throws `InputError`, naming the field, if the migrations leave a change unexplained. The shapes and the
  /// migrations must outlive it.
  Conversion(const Shape& stored, const Shape& now, const MatchedPath& path,
             const detail::Migrations& migrations, const Manifest& manifest);

  bool changes_nothing() const { return strategy_ == Strategy::copy && rescales_.empty(); }
  /// The paths of the saved fields that no field takes over, and of the fields that were not saved.
  const std::vector<std::string>& lost_fields() const { return lost_fields_; }
  const std::vector<std::string>& new_fields() const { return new_fields_; }
  /// New fields take their values from `initial`, an encoded value. If it is empty, they take their struct's.
  void convert(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial = {}) const;

 private:
  enum class Strategy : std::uint8_t { copy, retype, items, fields };

  void match_fields(const MatchedPath& path, const detail::Migrations& migrations, const Manifest& manifest);
  void reshape(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const;
  void reshape_items(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const;
  void reshape_fields(ByteReader& in, ByteWriter& out, std::span<const std::byte> initial) const;

  const Shape* stored_;
  const Shape* now_;
  Strategy strategy_ = Strategy::copy;
  const detail::Retype* retype_ = nullptr;
  /// Those that the save has yet to go through, in order.
  std::vector<const detail::Retype*> rescales_;
  /// The item, or the fields that were saved.
  std::vector<Conversion> parts_;
  std::vector<std::optional<std::size_t>> sources_;
  std::vector<std::string> lost_fields_;
  std::vector<std::string> new_fields_;
};

/// Whether the step changes a value but not its type, so that only a manifest can tell if it has been
/// applied.
inline bool is_rescale(const detail::Retype& step) { return step.from.same_as(step.to); }

/// Where among `stored_names` one of the former names of what is now at `path` is, if any is.
std::optional<std::size_t> find_former_name(const std::vector<std::string_view>& stored_names,
                                            const std::string& path, const detail::Migrations& migrations);
/// The same, unless its `name` of today is there.
std::optional<std::size_t> find_stored(const std::vector<std::string_view>& stored_names,
                                       std::string_view name, const std::string& path,
                                       const detail::Migrations& migrations);

/// For each field of the struct that is now at `path`, the stored field that it comes from, if any.
std::vector<std::optional<std::size_t>> find_sources(const Shape& stored, const Shape& now,
                                                     const std::string& path,
                                                     const detail::Migrations& migrations);

/// The encoded value of each field of a struct.
std::vector<std::span<const std::byte>> take_fields(const Shape& record, ByteReader& in);

/// Throws `UsageError` unless `path` leads to a field of the type, whose name it starts with. Returns its
/// shape. Dots before `name_size` are part of that name.
const Shape& follow_path(const Shape& type, std::string_view path, std::size_t name_size = 0);

}  // namespace shardless::persistence
