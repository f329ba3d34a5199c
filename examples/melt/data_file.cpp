#include "data_file.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/text_file.hpp>
#include <shardless/sim/world_options.hpp>

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace melt {
namespace {

[[noreturn]] void refuse_file(std::string_view file, std::string_view reason) {
  throw shardless::InputError(fmt::format("{}: {}", file, reason));
}

/// The start of some text from a file, in quotes and safe to print on one line.
std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("{:?}", std::string{text.substr(0, longest)} + (text.size() > longest ? "..." : ""));
}

std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// A line that holds more than a comment, cut into words. A copy keeps its place in the file.
class Record {
 public:
  /// Starts at the title, which can be anything.
  Record(std::string_view file, std::string_view text) : file_(file), rest_(text) { next_line(); }

  bool next() {
    words_.clear();
    while (words_.empty() && !rest_.empty()) {
      next_line();
      for (std::size_t at = 0; (at = line_.find_first_not_of(" \t", at)) < line_.size() && line_[at] != '#';)
        at += words_.emplace_back(line_.substr(at, line_.find_first_of(" \t#", at) - at)).size();
    }
    return !words_.empty();
  }

  std::size_t size() const { return words_.size(); }
  std::string_view word(std::size_t index) const { return words_[index]; }

  /// The words from `first` on, in lower case.
  std::string phrase(std::size_t first = 0) const {
    return absl::AsciiStrToLower(fmt::to_string(fmt::join(words_.begin() + first, words_.end(), " ")));
  }

  std::string comment() const {
    return absl::AsciiStrToLower(
        std::string{trimmed(line_.substr(std::min(line_.find('#'), line_.size())), " \t#")});
  }

  std::size_t leading_numbers() const {
    return std::ranges::find_if(words_,
                                [](std::string_view word) { return std::isalpha(word[0] & 0x7f) != 0; }) -
           words_.begin();
  }

  /// An entry may start with a type's label, but then numbers follow.
  bool is_heading() const {
    return std::ranges::all_of(words_,
                               [](std::string_view word) { return std::isalpha(word[0] & 0x7f) != 0; });
  }

  double number(std::size_t index, std::string_view what, double least = -max_length) const {
    double value = 0;
    if (!absl::SimpleAtod(std::string{words_[index]}, &value) || !(value >= least && value <= max_length))
      refuse(fmt::format("{} must be a number from {:g} to {:g}, not {}", what, least, max_length,
                         quoted(index)));
    return value;
  }

  std::int64_t integer(std::size_t index, std::string_view what, std::int64_t least,
                       std::int64_t most) const {
    std::int64_t value = 0;
    if (!absl::SimpleAtoi(std::string{words_[index]}, &value) || value < least || value > most)
      refuse(
          fmt::format("{} must be a whole number from {} to {}, not {}", what, least, most, quoted(index)));
    return value;
  }

  shardless::DVec3 vector(std::size_t first, std::string_view what) const {
    return {number(first, what), number(first + 1, what), number(first + 2, what)};
  }

  void expect_columns(std::size_t usual, std::size_t other, std::string_view columns) const {
    if (size() != usual && size() != other)
      refuse(fmt::format("this line has {} columns; expected are {}", size(), columns));
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    refuse_file(fmt::format("{}:{}", file_, line_number_), reason);
  }
  [[noreturn]] void refuse_text(std::string_view reason) const {
    refuse(fmt::format("{} {}", excerpt(line_), reason));
  }

 private:
  std::string quoted(std::size_t index) const { return excerpt(words_[index]); }

  void next_line() {
    const std::string_view whole = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(whole.size() + 1, rest_.size()));
    line_ = trimmed(whole, " \t");
    ++line_number_;
  }

  std::string_view file_;
  std::string_view rest_;
  std::string_view line_;
  std::size_t line_number_ = 0;
  absl::InlinedVector<std::string_view, 8> words_;
};

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The word that LAMMPS puts in a heading's comment, without the suffix of an accelerator.
std::string style_of(const Record& heading) {
  const std::string comment = heading.comment();
  std::string_view style = std::string_view{comment}.substr(0, comment.find_first_of(" \t"));
  for (const std::string_view suffix : {"/kk", "/omp", "/opt", "/gpu", "/intel"}) {
    if (style.ends_with(suffix)) style.remove_suffix(suffix.size());
  }
  return std::string{style};
}

