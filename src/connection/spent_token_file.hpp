#pragma once

#include "connection/token.hpp"

#include <cstdio>
#include <deque>
#include <memory>

namespace shardless::connection {

/// The tag of a token's sealed part. It tells tokens apart, and is no secret.
using TokenTag = std::array<std::byte, tag_size>;

/// The latest tokens that were spent. They would look new to a server that restarts before their time of
/// issue, as it does if the minter's clock is ahead or its own has been set back.
class SpentTokenFile {
 public:
  struct Entry {
    UnixTime issued;
    TokenTag tag;
  };

  /// With no path, nothing is kept.
  SpentTokenFile(std::string path, std::size_t max_entries);

  /// Throws `Error` if the file cannot be written.
  void add(const Entry& entry);
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using File = std::unique_ptr<std::FILE, Closer>;

  bool append(const Entry& entry);
  bool rewrite();

  std::string path_;
  std::size_t max_entries_;
  std::deque<Entry> entries_;
  File file_;
  std::size_t entries_in_file_ = 0;
};

}  // namespace shardless::connection
