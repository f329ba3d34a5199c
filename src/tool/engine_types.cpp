#include "tool/engine_types.hpp"

#include "base/fields/shape_encoding.hpp"
#include "base/maths/exact_sum.hpp"
#include "cell/faults/fault_report.hpp"

#include <shardless/core/error.hpp>
#include <shardless/sim/tally.hpp>

#include <fmt/format.h>

#include <cmath>

namespace shardless::tool {
namespace {

struct PartialGroup {
  std::int64_t key = 0;
  std::uint64_t count = 0;
  /// They add up to the exact sum.
  std::vector<double> terms{};
  double min = 0;
  double max = 0;

  static void describe(auto& field) {
    field("key", &PartialGroup::key);
    field("count", &PartialGroup::count);
    field("terms", &PartialGroup::terms);
    field("min", &PartialGroup::min);
    field("max", &PartialGroup::max);
  }
};

std::vector<double> read_terms(ByteReader& in) {
  constexpr std::size_t max_terms = 1U << 16U;
  constexpr double largest = std::numeric_limits<double>::max();
  // The sum's infinities and NaNs come first.
  const auto not_finite = ByteReader{in}.number<double>();
  ExactSum rest = ExactSum::decode(in);
  if (not_finite != 0) return {not_finite};
  std::vector<double> terms;
  while (rest.value() != 0) {
    if (terms.size() == max_terms) throw InputError("a tally's sum is far beyond the range of float64");
    terms.push_back(std::clamp(rest.value(), -largest, largest));
    rest.add(-terms.back());
  }
  return terms;
}

Shape without_initial_values(const Shape& shape) { return decode_shape(encode_shape(shape)); }

Shape shown_envelope() {
  Shape shape = shape_of<Envelope>();
  const auto field = [&](std::string_view name) -> Shape& {
    return *std::ranges::find(shape.parts, name, &Shape::name);
  };
  const auto name_values = [&](std::string_view name, std::initializer_list<const char*> values) {
    for (const char* value : values) field(name).parts.push_back({.name = value});
  };
  for (const char* name : {"sender", "target"}) field(name).kind = Shape::Kind::entity;
  for (const char* name : {"sender_kind", "route"}) field(name).initial.clear();
  name_values("sender_kind", {"user", "service", "background", "world", "entity"});
  static_assert(static_cast<int>(detail::Route::nearest_cell) == 12, "name each route here");
  name_values("route", {"entity", "user", "topic", "background", "service", "client", "viewers",
                        "subscribed_clients", "all_clients", "sphere", "box", "ray", "nearest_cell"});
  name_values("role", {"plain", "request", "reply"});
  name_values("reason", {"none", "inbox_full", "timed_out", "service_full", "service_failed"});
  return shape;
}

}  // namespace

Shape stored_shape(std::string_view name) {
  if (name == "id") return shape_of<EntityId>();
  if (name == "envelope") return shape_of<Envelope>();
  if (name == "area") return shape_of<std::optional<Area>>();
  if (name == "totals") return shape_of<detail::GroupedTotals>();
  if (name == "partial_totals") return shape_of<Bytes>();
  if (name == "report") return shape_of<FaultReport>();
  throw InputError(fmt::format("damaged data: the engine has no type '{}'", name));
}

const Shape& shown_shape(std::string_view name) {
  static const std::map<std::string_view, Shape> shapes{
      {"id", stored_shape("id")},
      {"report", stored_shape("report")},
      {"envelope", shown_envelope()},
      {"area", without_initial_values(stored_shape("area"))},
      {"totals", without_initial_values(stored_shape("totals"))},
      {"partial_totals", without_initial_values(shape_of<std::vector<PartialGroup>>())}};
  return shapes.at(name);
}

Bytes show_partial_totals(std::span<const std::byte> stored) {
  const auto bytes = decode<Bytes>(stored);
  ByteReader in{bytes};
  std::vector<PartialGroup> groups;
  for (std::size_t left = in.length(); left > 0; --left) {
    const auto key = in.number<std::int64_t>();
    const auto total = decode<Total>(in);
    groups.push_back({key, total.count, read_terms(in), total.min, total.max});
  }
  return encode(groups);
}

Bytes store_partial_totals(std::span<const std::byte> shown) {
  const auto groups = decode<std::vector<PartialGroup>>(shown);
  ByteWriter out;
  out.count(groups.size());
  for (const PartialGroup& group : groups) {
    out.number(group.key);
    encode(out, Total{.count = group.count, .min = group.min, .max = group.max});
    ExactSum sum;
    for (const double term : group.terms) sum.add(term);
    sum.encode(out);
  }
  return encode(out.take());
}

void check_message(const persistence::BlockLabel& label, const Envelope& envelope,
                   std::span<const std::byte> area) {
  const auto place = decode<std::optional<Area>>(area);
  if (envelope.has_area() != place.has_value())
    throw InputError("a message has an area exactly when its route is sphere, box, ray or nearest_cell");
  check_decoded(envelope, place.value_or(Area{}));
  const bool is_for_layer = label.name == "waiting" || label.name.starts_with("landing_");
  if (is_for_layer == label.layer.empty())
    throw InputError(
        fmt::format("a message in the queue {} has {} layer", label.name, is_for_layer ? "a" : "no"));
}

}  // namespace shardless::tool
