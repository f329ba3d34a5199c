#pragma once

#include "client/replica/decoding_schema.hpp"

#include <variant>

namespace shardless::c {

/// Encoded bytes with their shape, whose fields are read and written by name. Getters give none, and setters
/// false, for an item that a list or optional lacks.
class DynamicValue {
 public:
  using Number = std::variant<double, std::int64_t, std::uint64_t>;
  /// As large as a message can be.
  static constexpr std::size_t max_bytes = std::size_t{512} << 10U;

  /// `decoding_schema` keeps the type and the shape alive.
  struct Kind {
    std::shared_ptr<const client_side::DecodingSchema> decoding_schema{};
    const protocol::WireType* type = nullptr;
    const Shape* shape = nullptr;
  };

  /// A number that has the same place in every value of its type.
  struct FixedNumber {
    const Shape* shape;
    std::size_t offset;

    double in(std::span<const std::byte> value) const;
  };

  /// It allocates nothing for a value that is no larger than an earlier one.
  void assign(const std::shared_ptr<const client_side::DecodingSchema>& decoding_schema,
              const protocol::WireType& type, std::span<const std::byte> bytes);
  void assign(Kind kind, Bytes bytes);
  void assign_zeros(Kind kind);
  /// Throws `UsageError` if nothing has been assigned.
  const Kind& kind() const;
  const Bytes& bytes() const { return bytes_; }

  /// `Wanted` is one of the kinds of `Number`.
  template <class Wanted>
  std::optional<Wanted> number(std::string_view path) const;
  /// None if its place can vary. Throws `UsageError` if the field is no number.
  std::optional<FixedNumber> fixed_number(std::string_view path) const;
  std::optional<std::string_view> text(std::string_view path) const;
  std::optional<std::size_t> count(std::string_view path) const;

  bool set_number(std::string_view path, Number number);
  bool set_text(std::string_view path, std::string_view text);
  bool set_count(std::string_view path, std::size_t count);

 private:
  struct Field;
  /// An optional stands for its value, unless `kinds` has optionals.
  Field field(std::string_view path, std::initializer_list<Shape::Kind> kinds, std::string_view wanted) const;
  bool replace(const Field& field, std::span<const std::byte> bytes);

  std::optional<Number> find_number(std::string_view path) const;

  struct KnownPath {
    const Shape* whole;
    std::string path;
    FixedNumber number;
  };

  Kind kind_;
  Bytes bytes_;
  /// Those of `kind_.decoding_schema` that have been asked for, since a game asks for the same of each
  /// entity.
  mutable std::vector<KnownPath> known_paths_;
};

}  // namespace shardless::c

// NOLINTNEXTLINE(readability-identifier-naming): its name in C
struct shardless_value : shardless::c::DynamicValue {};
