#pragma once

#include <shardless/detail/cell/pair_function.hpp>
#include <shardless/detail/cell/searches.hpp>
#include <shardless/sim/query.hpp>

#include <algorithm>
#include <vector>

namespace shardless {

/// What `Near::sums` has added up for each entity of a query. It is valid until the system returns. Asking it
/// for another entity throws `UsageError`.
template <class Result>
class Sums {
  using Summed = detail::Summed<Result>;

 public:
  template <class Pairs>
  Sums(const detail::NearState& near, detail::QueryState& query, float radius, Pairs pairs,
       auto suits_lanes) {
    for (const detail::Batch& batch : detail::visible(query)) {
      Part& part = parts_.emplace_back(
          Part{batch.table, batch.first, std::vector<Summed>(batch.size - batch.first, none_)});
      pairs.columns = batch.columns;
      if constexpr (suits_lanes) {
        if (detail::sum_rows({&near, radius, &detail::lane_kernels<detail::LaneSum<Pairs>>, &pairs}, batch,
                             part.sums.data()))
          continue;
      }
      detail::run_in_parallel(query, batch,
                              [&](const detail::Batch&, std::uint32_t first, std::uint32_t last) {
                                sum_singly(near, radius, pairs, batch, first,
                                           std::span{part.sums}.subspan(first - part.first, last - first));
                              });
    }
  }

  const Result& operator[](const Entity& entity) const { return of(entity.row()).sum; }
  /// How many neighbours the sum was over.
  std::size_t count(const Entity& entity) const { return of(entity.row()).count; }

 private:
  /// Rows that lie side by side in one table.
  struct Part {
    std::uint32_t table;
    std::uint32_t first;
    std::vector<Summed> sums;
  };

  static void sum_singly(const detail::NearState& near, float radius, const auto& pairs,
                         const detail::Batch& batch, std::uint32_t row, std::span<Summed> sums) {
    for (Summed& summed : sums) {
      const detail::SearchResult result = detail::search(near, {&batch, row}, radius);
      try {
        summed = {pairs.sum(result.found, row), result.found.count};
      } catch (...) {
        result.release();
        detail::blame(batch.ids[row]);
        throw;
      }
      result.release();
      ++row;
    }
  }

  const Summed& of(detail::Row row) const {
    const std::pair wanted{row.batch->table, row.index};
    const auto after = std::ranges::upper_bound(
        parts_, wanted, {}, [](const Part& part) { return std::pair{part.table, part.first}; });
    if (after != parts_.begin()) {
      const Part& part = *(after - 1);
      if (part.table == wanted.first && row.index - part.first < part.sums.size())
        return part.sums[row.index - part.first];
    }
    // An entity that a fault has hidden, for which nothing that is done counts.
    if (!row.batch->inert) detail::refuse_unsummed_entity();
    return none_;
  }

  std::vector<Part> parts_;
  Summed none_ = detail::zero_of<Summed>();
};

}  // namespace shardless
