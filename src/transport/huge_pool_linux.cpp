#include "transport/huge_pool.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <utility>

namespace shardless::transport {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

std::byte* map_huge_page() {
  // Only an aligned range can be one page.
  void* const mapped =
      mmap(nullptr, 2 * huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc{};
  const std::size_t before = huge_page - (reinterpret_cast<std::uintptr_t>(mapped) % huge_page);
  std::byte* const page = static_cast<std::byte*>(mapped) + before;
  munmap(mapped, before);
  if (before != huge_page) munmap(page + huge_page, huge_page - before);
  madvise(page, huge_page, MADV_HUGEPAGE);
  return page;
}

}  // namespace

HugePool::~HugePool() {
  for (std::byte* page : pages_) munmap(page, huge_page);
}

bool HugePool::is_pooled(std::size_t bytes, std::size_t alignment) {
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
  // It watches only the heap.
  return false;
#endif
#endif
  return bytes <= largest_piece && alignment <= cache_line;
}

void* HugePool::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (!is_pooled(bytes, alignment)) return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  const std::size_t size = rounded(bytes);
  const std::scoped_lock lock{mutex_};
  if (FreeBlock*& spare = spares_[size / cache_line]; spare != nullptr)
    return std::exchange(spare, spare->next);
  if (unused_ < size) {
    pages_.push_back(map_huge_page());
    unused_ = huge_page;
  }
  return pages_.back() + huge_page - std::exchange(unused_, unused_ - size);
}

void HugePool::do_deallocate(void* piece, std::size_t bytes, std::size_t alignment) {
  if (!is_pooled(bytes, alignment))
    return std::pmr::new_delete_resource()->deallocate(piece, bytes, alignment);
  const std::scoped_lock lock{mutex_};
  FreeBlock*& spare = spares_[rounded(bytes) / cache_line];
  spare = new (piece) FreeBlock{spare};
}

}  // namespace shardless::transport
