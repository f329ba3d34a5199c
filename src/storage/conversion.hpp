#pragma once

#include <shardless/sim/migration.hpp>

namespace shardless::storage {

/// Turns values that were saved with one shape into those of another, matching fields by name.
class Conversion {
 public:
  /// `path` is the type's name now. Throws `InputError`, naming the field, if the migrations leave a change
  /// unexplained. The arguments must outlive it.
  Conversion(const Shape& stored, const Shape& now, const std::string& path,
             const detail::Migrations& migrations);

  bool changes_nothing() const { return way_ == Way::copy; }
  /// The paths of the saved fields that no field takes over.
  const std::vector<std::string>& lost_fields() const { return lost_fields_; }
  void convert(ByteReader& in, ByteWriter& out) const;

 private:
  enum class Way : std::uint8_t { copy, retype, items, fields };

  void match_fields(const std::string& path, const detail::Migrations& migrations);

  const Shape* stored_;
  const Shape* now_;
  Way way_ = Way::copy;
  const detail::Retype* retype_ = nullptr;
  /// The item, or the fields that were saved.
  std::vector<Conversion> parts_;
  /// For each field now, the stored field that it comes from, if any.
  std::vector<std::optional<std::size_t>> sources_;
  std::vector<std::string> lost_fields_;
};

/// The name that what is now at `path` has among `stored_names`, if it is there at all.
std::optional<std::size_t> find_stored(const std::vector<std::string_view>& stored_names,
                                       const std::string& path, const detail::Migrations& migrations);

/// Throws `UsageError` unless `path` leads to a field of the type, whose name it starts with. Returns its
/// shape.
const Shape& follow_path(const Shape& type, std::string_view path);

}  // namespace shardless::storage
