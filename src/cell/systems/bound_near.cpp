#include "cell/systems/bound_near.hpp"

#include "cell/systems/sum_job.hpp"
#include "cell/systems/system_run.hpp"

#include <shardless/detail/cell/pair_function.hpp>

#include <latch>

namespace shardless {

/// A sum that was done for a whole table before most of its rows asked.
struct BoundNear::Ahead {
  Ahead(const detail::SumRequest& request, const detail::Batch& batch, std::span<const std::byte> bytes)
      : kernels(request.kernels),
        table(batch.table),
        radius(request.radius),
        captures(bytes.begin(), bytes.end()),
        results(batch.size * request.kernels->result_size),
        job(request, batch, results.data()),
        unfinished(static_cast<std::ptrdiff_t>(job.slice_count())) {}

  const detail::LaneKernels* kernels;
  std::uint32_t table;
  float radius;
  std::vector<std::byte> captures;
  std::vector<std::byte> results;
  SumJob job;
  std::atomic<std::size_t> next_slice = 0;
  std::latch unfinished;
};

BoundNear::BoundNear(SystemRun& run, const ViewIndex& view) : run_(&run), view_(&view) {
  reach = static_cast<float>(view.view().reach);
}

BoundNear::~BoundNear() = default;

void BoundNear::bind() {
  static std::atomic<std::uint64_t> last_call = 0;
  call = last_call.fetch_add(1, std::memory_order_relaxed) + 1;
  arrays = index().chunks().arrays();
}

Searchers BoundNear::searchers(detail::Row row, std::uint32_t most) const {
  const detail::Batch& batch = *row.batch;
  const std::uint32_t limit = std::min({most, std::uint32_t{detail::max_searchers}, batch.size - row.index,
                                        chunk_rows - (row.index % chunk_rows)});
  std::uint32_t count = batch.start_spaces != nullptr ? 1 : limit;
  while (count < limit && batch.start_spaces[row.index + count].space == batch.start_spaces[row.index].space)
    ++count;
  return {{batch.start_positions + row.index, count}, entry_of(row)};
}

void BoundNear::release() {
  call = 0;
  ahead_.clear();
}

const void* BoundNear::sum_ahead(const detail::SumRequest& request, const detail::Batch& batch,
                                 std::span<const std::byte> captures) const {
  // Bounds the waste where a radius or a capture is the same only for stretches of rows.
  constexpr std::size_t most_variants = 2;
  Ahead* ahead = nullptr;
  {
    const std::scoped_lock lock{mutex_};
    std::size_t variants = 0;
    for (const auto& other : ahead_) {
      if (other->kernels != request.kernels || other->table != batch.table) continue;
      ++variants;
      if (other->radius == request.radius && std::ranges::equal(other->captures, captures))
        ahead = other.get();
    }
    if (ahead == nullptr && variants == most_variants) return nullptr;
    if (ahead == nullptr)
      ahead = ahead_.emplace_back(std::make_unique<Ahead>(request, batch, captures)).get();
  }
  for (std::size_t slice = ahead->next_slice++; slice < ahead->job.slice_count();
       slice = ahead->next_slice++) {
    ahead->job.run(slice, request.pairs);
    ahead->unfinished.count_down();
  }
  ahead->unfinished.wait();
  return ahead->job.has_failed() ? nullptr : ahead->results.data();
}

namespace detail {

const void* sum_ahead(SumMemo& memo, const SumRequest& request, Row row,
                      std::span<const std::byte> captures) {
  // Lanes take about a third of the time for each row, so they pay if at least that share of the rows asks.
  constexpr std::uint32_t evidence = 6;
  constexpr std::uint32_t rows_for_one = 3;
  constexpr std::uint32_t given_up = UINT32_MAX;
  const Batch& batch = *row.batch;
  if (memo.call != request.near->call || memo.table != batch.start_positions ||
      memo.radius != request.radius ||
      !std::ranges::equal(captures, std::span{memo.captures}.first(captures.size()))) {
    memo.call = request.near->call;
    memo.table = batch.start_positions;
    memo.radius = request.radius;
    memo.first_row = row.index;
    memo.asked = 0;
    memo.results = nullptr;
    std::ranges::copy(captures, memo.captures.begin());
  }
  if (memo.results != nullptr || memo.asked == given_up) return memo.results;
  const std::uint32_t passed = row.index - memo.first_row;
  ++memo.asked;
  if (memo.asked < evidence || passed + 1 < evidence || passed / rows_for_one >= memo.asked) return nullptr;
  // It refuses a thread that runs no system.
  Task::current();
  memo.asked = given_up;
  if (batch.size < 4 * evidence || !SumJob::is_possible(request, batch)) return nullptr;
  const void* const results = BoundNear::of(*request.near).sum_ahead(request, batch, captures);
  return memo.results = results;
}

const void* count_ahead(const NearState& near, Row row, float radius) {
  static constexpr auto nothing = [](auto /*offset*/) { return std::uint32_t{0}; };
  static constinit thread_local SumMemo memo;
  const auto count = [&]<int Dimensions>(std::integral_constant<int, Dimensions>) {
    using Reader = NeighbourReader<Dimensions, TermList<>>;
    using Pairs = PairFunction<Reader, decltype(nothing)>;
    const Pairs pairs{Reader{nullptr}, &nothing};
    return sum_ahead(memo, {&near, radius, &lane_kernels<LaneSum<Pairs>>, &pairs}, row, {});
  };
  return BoundNear::of(near).index().dimensions() == 2 ? count(std::integral_constant<int, 2>{})
                                                       : count(std::integral_constant<int, 3>{});
}

}  // namespace detail
}  // namespace shardless
