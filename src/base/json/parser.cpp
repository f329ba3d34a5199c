#include "base/json/parser.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace shardless {
namespace {

using Kind = JsonNode::Kind;

std::string shortened(std::string_view text, std::size_t longest = 60) {
  return std::string{text.substr(0, longest)} + (text.size() > longest ? "..." : "");
}

std::string path_to(const std::string& parent, std::string_view key) {
  return parent + (parent.empty() ? "" : ".") + shortened(key);
}

[[noreturn]] void refuse_at(const std::string& path, std::string_view problem) {
  throw InputError(path.empty() ? std::string{problem}
                                : fmt::format("{}: {}", shortened(path, 400), problem));
}

/// Extends the path of `from` to that of `node`, if that is within it.
bool extend_path(const JsonNode& from, const JsonNode& node, std::string& path) {
  if (&from == &node) return true;
  for (std::size_t index = 0; index < from.members.size(); ++index) {
    const JsonNode& member = from.members[index];
    if (&member != &node && member.members.empty()) continue;
    std::string longer =
        from.kind == Kind::array ? fmt::format("{}[{}]", path, index) : path_to(path, member.key);
    if (!extend_path(member, node, longer)) continue;
    path = std::move(longer);
    return true;
  }
  return false;
}

/// Takes the parser's events.
class TreeBuilder {
 public:
  explicit TreeBuilder(const VisitJsonItem* visit) : visit_(visit) {}

  JsonNode take() { return std::move(root_); }

  bool null() { return add(Kind::null, "null"); }
  bool boolean(bool value) { return add(Kind::boolean, value ? "true" : "false"); }
  /// Only a number with a minus sign comes here.
  bool number_integer(std::int64_t value) {
    return add(Kind::number, value == 0 ? "-0" : std::to_string(value));
  }
  bool number_unsigned(std::uint64_t value) { return add(Kind::number, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& digits) { return add(Kind::number, digits); }
  bool string(const std::string& text) { return add(Kind::string, text); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    open_.back().key = name;
    return true;
  }

  bool end_object() {
    keys_.clear();
    for (const JsonNode& member : open_.back().node.members) keys_.push_back(member.key);
    std::ranges::sort(keys_);
    if (const auto twice = std::ranges::adjacent_find(keys_); twice != keys_.end()) {
      open_.back().key = *twice;
      refuse_at(path(), "it is there twice");
    }
    return close();
  }

  static bool parse_error(std::size_t offset, const std::string& /*token*/, const std::exception& error) {
    // The library's own code for the error comes first.
    const std::string_view text = error.what();
    const std::string place =
        text.find(" at line ") == std::string::npos ? fmt::format(" at byte {}", offset) : "";
    throw InputError(
        fmt::format("it is not JSON{}: {}", place, shortened(text.substr(text.find("] ") + 2), 240)));
  }

 private:
  struct OpenContainer {
    JsonNode node;
    std::size_t values_before;
    /// Of the member that is being read.
    std::string key{};
    std::size_t index = 0;
  };

  std::string path() const {
    std::string text;
    for (const OpenContainer& level : open_)
      text = level.node.kind == Kind::array ? fmt::format("{}[{}]", text, level.index)
                                            : path_to(text, level.key);
    return text;
  }

  bool open(Kind kind) {
    if (open_.size() == max_json_depth)
      refuse_at(path(), fmt::format("it nests deeper than the limit of {}", max_json_depth));
    open_.push_back({{.kind = kind}, values_});
    return true;
  }

  bool close() {
    JsonNode node = std::move(open_.back().node);
    open_.pop_back();
    return attach(std::move(node));
  }

  bool add(Kind kind, std::string text) { return attach({.kind = kind, .text = std::move(text)}); }

  bool attach(JsonNode&& node) {
    if (open_.empty()) {
      root_ = std::move(node);
      return true;
    }
    if (++values_ > max_json_values)
      refuse_at(path(), fmt::format("it has more values than the limit of {}", max_json_values));
    OpenContainer& parent = open_.back();
    if (visit_ != nullptr && open_.size() == 2 && parent.node.kind == Kind::array) {
      const OpenContainer& top = open_.front();
      const Json::Place place{top.key, parent.index};
      if (top.node.kind == Kind::object) (*visit_)(Json{top.node}, top.key, Json{node, &place});
      values_ = parent.values_before;
    } else {
      node.key = parent.key;
      parent.node.members.push_back(std::move(node));
    }
    ++parent.index;
    return true;
  }

  const VisitJsonItem* visit_;
  std::vector<OpenContainer> open_;
  std::vector<std::string_view> keys_;
  JsonNode root_;
  std::size_t values_ = 0;
};

JsonNode parse_tree(std::string_view text, const VisitJsonItem* visit) {
  // The parser would take it for the end.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
    throw InputError(fmt::format("it is not JSON: byte {} is zero", zero + 1));
  TreeBuilder builder{visit};
  nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace

const std::string& Json::string() const {
  if (!is(Kind::string)) expected("a string");
  return text();
}

bool Json::boolean() const {
  if (!is(Kind::boolean)) expected("true or false");
  return text() == "true";
}

std::string Json::path() const {
  std::string text = place_ != nullptr ? fmt::format("{}[{}]", shortened(place_->array), place_->index) : "";
  extend_path(*root_, *node_, text);
  return text;
}

Json Json::member(const JsonNode& node) const {
  Json found = *this;
  found.node_ = &node;
  return found;
}

std::vector<Json> Json::children() const {
  std::vector<Json> found;
  found.reserve(node_->members.size());
  for (const JsonNode& node : node_->members) found.push_back(member(node));
  return found;
}

std::vector<Json> Json::items() const {
  if (!is(Kind::array)) expected("an array");
  return children();
}

std::vector<Json> Json::members() const {
  if (!is(Kind::object)) expected("an object");
  return children();
}

std::optional<Json> Json::find(std::string_view key) const {
  if (!is(Kind::object)) expected("an object");
  const auto found = std::ranges::find(node_->members, key, &JsonNode::key);
  return found == node_->members.end() ? std::nullopt : std::optional{member(*found)};
}

Json Json::operator[](std::string_view key) const {
  const std::optional<Json> found = find(key);
  if (!found) refuse_at(path_to(path(), key), "it is missing");
  return *found;
}

void Json::allow_only(const std::vector<std::string_view>& keys) const {
  if (!is(Kind::object)) expected("an object");
  for (const JsonNode& node : node_->members) {
    if (std::ranges::find(keys, node.key) == keys.end())
      member(node).refuse(fmt::format("there is no such field among {{{}}}", fmt::join(keys, ", ")));
  }
}

void Json::refuse(std::string_view problem) const { refuse_at(path(), problem); }

void Json::expected(std::string_view what) const {
  std::string found = is(Kind::string) ? '"' + shortened(text()) + '"' : shortened(text());
  if (is(Kind::array)) found = fmt::format("an array of {}", node_->members.size());
  if (is(Kind::object)) found = "an object";
  refuse(fmt::format("expected {}, but found {}", what, found));
}

JsonNode parse_json(std::string_view text) { return parse_tree(text, nullptr); }
JsonNode parse_json(std::string_view text, VisitJsonItem visit) { return parse_tree(text, &visit); }

}  // namespace shardless
