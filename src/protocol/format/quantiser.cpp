#include "protocol/format/quantiser.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace shardless::protocol {
namespace {

using PackingKind = Packing::Kind;

constexpr double full_turn = 2 * std::numbers::pi;
/// Up to it, a double holds every integer.
constexpr double most_steps = 0x1p53;
/// No number of a unit quaternion but its largest can be larger.
constexpr double second_largest = 1 / std::numbers::sqrt2;

/// A NaN becomes the allowed value nearest to zero.
double rounded_within(double value, double least, double most) {
  // Adding it rounds halves to even. Without SSE4.1, `std::nearbyint` is a call.
  constexpr double rounder = 0x1.8p52;
  if (std::abs(value) < 0x1p51) return std::clamp((value + rounder) - rounder, least, most);
  return std::clamp(std::isnan(value) ? 0 : std::nearbyint(value), least, most);
}

/// Most angles are already, and `std::remainder` is slow.
double within_half_a_turn(double angle) {
  return std::abs(angle) <= full_turn / 2 ? angle : std::remainder(angle, full_turn);
}

std::uint64_t read_unsigned(ByteReader& in, unsigned size) {
  if (size == 1) return in.number<std::uint8_t>();
  if (size == 2) return in.number<std::uint16_t>();
  return size == 4 ? in.number<std::uint32_t>() : in.number<std::uint64_t>();
}

/// The sizes of its numbers, or none if it holds anything but floats.
std::vector<unsigned> floats_in(const Shape& shape) {
  if (shape.kind == Shape::Kind::floating) return {shape.size};
  if (shape.kind == Shape::Kind::array && shape.size <= 4 &&
      shape.parts.front().kind == Shape::Kind::floating)
    return std::vector<unsigned>(shape.size, shape.parts.front().size);
  std::vector<unsigned> sizes;
  if (shape.kind != Shape::Kind::record) return sizes;
  for (const Shape& part : shape.parts) {
    const std::vector<unsigned> inner = floats_in(part);
    if (inner.empty()) return {};
    sizes.insert(sizes.end(), inner.begin(), inner.end());
  }
  return sizes;
}

void require_of_packing(bool holds, std::string_view rule) {
  if (!holds) throw InputError(std::string{rule});
}

}  // namespace

bool Quantiser::fits(const Shape& shape, const Packing& packing) {
  if (shape.kind <= Shape::Kind::entity) return true;
  if (packing.kind != PackingKind::quaternion) return false;
  const std::vector<unsigned> sizes = floats_in(shape);
  return sizes.size() == 4 && std::ranges::count(sizes, sizes.front()) == 4;
}

Quantiser::Quantiser(const Shape& shape, const Packing& packing)
    : number_(shape.kind), size_(shape.size), packing_(packing) {
  if (number_ == Shape::Kind::boolean || number_ == Shape::Kind::entity) packing_ = {};
  switch (packing_.kind) {
    case PackingKind::exact:
      bits_ = number_ == Shape::Kind::boolean ? 1 : 8 * size_;
      return;
    case PackingKind::quantised:
      require_of_packing(packing.step > 0 && std::isfinite(packing.step), "quantised needs a step above 0");
      bits_ = 64;
      return;
    case PackingKind::ranged: {
      const double steps = std::nearbyint((packing.max - packing.min) / packing.step);
      require_of_packing(
          packing.step > 0 && steps >= 1 && steps <= most_steps,
          "ranged needs a step above 0, and 1 to 2^53 steps from min to max; flags takes 1 to 32 bits");
      bits_ = width_of(static_cast<std::uint64_t>(steps));
      return;
    }
    case PackingKind::angle:
      require_of_packing(is_continuous() && packing.bits >= 2 && packing.bits <= 32,
                         "angle is for a float or a double, and takes 2 to 32 bits");
      bits_ = packing.bits;
      return;
    case PackingKind::quaternion:
      require_of_packing(number_ > Shape::Kind::entity && packing.bits >= 2 && packing.bits <= 20,
                         "quaternion is for four floats or four doubles, and takes 2 to 20 bits");
      number_ = Shape::Kind::floating;
      size_ = floats_in(shape).front();
      bits_ = 2 + (3 * packing.bits);
      return;
  }
  throw InputError("there is no such packing");
}

bool Quantiser::has_length() const {
  const bool is_integer = number_ == Shape::Kind::signed_integer || number_ == Shape::Kind::unsigned_integer;
  return packing_.kind == PackingKind::quantised ||
         (packing_.kind == PackingKind::exact && is_integer && size_ > 2);
}

bool Quantiser::is_signed() const {
  return packing_.kind == PackingKind::quantised || number_ == Shape::Kind::signed_integer;
}

double Quantiser::read_value(ByteReader& in) const {
  if (is_continuous()) return size_ == 4 ? in.number<float>() : in.number<double>();
  const std::uint64_t raw = read_unsigned(in, size_);
  return number_ == Shape::Kind::signed_integer ? static_cast<double>(sign_extended(raw, 8 * size_))
                                                : static_cast<double>(raw);
}

void Quantiser::write_value(double value, ByteWriter& out) const {
  if (is_continuous()) return size_ == 4 ? out.number(static_cast<float>(value)) : out.number(value);
  const bool has_sign = number_ == Shape::Kind::signed_integer;
  const double beyond = std::ldexp(1, static_cast<int>(8 * size_) - (has_sign ? 1 : 0));
  const double held = rounded_within(value, has_sign ? -beyond : 0, std::nextafter(beyond, 0));
  const auto raw = has_sign ? static_cast<std::uint64_t>(static_cast<std::int64_t>(held))
                            : static_cast<std::uint64_t>(held);
  out.raw(&raw, size_);
}

