#include "client/c/dynamic_value.hpp"

#include "base/fields/field_path.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace shardless::c {
namespace {

using enum Shape::Kind;
constexpr auto number_kinds = {boolean, signed_integer, unsigned_integer, floating, entity};

void check_size(std::size_t size) {
  if (size > DynamicValue::max_bytes)
    throw UsageError(fmt::format("a value can have at most {} bytes", DynamicValue::max_bytes));
}

void write_zeros(const Shape& shape, ByteWriter& out) {
  if (shape.kind == record) {
    for (const Shape& part : shape.parts) write_zeros(part, out);
  } else if (shape.kind == array) {
    for (std::uint32_t item = 0; item < shape.size; ++item) write_zeros(shape.parts.front(), out);
  } else {
    constexpr std::uint64_t zero = 0;
    out.raw(&zero, shape.kind >= string ? 1 : shape.size);
  }
  check_size(out.size());
}

bool has_fixed_size(const Shape& shape) {
  return shape.kind != string && shape.kind != list && shape.kind != optional &&
         std::ranges::all_of(shape.parts, has_fixed_size);
}

double read_float(const Shape& shape, ByteReader in) {
  return shape.size == sizeof(float) ? in.number<float>() : in.number<double>();
}

DynamicValue::Number read_number(const Shape& shape, ByteReader in) {
  if (shape.kind == floating) return read_float(shape, in);
  if (shape.kind == boolean) return std::uint64_t{in.number<bool>() ? 1U : 0U};
  std::uint64_t word = 0;
  std::memcpy(&word, in.raw(shape.size).data(), shape.size);
  if (shape.kind == signed_integer) return protocol::sign_extended(word, 8 * shape.size);
  return word;
}

/// None if an integer cannot hold it exactly.
template <class Wanted>
std::optional<Wanted> converted(DynamicValue::Number number) {
  return std::visit(
      []<class Had>(Had had) -> std::optional<Wanted> {
        if constexpr (std::is_integral_v<Wanted> && std::is_integral_v<Had>) {
          if (!std::in_range<Wanted>(had)) return std::nullopt;
        } else if constexpr (std::is_integral_v<Wanted>) {
          const double end = std::ldexp(1.0, std::numeric_limits<Wanted>::digits);
          if (had != std::trunc(had) || had >= end || had < (std::is_signed_v<Wanted> ? -end : 0))
            return std::nullopt;
        }
        return static_cast<Wanted>(had);
      },
      number);
}

/// Its low bytes are the field's. None if that cannot hold the number.
std::optional<std::uint64_t> word_for(const Shape& shape, DynamicValue::Number number) {
  if (shape.kind == floating) {
    const double wide = *converted<double>(number);
    if (shape.size == sizeof wide)
      return std::isfinite(wide) ? std::optional{std::bit_cast<std::uint64_t>(wide)} : std::nullopt;
    if (!(std::abs(wide) <= std::numeric_limits<float>::max())) return std::nullopt;
    return std::bit_cast<std::uint32_t>(static_cast<float>(wide));
  }
  const unsigned bits = shape.kind == boolean ? 1 : 8 * shape.size;
  if (shape.kind == signed_integer) {
    const auto whole = converted<std::int64_t>(number);
    if (!whole || protocol::sign_extended(static_cast<std::uint64_t>(*whole), bits) != *whole)
      return std::nullopt;
    return static_cast<std::uint64_t>(*whole);
  }
  const auto whole = converted<std::uint64_t>(number);
  return whole && protocol::width_of(*whole) <= bits ? whole : std::nullopt;
}

std::string text_of(DynamicValue::Number number) {
  return std::visit([](auto had) { return fmt::format("{}", had); }, number);
}

}  // namespace

struct DynamicValue::Field {
  FieldPath path;
  const Shape* shape;
  /// How many optionals lie around `shape`.
  std::size_t optionals = 0;
  std::optional<std::span<const std::byte>> bytes{};
};

void DynamicValue::assign(const std::shared_ptr<const client_side::DecodingSchema>& decoding_schema,
                          const protocol::WireType& type, std::span<const std::byte> bytes) {
  if (decoding_schema != kind_.decoding_schema) assign({decoding_schema}, {});
  kind_.type = &type;
  kind_.shape = &type.shape;
  bytes_.assign(bytes.begin(), bytes.end());
}

void DynamicValue::assign(Kind kind, Bytes bytes) {
  if (kind.decoding_schema != kind_.decoding_schema) known_paths_.clear();
  kind_ = std::move(kind);
  bytes_ = std::move(bytes);
}

void DynamicValue::assign_zeros(Kind kind) {
  ByteWriter zeros;
  write_zeros(*kind.shape, zeros);
  assign(std::move(kind), zeros.take());
}

const DynamicValue::Kind& DynamicValue::kind() const {
  if (kind_.shape == nullptr) throw UsageError("the value is empty; read into it, or compose it");
  return kind_;
}

