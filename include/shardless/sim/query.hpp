#pragma once

#include <shardless/detail/base/function_ref.hpp>
#include <shardless/sim/entity.hpp>

#include <exception>
#include <iterator>
#include <optional>

namespace shardless {
namespace detail {

class QueryState;

using RowRange = FunctionRef<void(const Batch& batch, std::uint32_t begin, std::uint32_t end)>;

/// The batches that match, none empty. From now on their writable columns count as changed.
std::span<const Batch> open(QueryState& query);
/// The same batches, for reading.
std::span<const Batch> visible(const QueryState& query);
std::size_t count(const QueryState& query);
Row find(QueryState& query, EntityId id);
void run_in_parallel(QueryState& query, RowRange body);
void run_in_parallel(const QueryState& query, const Batch& batch, RowRange body);

/// Records, while an exception unwinds, which entity the system was at.
void blame(EntityId id);

/// Calls `visit(id, components...)` for each row.
template <class List>
void visit_rows(const Batch& batch, auto& visit) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    for (std::uint32_t row = 0; row < batch.size; ++row) {
      visit(batch.ids[row], List::template At<Index>::at(batch.columns[Index], row)...);
    }
  }(List::yielding());
}

}  // namespace detail

/// The entities of this cell that match all terms: `T` is written, `const T` is read; see also
/// `Optional`, `With` and `Without`. The order of entities depends on the layout.
///
///     for (auto [bird, position, velocity] : birds) position += velocity.value;
template <class... Terms>
class Query {
  using List = detail::TermList<Terms...>;
  using Yielding = decltype(List::yielding());
  using Columns = std::array<void*, List::size>;

 public:
  using View = EntityView<Terms...>;

  class Iterator {
   public:
    explicit Iterator(std::span<const detail::Batch> batches)
        : batch_(batches.data()), end_(batches.data() + batches.size()) {
      enter_batch();
    }
    Iterator(const Iterator&) = default;
    Iterator& operator=(const Iterator&) = default;
    ~Iterator() {
      if (row_ < size_ && std::uncaught_exceptions() > 0) detail::blame(batch_->ids[row_]);
    }

    auto operator*() const { return item(*batch_, columns_, row_, Yielding{}); }
    Iterator& operator++() {
      if (++row_ == size_) [[unlikely]] {
        ++batch_;
        enter_batch();
      }
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return size_ == 0; }

   private:
    void enter_batch() {
      row_ = batch_ == end_ ? 0 : batch_->first;
      size_ = batch_ == end_ ? 0 : batch_->size;
      if (size_ != 0) columns_ = columns_of(*batch_);
    }

    const detail::Batch* batch_;
    const detail::Batch* end_;
    Columns columns_{};
    std::uint32_t row_ = 0;
    std::uint32_t size_ = 0;
  };

  explicit Query(detail::QueryState& state) : state_(&state) {}

  Iterator begin() const { return Iterator{detail::open(*state_)}; }
  std::default_sentinel_t end() const { return {}; }

  /// Calls `body(entity, components...)`. Its inner loop is one that the compiler can vectorise.
  template <class Body>
  void each(Body&& body) const {
    for (const detail::Batch& batch : detail::open(*state_)) run_rows(body, batch, batch.first, batch.size);
  }

  /// Like `each`, spread over threads. `body` must write nothing but its own entity.
  template <class Body>
  void parallel_each(const Body& body) const {
    detail::run_in_parallel(*state_, [&](const detail::Batch& batch, std::uint32_t first,
                                         std::uint32_t last) { run_rows(body, batch, first, last); });
  }

  /// One entity, if it is in this cell and matches. Whether another entity is in this cell depends on
  /// the layout; `Near::find` does not.
  std::optional<View> local(EntityId id) const {
    const detail::Row row = detail::find(*state_, id);
    return row.batch == nullptr ? std::nullopt : std::optional{View{row}};
  }

  /// How many entities of this cell match, which depends on the layout.
  std::size_t local_count() const { return detail::count(*state_); }

  detail::QueryState& state() const { return *state_; }

 private:
  static Columns columns_of([[maybe_unused]] const detail::Batch& batch) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Columns{batch.columns[Index]...};
    }(std::make_index_sequence<List::size>{});
  }

  template <std::size_t... Index>
  static auto item(const detail::Batch& batch, [[maybe_unused]] const Columns& columns, std::uint32_t row,
                   std::index_sequence<Index...> /*yielding*/) {
    return std::tuple<View, typename List::template At<Index>::Yield...>{
        View{{&batch, row}}, List::template At<Index>::at(std::get<Index>(columns), row)...};
  }

  template <class Body, std::size_t... Index>
  static constexpr bool accepts_items(std::index_sequence<Index...> /*yielding*/) {
    return std::is_invocable_v<Body&, View, typename List::template At<Index>::Yield...>;
  }

  template <class Body>
  static void run_rows(Body& body, const detail::Batch& batch, std::uint32_t row, std::uint32_t last) {
    static_assert(accepts_items<Body>(Yielding{}),
                  "shardless: each() takes a function of the entity and each component of the Query; a "
                  "const component needs a const reference");
    const Columns columns = columns_of(batch);
    try {
      for (; row < last; ++row) std::apply(body, item(batch, columns, row, Yielding{}));
    } catch (...) {
      detail::blame(batch.ids[row]);
      throw;
    }
  }

  detail::QueryState* state_;
};

}  // namespace shardless
