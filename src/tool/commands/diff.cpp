#include "tool/commands.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::tool {
namespace {

using Fields = std::vector<FieldText>;

Fields header_fields(const persistence::Manifest& manifest) {
  Fields fields{{"tick", std::to_string(manifest.tick)},
                {"seed", std::to_string(manifest.seed)},
                {"dimensions", std::to_string(manifest.dimensions)}};
  for (const auto& [name, hash] : manifest.asset_hashes)
    fields.push_back({"asset " + name, fmt::format("{:016x}", hash)});
  for (const auto& [name, layer] : manifest.layers) {
    fields.push_back({"layer " + name + " every", std::to_string(layer.every)});
    fields.push_back({"layer " + name + " ends_run", layer.ends_run ? "true" : "false"});
  }
  return fields;
}

Fields fields_of(const ContentValue& value) {
  ByteReader in{value.bytes};
  return read_fields(value.type->shape, in, value.type->name);
}

const ContentValue* counterpart(const ContentItem& item, const ContentValue& other) {
  const auto found = std::ranges::find_if(item.values, [&](const ContentValue& value) {
    return value.type->role == other.type->role && value.type->name == other.type->name;
  });
  return found == item.values.end() ? nullptr : &*found;
}

/// Prints what it takes to get from the left to the right.
class Comparison {
 public:
  explicit Comparison(std::uint64_t limit) : limit_(limit == 0 ? UINT64_MAX : limit) {}

  bool run(const SnapshotContents& left, const SnapshotContents& right) {
    compare_fields("world", header_fields(left.manifest()), header_fields(right.manifest()));
    std::span<const ContentItem> before = left.items();
    std::span<const ContentItem> after = right.items();
    while (!before.empty() || !after.empty()) {
      const auto order = before.empty() || after.empty() ? after.size() <=> before.size()
                                                         : compare_items(before.front(), after.front());
      if (order == 0) compare_values(before.front(), after.front());
      if (order < 0) report_whole(before.front(), "removed");
      if (order > 0) report_whole(after.front(), "added");
      if (order <= 0) before = before.subspan(1);
      if (order >= 0) after = after.subspan(1);
    }
    const std::string hidden = found_ > limit_ ? fmt::format(", of which {} shown; see --limit", limit_) : "";
    print_line(found_ == 0 ? "no differences" : counted(found_, "difference") + hidden);
    return found_ == 0;
  }

 private:
  void report(std::string_view owner, std::string_view what, std::string_view change) {
    if (++found_ <= limit_)
      print_line(fmt::format("{}{}{}: {}", owner, what.empty() ? "" : " ", what, change));
  }

  void report_whole(const ContentItem& item, std::string_view change) {
    const bool is_global = item.label->kind == BlockLabel::Kind::global;
    report(item_name(item), is_global ? item.values.front().type->name : "", change);
  }

  void compare_fields(const std::string& owner, const Fields& before, const Fields& after) {
    constexpr std::size_t longest = 200;
    const auto brief = [](const std::string& text) {
      return text.size() > longest ? text.substr(0, longest) + "..." : text;
    };
    std::map<std::string_view, const FieldText*> unmatched;
    for (const FieldText& field : after) unmatched.emplace(field.path, &field);
    for (const auto& [path, text] : before) {
      const auto match = unmatched.extract(path);
      if (!match) {
        report(owner, path, brief(text) + " -> absent");
      } else if (match.mapped()->text != text) {
        report(owner, path, brief(text) + " -> " + brief(match.mapped()->text));
      }
    }
    for (const auto& [path, text] : after) {
      if (unmatched.contains(path)) report(owner, path, "absent -> " + brief(text));
    }
  }

  void compare_values(const ContentItem& before, const ContentItem& after) {
    for (const ContentValue& value : before.values) {
      const ContentValue* other = counterpart(after, value);
      if (other == nullptr) {
        report(item_name(before), value.type->name, "removed");
      } else if (!std::ranges::equal(value.bytes, other->bytes) || value.type->shape != other->type->shape) {
        compare_fields(item_name(before), fields_of(value), fields_of(*other));
      }
    }
    for (const ContentValue& value : after.values) {
      if (counterpart(before, value) == nullptr) report(item_name(after), value.type->name, "added");
    }
  }

  std::uint64_t limit_;
  std::uint64_t found_ = 0;
};

}  // namespace

bool diff_worlds(const std::string& left_source, const std::string& right_source, std::uint64_t limit,
                 const NatsOptions& nats) {
  const SnapshotContents left = read_source(left_source, nats);
  const SnapshotContents right = read_source(right_source, nats);
  return Comparison{limit}.run(left, right);
}

}  // namespace shardless::tool