class Reader {
 public:
  Reader(std::string_view file, std::string_view text) : file_(file) {
    Record record{file, text};
    while (record.next() && !record.is_heading()) read_header(record);
    if (atom_count_ == 0) {
      refuse_file(file,
                  "there is no line such as \"4000 atoms\" between the title and the first section, so this "
                  "is no LAMMPS data file");
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (sample_.box.min[axis] == sample_.box.max[axis])
        refuse_file(file, fmt::format("the header has no \"{0}lo {0}hi\" line", "xyz"[axis]));
    }
    while (record.size() != 0) find_section(record);
  }

  /// Each section is read after those that it refers to, wherever it is in the file.
  Sample read() && {
    if (!sections_.contains("atoms")) refuse_file(file_, "there is no Atoms section");
    masses_.assign(type_count_, sections_.contains("masses") ? 0 : 1);
    each_entry("atom type labels", type_count_, &Reader::read_label);
    each_entry("masses", type_count_, &Reader::read_mass);
    each_entry("pair coeffs", type_count_, &Reader::read_pair<1>);
    each_entry("pairij coeffs", type_count_ * (type_count_ + 1) / 2, &Reader::read_pair<2>);
    each_entry("atoms", atom_count_, &Reader::read_atom);
    each_entry("velocities", atom_count_, &Reader::read_velocity);
    sample_.atoms.reserve(atoms_.size());
    for (const auto& [id, entry] : atoms_) sample_.atoms.push_back(entry.atom);
    sample_.pairs = pairs_.value_or(PairCoefficients{});
    return std::move(sample_);
  }

 private:
  struct Section {
    Record heading;
    std::int64_t entries = 0;
  };

  struct Entry {
    Atom atom;
    bool has_velocity = false;
  };

  void read_header(const Record& record) {
    const std::size_t numbers = record.leading_numbers();
    const std::string keyword = record.phrase(numbers);
    const auto all_zero = [&] {
      for (std::size_t index = 0; index < numbers; ++index) {
        if (record.number(index, keyword) != 0) return false;
      }
      return true;
    };
    if (numbers == 1 && keyword == "atoms") {
      atom_count_ = record.integer(0, "the count of atoms", 1, max_atoms);
    } else if (numbers == 1 && keyword == "atom types") {
      type_count_ = record.integer(0, "the count of atom types", 1, max_atom_types);
    } else if (numbers == 2 && is_one_of(keyword, {"xlo xhi", "ylo yhi", "zlo zhi"})) {
      const int axis = keyword[0] - 'x';
      sample_.box.min[axis] = record.number(0, "a bound");
      sample_.box.max[axis] = record.number(1, "a bound");
      if (sample_.box.min[axis] >= sample_.box.max[axis]) record.refuse("the lower bound must come first");
    } else if (is_one_of(keyword, {"xy xz yz", "avec", "bvec", "cvec", "abc origin"})) {
      if (keyword != "xy xz yz" || !all_zero()) record.refuse("triclinic boxes are not supported");
    } else if (numbers == 1 && is_one_of(keyword, {"bonds", "angles", "dihedrals", "impropers", "ellipsoids",
                                                   "lines", "triangles", "bodies"})) {
      if (!all_zero()) record.refuse(fmt::format("{} are not supported, only atom style atomic", keyword));
    } else if (numbers != 1 || !(keyword.ends_with(" types") || keyword.starts_with("extra "))) {
      record.refuse_text("is no header line of a LAMMPS data file");
    }
  }

  /// Moves on to the next heading.
  void find_section(Record& record) {
    const std::string name = record.phrase();
    const std::string style = style_of(record);
    if (!is_one_of(name,
                   {"atoms", "velocities", "masses", "pair coeffs", "pairij coeffs", "atom type labels"}))
      record.refuse_text("is not a supported section");
    // A comment can also be a note, such as the names of the columns.
    if (name == "atoms" &&
        is_one_of(style, {"angle", "body", "bond", "charge", "dipole", "dpd", "electron", "ellipsoid", "full",
                          "hybrid", "line", "molecular", "peri", "sphere", "spin", "template", "tri"}))
      record.refuse(fmt::format("atom style {} is not supported, only atomic", style));
    const bool names_a_style = record.comment().find(' ') == std::string::npos || style.starts_with("hybrid");
    if (name.starts_with("pair") && names_a_style && !is_one_of(style, {"", "lj/cut"}))
      record.refuse(fmt::format("pair style {} is not supported, only lj/cut", excerpt(style)));
    const auto [section, is_new] = sections_.try_emplace(name, Section{record});
    if (!is_new) record.refuse_text("comes a second time");
    while (record.next() && !record.is_heading()) ++section->second.entries;
  }

