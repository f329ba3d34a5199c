#pragma once

#include "base/system/prefetch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <vector>

namespace shardless::transport {

/// Memory for what a server keeps of each client, in huge pages where the system has them. A tick visits all
/// clients, and would otherwise miss the TLB for nearly every object. Pieces are aligned to cache lines, and
/// one that is given back is kept for the next of its size. Threads may share it.
class HugePool final : public std::pmr::memory_resource {
 public:
  struct Release {
    HugePool* pool;

    template <class Object>
    void operator()(Object* object) const {
      std::pmr::polymorphic_allocator<>{pool}.delete_object(object);
    }
  };
  template <class Object>
  using Owned = std::unique_ptr<Object, Release>;

  HugePool() = default;
  HugePool(const HugePool&) = delete;
  HugePool& operator=(const HugePool&) = delete;
  ~HugePool() override;

  template <class Object, class... Arguments>
  Owned<Object> make(Arguments&&... arguments) {
    return {std::pmr::polymorphic_allocator<>{this}.new_object<Object>(std::forward<Arguments>(arguments)...),
            {this}};
  }

  /// The size of the piece that it gives for so many bytes. There are four to each doubling.
  static constexpr std::size_t rounded(std::size_t bytes) {
    const std::size_t step = std::max(cache_line, std::bit_floor(bytes) / 4);
    return (std::max<std::size_t>(bytes, 1) + step - 1) & ~(step - 1);
  }

 private:
  /// Larger ones come from the heap.
  static constexpr std::size_t largest_piece = std::size_t{16} << 10U;

  struct FreeBlock {
    FreeBlock* next;
  };

  static bool is_pooled(std::size_t bytes, std::size_t alignment);
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* piece, std::size_t bytes, std::size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::vector<std::byte*> pages_;
  /// At the end of the last page.
  std::size_t unused_ = 0;
  /// By size in cache lines.
  std::array<FreeBlock*, (largest_piece / cache_line) + 1> spares_{};
};

}  // namespace shardless::transport
