#pragma once

#include "protocol/netcode/spent_tokens.hpp"

#include <cstdio>
#include <memory>

namespace shardless::transport {

class SpentTokenFile final : public protocol::SpentTokens {
 public:
  /// With no path, nothing is kept.
  SpentTokenFile(std::string path, std::size_t max_entries);

  void add(const Entry& entry) override;
  const std::deque<Entry>& entries() const override { return entries_; }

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

}  // namespace shardless::transport
