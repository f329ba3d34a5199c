#pragma once

#include <shardless/detail/base/codec.hpp>

#include <functional>

namespace shardless {
namespace detail {

struct Rename {
  std::string path;
  std::string former_name;
};

struct Retype {
  std::string path;
  Shape from;
  Shape to;
  std::function<void(ByteReader& in, ByteWriter& out)> convert;
};

struct Migrations {
  std::vector<Rename> renames{};
  std::vector<Retype> retypes{};
  std::vector<std::string> dropped{};
};

}  // namespace detail

/// Says how to read worlds that earlier builds saved. A path is the name of a component, message or global,
/// then its fields, all as they are called now: `Inventory.items.weight`. It passes through lists and
/// optionals. A step does nothing to a save that does not need it, so it can stay in the game for ever.
class Migration {
 public:
  explicit Migration(detail::Migrations& steps) : steps_(&steps) {}

  /// The type or field at `path` used to have this name.
  Migration& renamed(std::string path, std::string former_name) {
    steps_->renames.push_back({std::move(path), std::move(former_name)});
    return *this;
  }

  /// The type or field at `path` used to be a `Former`; `convert(former)` gives its value now. If the two
  /// types are the same, as when a unit changes, it acts once.
  template <class Former, class Convert>
  Migration& retyped(std::string path, Convert convert) {
    using Now = std::remove_cvref_t<std::invoke_result_t<const Convert&, Former>>;
    steps_->retypes.push_back(
        {std::move(path), shape_of<Former>(), shape_of<Now>(),
         [convert](ByteReader& in, ByteWriter& out) { encode(out, convert(decode<Former>(in))); }});
    return *this;
  }

  /// The game no longer has this component, message, global, tally or field, and what was saved of it may be
  /// lost.
  Migration& dropped(std::string type_name) {
    steps_->dropped.push_back(std::move(type_name));
    return *this;
  }

 private:
  detail::Migrations* steps_;
};

}  // namespace shardless