  void each_entry(const std::string& name, std::int64_t count, void (Reader::*read_entry)(const Record&)) {
    const auto section = sections_.find(name);
    if (section == sections_.end()) return;
    auto& [record, entries] = section->second;
    if (entries != count)
      record.refuse_text(fmt::format("has {} lines, but the header calls for {}", entries, count));
    for (; entries > 0; --entries) {
      record.next();
      (this->*read_entry)(record);
    }
  }

  /// From zero.
  std::size_t type_in(const Record& record, std::size_t column) const {
    const auto label = labels_.find(record.word(column));
    return label != labels_.end() ? label->second
                                  : record.integer(column, "an atom type", 1, type_count_) - 1;
  }

  void read_label(const Record& record) {
    record.expect_columns(2, 2, "type and label");
    labels_.emplace(record.word(1), type_in(record, 0));
  }

  void read_mass(const Record& record) {
    record.expect_columns(2, 2, "type and mass");
    double& mass = masses_[type_in(record, 0)];
    if (mass != 0) record.refuse("this type has a mass already");
    mass = record.number(1, "a mass", 1e-30);
  }

  template <std::size_t Types>
  void read_pair(const Record& record) {
    record.expect_columns(Types + 2, Types + 3,
                          "those of pair style lj/cut: type, epsilon, sigma and maybe a cutoff");
    for (std::size_t column = 0; column < Types; ++column) type_in(record, column);
    PairCoefficients pairs{record.number(Types, "epsilon", 0), record.number(Types + 1, "sigma", 1e-6)};
    if (record.size() == Types + 3) pairs.cutoff = record.number(Types + 2, "a cutoff", shardless::min_reach);
    if (pairs_.value_or(pairs) != pairs)
      record.refuse("pair coefficients that differ by type are not supported");
    pairs_ = pairs;
  }

  static std::int64_t id_in(const Record& record) { return record.integer(0, "an atom id", 1, INT64_MAX); }

  void read_atom(const Record& record) {
    record.expect_columns(5, 8, "those of atom style atomic: id, type, x, y, z and maybe three image flags");
    // They only count how often the atom has wrapped, but a fraction here gives away another style.
    for (std::size_t column = 5; column < record.size(); ++column)
      record.integer(column, "an image flag", INT32_MIN, INT32_MAX);
    const Atom atom{.position = shardless::Position::at(record.vector(2, "a coordinate")),
                    .mass = masses_[type_in(record, 1)]};
    if (!atoms_.try_emplace(id_in(record), Entry{atom}).second)
      record.refuse(fmt::format("there is a second atom {}", id_in(record)));
  }

  void read_velocity(const Record& record) {
    record.expect_columns(4, 4, "id, vx, vy and vz");
    const auto entry = atoms_.find(id_in(record));
    if (entry == atoms_.end()) record.refuse(fmt::format("there is no atom {}", id_in(record)));
    if (std::exchange(entry->second.has_velocity, true))
      record.refuse(fmt::format("atom {} has a velocity already", entry->first));
    entry->second.atom.velocity = record.vector(1, "a velocity");
  }

  std::string_view file_;
  std::int64_t atom_count_ = 0;
  std::int64_t type_count_ = 1;
  std::map<std::string, Section> sections_;
  std::map<std::string_view, std::size_t> labels_;
  std::vector<double> masses_;
  std::optional<PairCoefficients> pairs_;
  std::map<std::int64_t, Entry> atoms_;
  Sample sample_;
};

}  // namespace

Sample read_data_file(const std::string& path) {
  std::string text = shardless::read_text_file(path, max_file_bytes);
  // What web pages and DOS editors leave in a file.
  absl::StrReplaceAll({{"\u00a0", " "}, {"\u202f", " "}, {"\u200b", ""}, {"\ufeff", ""}, {"\x1a", ""}},
                      &text);
  if (text.empty()) refuse_file(path, "the file is empty");
  return Reader{path, text}.read();
}

}  // namespace melt
