#pragma once

#include "ecs/column.hpp"
#include "persistence/snapshot/saved_interest.hpp"

#include <set>

namespace shardless::persistence {

/// Converts the values of one saved type to the game's.
struct TypeReader {
  /// Null if it is dropped, or the engine's.
  const ValueType* type = nullptr;
  Shape stored;
  Shape now;
  /// None if the values are left out.
  std::optional<Conversion> conversion;
  /// Null unless the values hold constraints.
  const InterestMigration* interests = nullptr;

  /// New fields take their values from `initial`, if there is one.
  void append(std::span<const std::byte> bytes, std::size_t count, Column& to,
              std::span<const std::byte> initial = {}) const;
};

/// Matches the types of a snapshot with the game's, by their names and the game's migrations.
class TypeReaders {
 public:
  /// Throws `InputError` for a change that the migrations leave unexplained. Both must outlive it.
  TypeReaders(const Plan& plan, const Manifest& manifest);
  TypeReaders(const TypeReaders&) = delete;
  TypeReaders& operator=(const TypeReaders&) = delete;

  /// By the index among the manifest's types.
  const TypeReader& operator[](std::size_t type) const { return readers_[type]; }
  /// The paths of the saved fields that the game lacks.
  std::set<std::string> lost_fields() const;

 private:
  void match_types(StoredType::Role role);

  const Plan& plan_;
  const Manifest& manifest_;
  InterestMigration interests_;
  /// Conversions point into them, so they never move.
  std::vector<TypeReader> readers_;
};

[[noreturn]] void refuse_missing_type(std::string_view role, std::string_view name);

/// Throws `InputError` if fields or tallies are both lost and gained, since that is most likely a rename.
void refuse_unexplained_loss(const Plan& plan, std::span<const std::string> lost,
                             std::span<const std::string> gained);

}  // namespace shardless::persistence
