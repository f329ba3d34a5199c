#pragma once

#include <memory>
#include <vector>

namespace shardless {

/// Working memory that the thread keeps for its next use. Unlike a `thread_local`, it can be used by code
/// that is entered again. It holds whatever its last user left.
template <class T>
class Borrowed {
 public:
  Borrowed() {
    if (spares().empty()) spares().push_back(std::make_unique<T>());
    item_ = std::move(spares().back());
    spares().pop_back();
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { spares().push_back(std::move(item_)); }

  T& operator*() const { return *item_; }

 private:
  static std::vector<std::unique_ptr<T>>& spares() {
    thread_local std::vector<std::unique_ptr<T>> kept;
    return kept;
  }

  std::unique_ptr<T> item_;
};

}  // namespace shardless
