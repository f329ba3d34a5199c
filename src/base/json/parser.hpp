#pragma once

#include <shardless/detail/base/function_ref.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shardless {

inline constexpr std::size_t max_json_bytes = std::size_t{2} << 30U;
inline constexpr std::size_t max_json_depth = 160;
/// For one entity or message, and for all that is outside the top lists.
inline constexpr std::size_t max_json_values = std::size_t{1} << 24U;

struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  /// Inside an object.
  std::string key{};
  /// A number keeps its digits, so that it is rounded only once, to the type that it is meant for.
  std::string text{};
  std::vector<JsonNode> members{};
};

/// A value and the way to it. Whatever is not as asked for throws an `InputError` that names the path.
class Json {
 public:
  using Kind = JsonNode::Kind;

  /// Where a tree was in its text, if it is an item of one of the top object's arrays.
  struct Place {
    std::string_view array;
    std::size_t index;
  };

  /// The place must outlive it.
  explicit Json(const JsonNode& root, const Place* place = nullptr)
      : node_(&root), root_(&root), place_(place) {}

  bool is(Kind kind) const { return node_->kind == kind; }
  const std::string& key() const { return node_->key; }
  const std::string& text() const { return node_->text; }

  const std::string& string() const;
  bool boolean() const;
  std::vector<Json> items() const;
  std::vector<Json> members() const;
  std::optional<Json> find(std::string_view key) const;
  Json operator[](std::string_view key) const;
  void allow_only(const std::vector<std::string_view>& keys) const;

  [[noreturn]] void refuse(std::string_view problem) const;
  [[noreturn]] void expected(std::string_view what) const;

 private:
  Json member(const JsonNode& node) const;
  std::vector<Json> children() const;
  /// Searches the tree, since only an error needs it.
  std::string path() const;

  const JsonNode* node_;
  const JsonNode* root_;
  const Place* place_;
};

JsonNode parse_json(std::string_view text);

/// `top` has the members that came before the array.
using VisitJsonItem = detail::FunctionRef<void(const Json& top, const std::string& array, const Json& item)>;

/// The arrays in the top object can be large, so their items go to `visit` one by one and are not kept.
JsonNode parse_json(std::string_view text, VisitJsonItem visit);

}  // namespace shardless