std::uint64_t Quantiser::pack(ByteReader& in) const {
  double steps = 0;
  switch (packing_.kind) {
    case PackingKind::exact: {
      const std::uint64_t raw = read_unsigned(in, size_);
      return number_ == Shape::Kind::boolean ? std::min<std::uint64_t>(raw, 1) : raw;
    }
    case PackingKind::quaternion:
      return pack_quaternion(in);
    case PackingKind::quantised:
      steps = read_value(in) / packing_.step;
      break;
    case PackingKind::ranged:
      steps = (std::clamp(read_value(in), packing_.min, packing_.max) - packing_.min) / packing_.step;
      break;
    case PackingKind::angle:
      steps = read_value(in) / full_turn * static_cast<double>(std::uint64_t{1} << bits_);
      break;
  }
  const auto whole = static_cast<std::int64_t>(rounded_within(steps, -most_steps, most_steps));
  return low_bits(static_cast<std::uint64_t>(whole), bits_);
}

[[gnu::flatten]] void Quantiser::pack_each(std::span<ByteReader> readers,
                                           std::span<std::uint64_t> words) const {
  // No word can overwrite a copy, so its members stay in registers.
  const Quantiser own = *this;
  for (std::size_t index = 0; index < readers.size(); ++index) words[index] = own.pack(readers[index]);
}

double Quantiser::value_of(std::uint64_t word) const {
  switch (packing_.kind) {
    case PackingKind::quantised:
      return static_cast<double>(static_cast<std::int64_t>(word)) * packing_.step;
    case PackingKind::ranged:
      return std::min(packing_.min + (static_cast<double>(word) * packing_.step), packing_.max);
    case PackingKind::angle:
      return static_cast<double>(sign_extended(word, bits_)) * full_turn /
             static_cast<double>(std::uint64_t{1} << bits_);
    default:
      ByteReader raw{std::as_bytes(std::span{&word, 1})};
      return read_value(raw);
  }
}

[[gnu::noinline]] std::uint64_t Quantiser::pack_quaternion(ByteReader& in) const {
  Quaternion numbers{};
  for (double& number : numbers) number = read_value(in);
  const auto largest = static_cast<unsigned>(
      std::ranges::max_element(numbers, {}, [](double number) { return std::abs(number); }) -
      numbers.begin());
  const double length = std::hypot(std::hypot(numbers[0], numbers[1]), std::hypot(numbers[2], numbers[3]));
  // An odd number of levels holds zero exactly.
  const auto half = static_cast<double>((1U << (packing_.bits - 1U)) - 1);
  const double scale = std::copysign(half / second_largest / length, numbers[largest]);
  std::uint64_t word = largest;
  for (unsigned index = 0, shift = 2; index < 4; ++index) {
    if (index == largest) continue;
    word |= static_cast<std::uint64_t>(rounded_within(numbers[index] * scale, -half, half) + half) << shift;
    shift += packing_.bits;
  }
  return word;
}

Quantiser::Quaternion Quantiser::quaternion_of(std::uint64_t word) const {
  const auto half = static_cast<double>((1U << (packing_.bits - 1U)) - 1);
  const auto largest = static_cast<unsigned>(word & 3U);
  Quaternion numbers{};
  double rest = 1;
  for (unsigned index = 0, shift = 2; index < 4; ++index) {
    if (index == largest) continue;
    numbers[index] =
        (static_cast<double>(low_bits(word >> shift, packing_.bits)) - half) / half * second_largest;
    rest -= numbers[index] * numbers[index];
    shift += packing_.bits;
  }
  numbers[largest] = std::sqrt(std::max(rest, 0.0));
  return numbers;
}

void Quantiser::unpack(std::uint64_t word, ByteWriter& out) const {
  if (packing_.kind == PackingKind::exact) return out.raw(&word, size_);
  if (!is_quaternion()) return write_value(value_of(word), out);
  for (const double number : quaternion_of(word)) write_value(number, out);
}

void Quantiser::unpack_between(std::uint64_t from, std::uint64_t to, double share, ByteWriter& out) const {
  if (from == to) return unpack(from, out);
  if (is_quaternion()) {
    const Quaternion start = quaternion_of(from);
    Quaternion mixed = quaternion_of(to);
    double alike = 0;
    for (std::size_t index = 0; index < 4; ++index) alike += start[index] * mixed[index];
    double squares = 0;
    for (std::size_t index = 0; index < 4; ++index) {
      mixed[index] = (start[index] * (1 - share)) + (mixed[index] * std::copysign(share, alike));
      squares += mixed[index] * mixed[index];
    }
    for (const double number : mixed) write_value(number / std::sqrt(squares), out);
    return;
  }
  const bool is_angle = packing_.kind == PackingKind::angle;
  const double start = value_of(from);
  double offset = value_of(to) - start;
  if (is_angle) offset = within_half_a_turn(offset);
  const double value = std::isfinite(offset) ? start + (offset * share) : start;
  write_value(is_angle ? within_half_a_turn(value) : value, out);
}

void Quantiser::write(std::uint64_t word, BitWriter& out) const {
  if (!has_length()) return out.put(word, bits_);
  const std::uint64_t small = is_signed() ? zigzag(sign_extended(word, bits_)) : word;
  const unsigned length = std::max(width_of(small), 1U);
  out.put(length - 1, width_of(bits_ - 1));
  out.put(small, length);
}

std::uint64_t Quantiser::read(BitReader& in) const {
  if (!has_length()) return in.get(bits_);
  const std::uint64_t small = in.get(static_cast<unsigned>(in.get(width_of(bits_ - 1))) + 1);
  return low_bits(is_signed() ? unzigzag(small) : small, bits_);
}

}  // namespace shardless::protocol
