#include "gateway/page_pool.hpp"

#include <sys/mman.h>

namespace shardless::gateway {

std::byte* PagePool::take() {
  const std::scoped_lock lock{mutex_};
  if (free_.empty()) {
    constexpr std::size_t small_page = 4096;
    const std::size_t size = (std::max(16 * page_bytes_, bytes_ / 6) / small_page + 1) * small_page;
    std::byte* const block =
        blocks_.emplace_back(static_cast<std::byte*>(std::aligned_alloc(small_page, size))).get();
    if (block == nullptr) throw std::bad_alloc{};
    madvise(block, size, MADV_HUGEPAGE);
    bytes_ += size;
    for (std::size_t page = size / page_bytes_; page > 0; --page)
      free_.push_back(block + ((page - 1) * page_bytes_));
  }
  std::byte* const page = free_.back();
  free_.pop_back();
  return page;
}

void PagePool::give_back(std::byte* page) {
  const std::scoped_lock lock{mutex_};
  free_.push_back(page);
}

}  // namespace shardless::gateway
