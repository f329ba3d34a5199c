#pragma once

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

namespace shardless::gateway {

/// Hands out pieces of memory of one size, aligned to cache lines, from huge pages where the system has them.
/// Access that is spread over all clients would otherwise miss the TLB nearly every time. Threads may share
/// it.
class PagePool {
 public:
  /// A multiple of 64.
  explicit PagePool(std::size_t page_bytes) : page_bytes_(page_bytes) {}

  std::byte* take();
  void give_back(std::byte* page);

 private:
  struct Free {
    void operator()(std::byte* block) const { std::free(block); }
  };

  std::size_t page_bytes_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<std::byte, Free>> blocks_;
  std::size_t bytes_ = 0;
  std::vector<std::byte*> free_;
};

}  // namespace shardless::gateway
