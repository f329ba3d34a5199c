#pragma once

#include <shardless/detail/base/codec.hpp>

#include <algorithm>
#include <memory>

namespace shardless::detail {

/// All that compiled engine code needs to store, move and send arrays of one of the game's types.
struct ValueType {
  std::string_view name;
  /// Zero for a tag.
  std::size_t size;
  /// Whether `memcpy` may stand in for copying and moving.
  bool trivial;
  void (*construct)(void* values, std::size_t count);
  void (*copy_construct)(void* to, const void* from, std::size_t count);
  void (*move_construct)(void* to, void* from, std::size_t count);
  void (*assign)(void* to, const void* from, std::size_t count);
  void (*destroy)(void* values, std::size_t count);
  void (*encode)(ByteWriter& out, const void* values, std::size_t count);
  void (*decode)(ByteReader& in, void* values, std::size_t count);
  Shape (*shape)();
};

inline constexpr std::size_t max_value_alignment = 64;

template <class T>
constexpr ValueType make_value_type() {
  static_assert(std::is_class_v<T> && !std::is_const_v<T>,
                "shardless: a component or message is a struct; wrap a bare number in one");
  static_assert(
      std::is_default_constructible_v<T> && std::is_copy_constructible_v<T> && std::is_copy_assignable_v<T>,
      "shardless: a component or message must be default-constructible and copyable");
  static_assert(alignof(T) <= max_value_alignment,
                "shardless: a component may be aligned to at most 64 bytes");
  return {
      .name = type_name<T>(),
      .size = Tag<T> ? 0 : sizeof(T),
      .trivial = Tag<T> || std::is_trivially_copyable_v<T>,
      .construct =
          [](void* values, std::size_t count) {
            std::uninitialized_value_construct_n(static_cast<T*>(values), count);
          },
      .copy_construct =
          [](void* to, const void* from, std::size_t count) {
            std::uninitialized_copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
          },
      .move_construct =
          [](void* to, void* from, std::size_t count) {
            std::uninitialized_move_n(static_cast<T*>(from), count, static_cast<T*>(to));
          },
      .assign =
          [](void* to, const void* from, std::size_t count) {
            std::copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
          },
      .destroy = [](void* values, std::size_t count) { std::destroy_n(static_cast<T*>(values), count); },
      .encode =
          [](ByteWriter& out, const void* values, std::size_t count) {
            for (const T& value : std::span{static_cast<const T*>(values), count})
              Codec<T>::write(out, value);
          },
      .decode =
          [](ByteReader& in, void* values, std::size_t count) {
            for (T& value : std::span{static_cast<T*>(values), count}) Codec<T>::read(in, value);
          },
      .shape = &shape_of<T>,
  };
}

/// Its address is the type's identity.
template <class T>
inline constexpr ValueType value_type = make_value_type<T>();

/// A value that the engine may move from.
struct TypedValue {
  const ValueType* type;
  void* value;
};

template <class T>
TypedValue typed(T& value) {
  return {&value_type<T>, &value};
}

template <class... Types>
inline constexpr bool all_different = true;
template <class First, class... Rest>
inline constexpr bool all_different<First, Rest...> =
    (!std::is_same_v<First, Rest> && ...) && all_different<Rest...>;

}  // namespace shardless::detail
