#include "persistence/recording/csv_file.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

namespace shardless::persistence {

CsvFile::CsvFile(std::string path, std::string_view header, std::optional<std::uint64_t> keep_up_to,
                 const VisitRow& visit_existing)
    : path_(std::move(path)), compression_(Compression::for_file(path_)) {
  const ResumePoint kept = keep_up_to && std::filesystem::is_regular_file(path_)
                               ? read_existing(header, *keep_up_to, visit_existing)
                               : ResumePoint{};
  is_new_ = kept.length == 0 && kept.text.empty();
  if (!is_new_) check(truncate(path_.c_str(), static_cast<off_t>(kept.length)) == 0);
  file_.reset(std::fopen(path_.c_str(), is_new_ ? "we" : "ae"));
  check(file_ != nullptr);
  append(is_new_ ? header : kept.text);
  // No replay would bring those rows back.
  if (!kept.text.empty()) sync();
}

ResumePoint CsvFile::read_existing(std::string_view header, std::uint64_t last_tick,
                                   const VisitRow& visit) const {
  std::ifstream in{path_, std::ios::binary};
  ResumePoint point;
  try {
    point = find_resume_point(in, compression_.get(), header, last_tick, visit);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}", path_, error.what()));
  }
  if (!in.is_open() || in.bad()) throw Error(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  return point;
}

void CsvFile::check(bool succeeded) const {
  if (!succeeded) throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

void CsvFile::write(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void CsvFile::append(std::string_view rows) {
  if (rows.empty()) return;
  if (!compression_) return write(rows);
  while (!rows.empty()) {
    const std::string_view fitting = rows.substr(0, max_frame_text - frame_text_.size());
    frame_text_ += fitting;
    rows.remove_prefix(fitting.size());
    if (frame_text_.size() == max_frame_text) end_frame();
  }
}

void CsvFile::end_frame() {
  if (frame_text_.empty()) return;
  compression_->compress(frame_text_, frame_);
  frame_text_.clear();
  write(frame_);
}

void CsvFile::flush() {
  end_frame();
  check(std::fflush(file_.get()) == 0);
}

void CsvFile::sync() {
  flush();
  // A pipe or a terminal has nothing to sync.
  check(fdatasync(fileno(file_.get())) == 0 || errno == EINVAL);
}

}  // namespace shardless::persistence
