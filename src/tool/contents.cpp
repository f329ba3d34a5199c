#include "tool/contents.hpp"

#include "base/fields/shape_encoding.hpp"
#include "tool/engine_types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::tool {
namespace {

std::string_view type_name_of(const ContentItem& item) {
  return item.label->kind == BlockLabel::Kind::entities ? std::string_view{} : item.values.back().type->name;
}

std::array<std::uint64_t, 6> key_of(const detail::Envelope& envelope) {
  const std::uint64_t call = (std::uint64_t{envelope.system} << 40U) |
                             (std::uint64_t{envelope.ordinal} << 8U) |
                             static_cast<std::uint64_t>(envelope.reason);
  return {static_cast<std::uint64_t>(envelope.sender_kind),
          envelope.sender,
          envelope.sent,
          call,
          envelope.refused_by.value,
          envelope.recipient.value};
}

bool has_lower_bytes(const ContentItem& left, const ContentItem& right) {
  return std::ranges::lexicographical_compare(left.values, right.values, std::ranges::lexicographical_compare,
                                              &ContentValue::bytes, &ContentValue::bytes);
}

}  // namespace

std::string_view heading_for(Role role) {
  return std::array{"engine", "components", "messages", "globals"}.at(static_cast<std::size_t>(role));
}

std::strong_ordering compare_items(const ContentItem& left, const ContentItem& right) {
  if (const auto order = *left.label <=> *right.label; order != 0) return order;
  if (const auto order = type_name_of(left) <=> type_name_of(right); order != 0) return order;
  return left.key <=> right.key;
}

std::string item_name(const ContentItem& item) {
  const BlockLabel& label = *item.label;
  const std::string layer = label.layer.empty() ? "" : " of layer " + label.layer;
  switch (label.kind) {
    case BlockLabel::Kind::entities:
      return (layer.empty() ? "entity " : "spawn ") + to_string(item.id()) + layer;
    case BlockLabel::Kind::global:
      return "global";
    case BlockLabel::Kind::totals:
    case BlockLabel::Kind::partial_totals:
      return "tally " + label.name + layer;
    case BlockLabel::Kind::messages:
    case BlockLabel::Kind::reports:
      break;
  }
  const auto envelope = decode<detail::Envelope>(item.values.front().bytes);
  return fmt::format("{}{}message {} from {:016x} in tick {} ({}{})", label.unclaimed ? "unclaimed " : "",
                     label.returned ? "returned " : "", type_name_of(item), envelope.sender, envelope.sent,
                     label.name, layer);
}

SnapshotContents::SnapshotContents(persistence::Storage& storage, const persistence::Snapshot& snapshot)
    : manifest_(snapshot.manifest) {
  for (std::uint64_t index = 0; index < manifest_.blocks; ++index)
    blocks_.push_back(persistence::read_block(storage, snapshot, index));
  persistence::naming_file(fmt::format("the snapshot of tick {}", manifest_.tick), [&] {
    read_types();
    for (persistence::Block& block : blocks_) add_items(block);
    sort_and_check();
  });
}

void SnapshotContents::read_types() {
  for (const auto& [role, name, encoded] : manifest_.types) {
    const Shape shape = decode_shape(encoded);
    if (role == Role::engine && !shape.same_as(stored_shape(name)))
      throw InputError(fmt::format("damaged data: the engine's type {} has other fields", name));
    types_.push_back({role, name, role == Role::engine ? shown_shape(name) : shape});
  }
}

void SnapshotContents::add_items(persistence::Block& block) {
  const BlockLabel& label = block.label;
  if (!label.layer.empty() && !manifest_.layers.contains(label.layer))
    throw InputError("damaged data: a block names no layer");
  // They are no state, and can differ between two layouts of one world.
  if (label.kind == BlockLabel::Kind::reports) return;
  const bool has_entities = label.kind == BlockLabel::Kind::entities;
  if (has_entities) {
    const auto components = std::span{block.columns}.subspan(1);
    std::ranges::sort(components, {},
                      [&](const auto& column) { return std::string_view{types_[column.type].name}; });
    if (std::ranges::adjacent_find(components, {}, &persistence::Block::Values::type) != components.end())
      throw InputError("damaged data: a block has a component twice");
  }
  if (label.kind == BlockLabel::Kind::partial_totals)
    block.columns.front().bytes = show_partial_totals(block.columns.front().bytes);

  const std::size_t width = block.columns.size();
  std::vector<ContentValue>& values = values_.emplace_back(block.rows * width);
  for (std::size_t column = 0; column < width; ++column) {
    const ContentType& type = types_[block.columns[column].type];
    persistence::naming_file(type.name, [&] {
      ByteReader in{block.columns[column].bytes};
      for (std::size_t row = 0; row < block.rows; ++row)
        values[(row * width) + column] = {&type, take_value(type.shape, in)};
      if (in.remaining() != 0) throw InputError("damaged data: a column is too long");
    });
  }
  for (std::size_t row = 0; row < block.rows; ++row) {
    ContentItem item{&label, std::span{values}.subspan(row * width, width)};
    if (has_entities) {
      item.key.front() = decode<EntityId>(item.values.front().bytes).value;
      item.values = item.values.subspan(1);
      if (!item.id()) throw InputError("damaged data: an entity has no id");
    } else if (label.kind == BlockLabel::Kind::messages) {
      const auto envelope = decode<detail::Envelope>(item.values.front().bytes);
      check_message(label, envelope, item.values[1].bytes);
      item.key = key_of(envelope);
    }
    items_.push_back(item);
  }
}

void SnapshotContents::sort_and_check() {
  std::ranges::sort(items_, [](const ContentItem& left, const ContentItem& right) {
    const auto order = compare_items(left, right);
    return order != 0 ? order < 0 : has_lower_bytes(left, right);
  });
  const auto twice =
      std::ranges::adjacent_find(items_, [](const ContentItem& left, const ContentItem& right) {
        return left.label->kind != BlockLabel::Kind::messages && compare_items(left, right) == 0;
      });
  if (twice != items_.end())
    throw InputError(fmt::format("damaged data: {} is there twice", item_name(*twice)));
  const auto entities =
      std::ranges::count_if(items_, [](const ContentItem& item) { return *item.label == BlockLabel{}; });
  if (static_cast<std::uint64_t>(entities) != manifest_.entities)
    throw InputError(fmt::format("damaged data: it has {} entities of {}", entities, manifest_.entities));
}

}  // namespace shardless::tool
