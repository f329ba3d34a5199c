#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/core/entity_id.hpp>
#include <shardless/core/shape.hpp>
#include <shardless/core/vec.hpp>
#include <shardless/detail/base/aggregate.hpp>

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shardless {
namespace detail {

struct AnyFieldVisitor {
  void operator()(std::string_view name, const auto& member, const auto&... attributes);
};

template <class T>
concept Described = requires(AnyFieldVisitor& field) { T::describe(field); };

template <class T>
concept Tag = std::is_class_v<T> && std::is_empty_v<T>;

Shape named(std::string_view name, Shape shape);
void check_shape_depth(int depth, std::string_view type);
void check_described_fields(const Shape& record, std::span<const std::ptrdiff_t> offsets, std::size_t members,
                            std::string_view type);

/// Writes, reads and describes one kind of plain data. Each kind is one specialisation.
template <class T>
struct Codec {
  static_assert(always_false<T>,
                "shardless: this type is not plain data. Give a struct "
                "`static void describe(auto& field) { field(\"name\", &Type::name); }`; pointers and "
                "unordered containers cannot be fields");
};

template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
struct Codec<T> {
  static void write(ByteWriter& out, T value) { out.number(value); }
  static void read(ByteReader& in, T& value) { value = in.number<T>(); }
  static Shape shape(int /*depth*/) {
    if constexpr (std::is_same_v<T, bool>) return {.kind = Shape::Kind::boolean, .size = 1};
    if constexpr (std::is_floating_point_v<T>) return {.kind = Shape::Kind::floating, .size = sizeof(T)};
    return {.kind = std::is_signed_v<T> ? Shape::Kind::signed_integer : Shape::Kind::unsigned_integer,
            .size = sizeof(T)};
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  static_assert(!is_entt_entity<T>(),
                "shardless: an entt::entity means nothing in another cell; store an EntityId instead");
  using Number = std::underlying_type_t<T>;
  static void write(ByteWriter& out, T value) { out.number(static_cast<Number>(value)); }
  static void read(ByteReader& in, T& value) { value = static_cast<T>(in.number<Number>()); }
  static Shape shape(int depth) { return Codec<Number>::shape(depth); }
};

template <>
struct Codec<EntityId> {
  static void write(ByteWriter& out, EntityId id) { out.number(id.value); }
  static void read(ByteReader& in, EntityId& id) { id.value = in.number<std::uint64_t>(); }
  static Shape shape(int /*depth*/) { return {.kind = Shape::Kind::entity, .size = 8}; }
};

template <>
struct Codec<std::string> {
  static void write(ByteWriter& out, const std::string& text) {
    out.count(text.size());
    out.raw(text.data(), text.size());
  }
  static void read(ByteReader& in, std::string& text) {
    const auto bytes = in.raw(in.length());
    text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  static Shape shape(int /*depth*/) { return {.kind = Shape::Kind::string}; }
};

template <class T>
Shape field_shape(std::string_view name, int depth) {
  return named(name, Codec<T>::shape(depth + 1));
}

template <glm::length_t N, class Number>
struct Codec<glm::vec<N, Number>> {
  static void write(ByteWriter& out, const glm::vec<N, Number>& vector) {
    for (glm::length_t axis = 0; axis < N; ++axis) out.number(vector[axis]);
  }
  static void read(ByteReader& in, glm::vec<N, Number>& vector) {
    for (glm::length_t axis = 0; axis < N; ++axis) vector[axis] = in.number<Number>();
  }
  static Shape shape(int depth) {
    Shape record;
    for (const char& axis : std::string_view{"xyzw", N}) {
      record.parts.push_back(field_shape<Number>({&axis, 1}, depth));
    }
    return record;
  }
};

template <class Item, std::size_t N>
struct Codec<std::array<Item, N>> {
  static void write(ByteWriter& out, const std::array<Item, N>& items) {
    for (const Item& item : items) Codec<Item>::write(out, item);
  }
  static void read(ByteReader& in, std::array<Item, N>& items) {
    for (Item& item : items) Codec<Item>::read(in, item);
  }
  static Shape shape(int depth) {
    return {.kind = Shape::Kind::array, .size = N, .parts = {Codec<Item>::shape(depth + 1)}};
  }
};

template <class Key, class Value>
struct Codec<std::pair<Key, Value>> {
  static void write(ByteWriter& out, const auto& pair) {
    Codec<Key>::write(out, pair.first);
    Codec<Value>::write(out, pair.second);
  }
  static void read(ByteReader& in, std::pair<Key, Value>& pair) {
    Codec<Key>::read(in, pair.first);
    Codec<Value>::read(in, pair.second);
  }
  static Shape shape(int depth) {
    return {.parts = {field_shape<Key>("key", depth), field_shape<Value>("value", depth)}};
  }
};

template <class List, class Item>
struct ListCodec {
  static_assert(!Tag<Item>, "shardless: a list of empty structs holds nothing; store a count instead");

  static void write(ByteWriter& out, const List& items) {
    out.count(items.size());
    for (const auto& item : items) Codec<Item>::write(out, item);
  }
  static void read(ByteReader& in, List& items) {
    items.clear();
    for (std::size_t left = in.length(); left > 0; --left) {
      Item item{};
      Codec<Item>::read(in, item);
      items.insert(items.end(), std::move(item));
    }
  }
  static Shape shape(int depth) {
    return {.kind = Shape::Kind::list, .parts = {Codec<Item>::shape(depth + 1)}};
  }
};

template <class Item>
struct Codec<std::vector<Item>> : ListCodec<std::vector<Item>, Item> {};
template <class Item>
struct Codec<std::deque<Item>> : ListCodec<std::deque<Item>, Item> {};
template <class Item, class Less>
struct Codec<std::set<Item, Less>> : ListCodec<std::set<Item, Less>, Item> {};
template <class Key, class Value, class Less>
struct Codec<std::map<Key, Value, Less>> : ListCodec<std::map<Key, Value, Less>, std::pair<Key, Value>> {};

template <class Item>
struct Codec<std::optional<Item>> {
  static void write(ByteWriter& out, const std::optional<Item>& item) {
    out.number(item.has_value());
    if (item) Codec<Item>::write(out, *item);
  }
  static void read(ByteReader& in, std::optional<Item>& item) {
    item.reset();
    if (in.number<bool>()) Codec<Item>::read(in, item.emplace());
  }
  static Shape shape(int depth) {
    return {.kind = Shape::Kind::optional, .parts = {Codec<Item>::shape(depth + 1)}};
  }
};

template <class T>
  requires(Described<T> || Tag<T>)
struct Codec<T> {
  static void write(ByteWriter& out, const T& record) {
    each_field([&]<class Field>(std::string_view, Field T::* member, auto...) {
      Codec<Field>::write(out, record.*member);
    });
  }
  static void read(ByteReader& in, T& record) {
    each_field([&]<class Field>(std::string_view, Field T::* member, auto...) {
      Codec<Field>::read(in, record.*member);
    });
  }
  static Shape shape(int depth) {
    check_shape_depth(depth, type_name<T>());
    Shape record;
    std::vector<std::ptrdiff_t> offsets;
    const auto fresh = std::make_unique<T>();
    each_field([&]<class Field>(std::string_view name, Field T::* member, auto... packings) {
      record.parts.push_back(field_shape<Field>(name, depth));
      ((record.parts.back().packing = record.parts.back().packing.with(packings)), ...);
      ByteWriter initial;
      Codec<Field>::write(initial, *fresh.*member);
      record.parts.back().initial = initial.take();
      offsets.push_back(std::bit_cast<std::ptrdiff_t>(member));
    });
    check_described_fields(record, offsets, member_count<T>(), type_name<T>());
    return record;
  }

 private:
  static void each_field([[maybe_unused]] auto visit) {
    if constexpr (!Tag<T>) {
      auto field = [&]<class Field, class Owner>(std::string_view name, Field Owner::* member,
                                                 auto... packings) {
        visit(name, static_cast<Field T::*>(member), packings...);
      };
      T::describe(field);
    }
  }
};

}  // namespace detail

/// Appends a value: its fields in the order described, with no padding.
template <class T>
void encode(ByteWriter& out, const T& value) {
  detail::Codec<T>::write(out, value);
}

template <class T>
Bytes encode(const T& value) {
  ByteWriter out;
  encode(out, value);
  return out.take();
}

template <class T>
T decode(ByteReader& in) {
  T value{};
  detail::Codec<T>::read(in, value);
  return value;
}

template <class T>
T decode(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  return decode<T>(in);
}

/// Throws `UsageError` if `describe` leaves out a member, or uses a member or a name twice.
template <class T>
Shape shape_of() {
  return detail::Codec<T>::shape(0);
}

}  // namespace shardless
