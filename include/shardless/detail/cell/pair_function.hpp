#pragma once

#include <shardless/detail/cell/lanes.hpp>
#include <shardless/detail/cell/neighbour_reader.hpp>

#include <functional>

/// Feeds a game's function of two entities to the lanes.
namespace shardless::detail {

/// Whether copying it is no more than copying a few bytes.
template <class T>
inline constexpr bool is_plain = false;
template <class T>
  requires std::is_class_v<T>
inline constexpr bool is_plain<T> =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> && sizeof(T) <= 256;

/// Rebuilds one part of `whole` from its words. Compilers vectorise loads of single numbers, but not of
/// structs.
template <class Part>
[[gnu::always_inline]] inline void load_part(Part& part, const void* whole, const std::uint32_t* first,
                                             std::size_t stride) {
  const auto load = [&](auto& inner) { load_part(inner, whole, first, stride); };
  if constexpr (Described<Part>) {
    auto field = [&](std::string_view /*name*/, auto member, auto... /*packings*/) { load(part.*member); };
    Part::describe(field);
  } else if constexpr (is_glm_vector<Part>) {
    std::apply([&](auto&... numbers) { (load(numbers), ...); }, numbers_in(part));
  } else {
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<const char*>(&part) - static_cast<const char*>(whole));
    const std::uint32_t* word = first + (offset / 4 * stride);
    if constexpr (sizeof(Part) == 4 && alignof(Part) == 4) {
      part = std::bit_cast<Part>(*word);
    } else if constexpr (sizeof(Part) == 8 && alignof(Part) == 8) {
      part = std::bit_cast<Part>(word[0] | (std::uint64_t{word[stride]} << 32U));
    } else {
      std::array<std::uint32_t, (sizeof(Part) + 6) / 4> words{};
      for (std::size_t at = 0; at * 4 < (offset % 4) + sizeof(Part); ++at) words[at] = word[at * stride];
      std::memcpy(static_cast<void*>(&part), reinterpret_cast<const char*>(words.data()) + (offset % 4),
                  sizeof(Part));
    }
  }
}

template <class T>
[[gnu::always_inline]] inline T load_words(const std::uint32_t* first, std::size_t stride) {
  T value{};
  load_part(value, &value, first, stride);
  return value;
}

/// One component of each lane's own entity. Small plain ones lie here word by word, so that lanes can load
/// them.
template <class Traits, std::size_t Lanes>
class OwnColumn {
  using Value = typename Traits::Component;

 public:
  [[gnu::always_inline]] OwnColumn(void* column, const LaneGroup& group) : column_(column), group_(&group) {
    if constexpr (is_small(Traits::term)) {
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        std::array<std::uint32_t, word_count> words{};
        std::memcpy(words.data(), &Traits::at(column, row_in(lane)), sizeof(Value));
        for (std::size_t word = 0; word < word_count; ++word) words_[(word * Lanes) + lane] = words[word];
      }
    }
  }

  [[gnu::always_inline]] ReadOnly<Traits> at(std::size_t lane) const {
    if constexpr (is_small(Traits::term)) {
      return load_words<Value>(words_.data() + lane, Lanes);
    } else {
      return Traits::at(column_, row_in(lane));
    }
  }

 private:
  static constexpr std::size_t word_count = is_small(Traits::term) ? (sizeof(Value) + 3) / 4 : 0;

  std::uint32_t row_in(std::size_t lane) const { return group_->rows[lane < group_->size ? lane : 0]; }

  void* column_;
  const LaneGroup* group_;
  std::array<std::uint32_t, word_count * Lanes> words_{};
};

/// `function(offset, the neighbour's components..., the entity's own components...)`. `Own` is the list of
/// the own ones, whose arrays are `columns`.
template <class Reader, class Function, class Own = TermList<>, class Yielding = decltype(Own::yielding())>
struct PairFunction;

template <class Reader, class Function, class Own, std::size_t... Index>
struct PairFunction<Reader, Function, Own, std::index_sequence<Index...>> {
  using Offset = typename Reader::Offset;
  using OwnValues = std::tuple<ReadOnly<typename Own::template At<Index>>...>;
  using Result = typename Reader::template ResultOf<Function, ReadOnly<typename Own::template At<Index>>...>;

  template <std::size_t Lanes>
  struct OwnLanes {
    std::tuple<OwnColumn<typename Own::template At<Index>, Lanes>...> columns;

    [[gnu::always_inline]] OwnValues at([[maybe_unused]] std::size_t lane) const {
      return std::apply([&](const auto&... column) { return OwnValues{column.at(lane)...}; }, columns);
    }
  };

  template <std::size_t Lanes>
  [[gnu::always_inline]] OwnLanes<Lanes> own_values([[maybe_unused]] const LaneGroup& group) const {
    return {{OwnColumn<typename Own::template At<Index>, Lanes>{columns[Index], group}...}};
  }
  OwnValues own_values([[maybe_unused]] std::uint32_t row) const {
    return {Own::template At<Index>::at(columns[Index], row)...};
  }

  /// Copies, with the function's captures, since a compiler does not put a load that may be skipped into
  /// lanes.
  [[gnu::always_inline]] auto other_values(Entry entry) const {
    if constexpr (is_plain<Function>) {
      return std::pair{*function, reader.copies(entry)};
    } else {
      return std::pair{std::cref(*function), reader.copies(entry)};
    }
  }

  [[gnu::always_inline]] static Result call(Offset offset, const auto& others, const OwnValues& own) {
    return call_with(others.first, offset, others.second, own);
  }

  /// For one entity, without lanes.
  Result sum(const NeighbourColumns& found, std::uint32_t row) const {
    const OwnValues own = own_values(row);
    Result total = zero_of<Result>();
    for (std::size_t index = 0; index < found.count; ++index) {
      add_to(total,
             call_with(*function, Reader::offset(found, index), reader.values(found.entry(index)), own));
    }
    return total;
  }

  Reader reader;
  const Function* function;
  void* const* columns = nullptr;

 private:
  [[gnu::always_inline]] static Result call_with(const auto& callable, Offset offset, const auto& others,
                                                 const OwnValues& own) {
    return std::apply(
        [&](const auto&... other) {
          return std::apply([&](const auto&... mine) { return callable(offset, other..., mine...); }, own);
        },
        others);
  }
};

}  // namespace shardless::detail
