#include "transport/spent_token_file.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace shardless::transport {

SpentTokenFile::SpentTokenFile(std::string path, std::size_t max_entries)
    : path_(std::move(path)), max_entries_(max_entries) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path_, error)) return;
  if (const File file{std::fopen(path_.c_str(), "rb")}) {
    Entry entry;
    for (std::size_t left = 2 * max_entries; left > 0 && std::fread(&entry, sizeof entry, 1, file.get()) == 1;
         --left) {
      entries_.push_back(entry);
      if (entries_.size() > max_entries) entries_.pop_front();
    }
  }
}

void SpentTokenFile::add(const Entry& entry) {
  if (path_.empty()) return;
  if (!entries_.empty() && entries_.size() >= max_entries_) entries_.pop_front();
  const bool has_room = file_ && entries_in_file_ < 2 * max_entries_;
  if (!((has_room || rewrite()) && append(entry) && std::fflush(file_.get()) == 0)) {
    const std::string cause = std::generic_category().message(errno);
    file_.reset();
    throw Error(fmt::format("cannot write {}: {}", path_, cause));
  }
  entries_.push_back(entry);
}

bool SpentTokenFile::append(const Entry& entry) {
  ++entries_in_file_;
  return std::fwrite(&entry, sizeof entry, 1, file_.get()) == 1;
}

bool SpentTokenFile::rewrite() {
  file_.reset();
  entries_in_file_ = 0;
  // The folder is open to other users, whose links must not be followed.
  std::remove(path_.c_str());
  file_.reset(std::fopen(path_.c_str(), "wbx"));
  return file_ && std::ranges::all_of(entries_, [&](const Entry& entry) { return append(entry); });
}

}  // namespace shardless::transport
