#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace shardless {

/// Reusable working memory, which unlike a vector is never cleared or copied when it grows.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T> && std::is_trivially_destructible_v<T>);

 public:
  /// The contents are unspecified, and earlier spans are void.
  std::span<T> take(std::size_t count) {
    constexpr std::size_t kept_anyway = (std::size_t{4} << 20U) / sizeof(T);
    if (count > capacity_ || (capacity_ > kept_anyway && count < capacity_ / 8)) {
      capacity_ = count + (count / 8);
      items_.reset();
      items_.reset(static_cast<T*>(::operator new(capacity_ * sizeof(T), cache_line)));
    }
    return {items_.get(), count};
  }

  T* data() const { return items_.get(); }

 private:
  static constexpr std::align_val_t cache_line{64};
  struct Free {
    void operator()(T* items) const { ::operator delete(items, cache_line); }
  };

  std::unique_ptr<T, Free> items_;
  std::size_t capacity_ = 0;
};

}  // namespace shardless
