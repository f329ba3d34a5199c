#pragma once

#include "space/kernels.hpp"

namespace shardless {

/// `Kernels::filter_each`, on x86-64 only.
void filter_each_avx2(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory);

}  // namespace shardless
