#include "persistence/recording/resume_point.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace shardless::persistence {
namespace {

[[noreturn]] void refuse_other_recording(std::string_view doubt = "") {
  throw InputError(fmt::format(
      "is not a recording as this program writes it with these flags{}; name another file", doubt));
}

/// Finds the ends of rows in text that comes in pieces.
class RowScanner {
 public:
  RowScanner(std::string_view header, std::uint64_t last_tick, const VisitRow& visit)
      : header_(header), last_tick_(last_tick), visit_(&visit) {}

  /// Whether it has met a row that does not stay.
  bool is_done() const { return is_done_; }

  /// Returns where in the piece the last row ends that stays, or 0 if none does.
  std::size_t scan(std::string_view piece) {
    std::size_t at = 0;
    std::size_t kept = 0;
    if (!header_.empty()) {
      at = std::min(header_.size(), piece.size());
      if (!piece.starts_with(header_.substr(0, at))) refuse_other_recording();
      header_.remove_prefix(at);
      if (header_.empty()) kept = at;
    }
    while (at < piece.size() && !is_done_) {
      const std::size_t line_end = piece.find('\n', at);
      const std::string_view line = piece.substr(at, line_end - at);
      row_start_.append(line.substr(0, max_row_start - row_start_.size()));
      is_quoted_ = is_quoted_ != (std::ranges::count(line, '"') % 2 == 1);
      if (line_end == std::string_view::npos) break;
      at = line_end + 1;
      if (!is_quoted_ && end_row()) kept = at;
    }
    return kept;
  }

 private:
  /// Enough for a tick and the name of any type.
  static constexpr std::size_t max_row_start = 65'536;

  bool end_row() {
    std::uint64_t tick = 0;
    const char* end = row_start_.data() + row_start_.size();
    const auto [rest, error] = std::from_chars(row_start_.data(), end, tick);
    ++rows_;
    // Some file systems leave zeros where a power cut has kept them from writing.
    const bool is_hole = row_start_.starts_with('\0');
    if (!is_hole && (error != std::errc{} || rest == end || *rest != ','))
      throw InputError(fmt::format("has no tick in row {}; remove that row, or name another file", rows_));
    is_done_ = is_hole || tick > last_tick_;
    if (!is_done_ && *visit_) (*visit_)(tick, {rest, end});
    row_start_.clear();
    return !is_done_;
  }

  /// What has yet to come of it.
  std::string_view header_;
  std::uint64_t last_tick_;
  const VisitRow* visit_;
  std::string row_start_;
  /// As a spreadsheet counts them, with the header.
  std::uint64_t rows_ = 1;
  bool is_quoted_ = false;
  bool is_done_ = false;
};

ResumePoint scan_plain_text(std::istream& file, RowScanner& scanner) {
  ResumePoint point;
  std::string piece(65'536, '\0');
  for (std::uint64_t offset = 0; file && !scanner.is_done(); offset += piece.size()) {
    piece.resize(file.read(piece.data(), std::ssize(piece)).gcount());
    if (const std::size_t kept = scanner.scan(piece)) point.length = offset + kept;
  }
  return point;
}

ResumePoint scan_frames(std::istream& file, Compression& compression, RowScanner& scanner) {
  ResumePoint point;
  std::string text;
  for (std::uint64_t offset = 0; !scanner.is_done();) {
    const std::uint64_t start = offset;
    const Compression::Frame frame = compression.read_frame(file, offset, text);
    if (frame != Compression::Frame::whole && start == 0) {
      // Another program's file must not pass for a header that a crash cut short.
      if (frame == Compression::Frame::damaged) refuse_other_recording(", or is damaged");
      if (file.peek() == 0) refuse_other_recording();
    }
    if (frame == Compression::Frame::damaged)
      throw InputError(
          fmt::format("is damaged after its first {} bytes; cut it there, or name another file", start));
    // A frame that is cut short can still have rows that no replay would bring back.
    const bool is_whole = frame == Compression::Frame::whole;
    if (const std::size_t kept = scanner.scan(text))
      point =
          is_whole && kept == text.size() ? ResumePoint{offset} : ResumePoint{start, text.substr(0, kept)};
    if (!is_whole) break;
  }
  return point;
}

}  // namespace

ResumePoint find_resume_point(std::istream& file, Compression* compression, std::string_view header,
                              std::uint64_t last_tick, const VisitRow& visit) {
  RowScanner scanner{header, last_tick, visit};
  return compression != nullptr ? scan_frames(file, *compression, scanner) : scan_plain_text(file, scanner);
}

}  // namespace shardless::persistence
