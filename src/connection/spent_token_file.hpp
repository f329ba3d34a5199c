#pragma once

#include "connection/token.hpp"

#include <cstdio>
#include <deque>
#include <memory>

namespace shardless::connection {

/// The tag of a token's sealed part. It tells tokens apart, and is no secret.
using TokenTag = std::array<std::byte, tag_size>;

/// The tokens that were spent before their time of issue, as those of a minter whose clock is ahead. To a
/// server that restarts before that time they would look new, so they are kept in a file until then.
class SpentTokenFile {
 public:
  struct Entry {
    UnixTime issued;
    TokenTag tag;
  };

  /// Reads the entries that were issued after `started`. With no path, nothing is kept.
  SpentTokenFile(std::string path, std::size_t max_entries, UnixTime started);

  /// Throws `Error` if the file cannot be written.
  void add(const Entry& entry, UnixTime date);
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
