#include "protocol/format/packer.hpp"

#include <fmt/format.h>

#include <cmath>

namespace shardless::protocol {

Packer::Packer(const Shape& shape, const Packing& packing) : kind_(shape.kind), size_(shape.size) {
  if (Quantiser::fits(shape, packing)) {
    quantiser_.emplace(shape, packing);
    return;
  }
  for (const Shape& part : shape.parts) parts_.emplace_back(part, packing.with(part.packing));
}

void Packer::pack(ByteReader& in, BitWriter& out) const {
  if (quantiser_) return quantiser_->write(quantiser_->pack(in), out);
  std::size_t repeats = kind_ == Shape::Kind::array ? size_ : 1;
  if (kind_ == Shape::Kind::string) return out.put_bytes(in.raw(in.length()));
  if (kind_ == Shape::Kind::list) {
    repeats = in.length();
    out.put_count(repeats + 1);
  } else if (kind_ == Shape::Kind::optional) {
    repeats = in.number<bool>() ? 1 : 0;
    out.put(repeats, 1);
  }
  for (; repeats > 0; --repeats) {
    for (const Packer& part : parts_) part.pack(in, out);
  }
}

void Packer::unpack(BitReader& in, ByteWriter& out, std::vector<std::uint64_t>* ids) const {
  if (quantiser_) {
    const std::uint64_t word = quantiser_->read(in);
    if (ids != nullptr && quantiser_->is_entity()) ids->push_back(word);
    return quantiser_->unpack(word, out);
  }
  std::size_t repeats = kind_ == Shape::Kind::array ? size_ : 1;
  if (kind_ == Shape::Kind::string) {
    const Bytes text = in.get_bytes();
    out.count(text.size());
    return out.raw(text.data(), text.size());
  }
  if (kind_ == Shape::Kind::list) {
    repeats = in.get_length(1);
    out.count(repeats);
  } else if (kind_ == Shape::Kind::optional) {
    repeats = in.get(1);
    out.number(repeats != 0);
  }
  for (; repeats > 0; --repeats) {
    for (const Packer& part : parts_) part.unpack(in, out, ids);
  }
}

void Packer::round(ByteReader& in, ByteWriter& out) const {
  if (quantiser_) return quantiser_->unpack(quantiser_->pack(in), out);
  if (kind_ == Shape::Kind::record) {
    for (const Packer& part : parts_) part.round(in, out);
    return;
  }
  BitWriter packed;
  pack(in, packed);
  BitReader bits{packed.bytes()};
  unpack(bits, out);
}

bool skip_finite(const Shape& shape, ByteReader& in) {
  if (shape.kind == Shape::Kind::floating)
    return std::isfinite(shape.size == 4 ? in.number<float>() : in.number<double>());
  if (shape.kind <= Shape::Kind::string) {
    in.raw(shape.kind == Shape::Kind::string ? in.length() : shape.size);
    return true;
  }
  std::size_t repeats = shape.kind == Shape::Kind::array ? shape.size : 1;
  if (shape.kind == Shape::Kind::list) repeats = in.length();
  if (shape.kind == Shape::Kind::optional) repeats = in.number<bool>() ? 1 : 0;
  bool is_finite = true;
  for (; repeats > 0; --repeats) {
    for (const Shape& part : shape.parts) is_finite = skip_finite(part, in) && is_finite;
  }
  return is_finite;
}

void refuse_audiences(const Shape& shape, std::string_view because) {
  for (const Shape& part : shape.parts) {
    if (part.packing.audience != Audience::everyone)
      throw InputError(
          fmt::format("the field '{}' can be neither owner_only nor server_only, {}", part.name, because));
    refuse_audiences(part, because);
  }
}

}  // namespace shardless::protocol
