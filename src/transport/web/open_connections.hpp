#pragma once

#include <functional>
#include <list>
#include <utility>

namespace shardless::transport {

/// A web server's connections. Those that have shown no token are anonymous: anyone can open them, so they
/// make way for newer ones. It is for the server's thread only.
class OpenConnections {
 public:
  /// One connection, for as long as this lives.
  class Entry {
   public:
    explicit Entry(OpenConnections& all)
        : all_(&all), place_(all.anonymous_.insert(all.anonymous_.end(), this)) {
      ++all.size_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      exempt();
      --all_->size_;
    }

    /// It has begun another request, which makes it the newest.
    void renew() {
      if (is_anonymous()) all_->anonymous_.splice(all_->anonymous_.end(), all_->anonymous_, place_);
    }
    /// It need not make way any more.
    void exempt() {
      if (is_anonymous()) all_->anonymous_.erase(std::exchange(place_, all_->anonymous_.end()));
    }

    /// Whoever holds the stream sets it.
    std::function<void()> close;

   private:
    bool is_anonymous() const { return place_ != all_->anonymous_.end(); }

    OpenConnections* all_;
    std::list<Entry*>::iterator place_;
  };

  std::size_t size() const { return size_; }
  std::size_t anonymous() const { return anonymous_.size(); }

  /// Returns whether there was one.
  bool close_oldest_anonymous() {
    if (anonymous_.empty()) return false;
    Entry& oldest = *anonymous_.front();
    oldest.exempt();
    std::exchange(oldest.close, {})();
    return true;
  }

 private:
  std::list<Entry*> anonymous_;
  std::size_t size_ = 0;
};

}  // namespace shardless::transport