DynamicValue::Field DynamicValue::field(std::string_view path, std::initializer_list<Shape::Kind> kinds,
                                        std::string_view wanted) const {
  const FieldPath parsed{*kind().shape, path};
  Field found{parsed, &parsed.shape(), 0, parsed.find(bytes_)};
  for (; std::ranges::count(kinds, found.shape->kind) == 0; ++found.optionals) {
    if (found.shape->kind != optional)
      throw UsageError(fmt::format("the field {:?} of {} is not {}", path, kind_.type->name, wanted));
    found.shape = &found.shape->parts.front();
    const bool has_value = found.bytes && found.bytes->front() != std::byte{};
    found.bytes = has_value ? std::optional{found.bytes->subspan(1)} : std::nullopt;
  }
  return found;
}

bool DynamicValue::replace(const Field& field, std::span<const std::byte> bytes) {
  Bytes wrapped(field.optionals, std::byte{1});
  wrapped.insert(wrapped.end(), bytes.begin(), bytes.end());
  std::optional<Bytes> changed = field.path.replaced(bytes_, wrapped);
  if (!changed) return false;
  check_size(changed->size());
  bytes_ = std::move(*changed);
  return true;
}

double DynamicValue::FixedNumber::in(std::span<const std::byte> value) const {
  const ByteReader field{value.subspan(offset)};
  return shape->kind == floating ? read_float(*shape, field) : *converted<double>(read_number(*shape, field));
}

std::optional<DynamicValue::FixedNumber> DynamicValue::fixed_number(std::string_view path) const {
  const Field found = field(path, number_kinds, "a number");
  if (!found.bytes || !has_fixed_size(*kind_.shape)) return std::nullopt;
  return FixedNumber{found.shape, static_cast<std::size_t>(found.bytes->data() - bytes_.data())};
}

std::optional<DynamicValue::Number> DynamicValue::find_number(std::string_view path) const {
  for (const KnownPath& known : known_paths_) {
    if (known.whole == kind_.shape && known.path == path)
      return read_number(*known.number.shape, ByteReader{std::span{bytes_}.subspan(known.number.offset)});
  }
  const Field found = field(path, number_kinds, "a number");
  if (!found.bytes) return std::nullopt;
  constexpr std::size_t max_known_paths = 32;
  if (known_paths_.size() < max_known_paths && has_fixed_size(*kind_.shape))
    known_paths_.push_back({kind_.shape, std::string{path}, fixed_number(path).value()});
  return read_number(*found.shape, ByteReader{*found.bytes});
}

template <class Wanted>
std::optional<Wanted> DynamicValue::number(std::string_view path) const {
  const std::optional<Number> had = find_number(path);
  if (!had) return std::nullopt;
  if (const auto wanted = converted<Wanted>(*had)) return wanted;
  throw UsageError(fmt::format("the field {:?} of {} is {}, which that kind of integer cannot hold", path,
                               kind_.type->name, text_of(*had)));
}

template std::optional<double> DynamicValue::number(std::string_view) const;
template std::optional<std::int64_t> DynamicValue::number(std::string_view) const;
template std::optional<std::uint64_t> DynamicValue::number(std::string_view) const;

std::optional<std::string_view> DynamicValue::text(std::string_view path) const {
  const Field found = field(path, {string}, "a string");
  if (!found.bytes) return std::nullopt;
  ByteReader in{*found.bytes};
  const auto characters = in.raw(in.length());
  return std::string_view{reinterpret_cast<const char*>(characters.data()), characters.size()};
}

std::optional<std::size_t> DynamicValue::count(std::string_view path) const {
  const Field found = field(path, {array, list, optional}, "an array, list or optional");
  if (!found.bytes) return std::nullopt;
  ByteReader in{*found.bytes};
  return read_item_count(*found.shape, in);
}

bool DynamicValue::set_number(std::string_view path, Number number) {
  const Field found = field(path, number_kinds, "a number");
  const std::optional<std::uint64_t> word = word_for(*found.shape, number);
  if (!word)
    throw UsageError(
        fmt::format("the field {:?} of {} cannot hold {}", path, kind_.type->name, text_of(number)));
  return replace(found, std::as_bytes(std::span{&*word, 1}).first(found.shape->size));
}

bool DynamicValue::set_text(std::string_view path, std::string_view text) {
  check_size(text.size());
  return replace(field(path, {string}, "a string"), encode(std::string{text}));
}

bool DynamicValue::set_count(std::string_view path, std::size_t count) {
  const Field found = field(path, {list, optional}, "a list or optional");
  if (found.shape->kind == optional && count > 1)
    throw UsageError(fmt::format("the field {:?} of {} is an optional, and so has no {} items", path,
                                 kind_.type->name, count));
  if (!found.bytes) return false;
  ByteReader in{*found.bytes};
  const std::size_t had = read_item_count(*found.shape, in);
  ByteWriter out;
  out.count(count);
  for (std::size_t item = 0; item < count; ++item) {
    if (item < had) {
      const auto kept = take_value(found.shape->parts.front(), in);
      out.raw(kept.data(), kept.size());
    } else {
      write_zeros(found.shape->parts.front(), out);
    }
  }
  return replace(found, out.bytes());
}

}  // namespace shardless::c
