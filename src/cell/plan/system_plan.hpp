#pragma once

#include "cell/plan/channels.hpp"

namespace shardless {

struct QueryPlan {
  Filter filter;
  /// One for each term.
  std::vector<TypeIndex> components;
  /// Whether it visits only entities that got a message or event.
  bool by_mail = false;
};

/// One kind of neighbour query. Systems that ask for the same share its index.
struct ViewPlan {
  std::string name;
  Filter filter;
  std::vector<TypeIndex> values;
  double reach;
  /// The component that declared the reach, if it is not the world's.
  std::optional<TypeIndex> reach_from;
  /// Whether it shows neighbours as clients get them, so that shared systems read the same on both sides.
  bool is_rounded = false;
};

struct SystemPlan {
  /// `cell` is for the calls that the engine makes to a game's hooks and store.
  enum class Stage : std::uint8_t { start, tick, background, cell };

  struct Argument {
    detail::Parameter::Kind kind;
    /// Into this system's queries, or the game's views, resources or tallies.
    std::size_t index = 0;
    bool writes = false;
    ChannelIndex channel = 0;
  };

  std::string name;
  std::uint64_t key = 0;
  std::function<void(void* const*)> call{};
  std::vector<Argument> arguments{};
  std::vector<QueryPlan> queries{};
  std::vector<std::size_t> views{};
  Stage stage = Stage::tick;
  /// Orders the changes and messages of one source, and numbers a cell's runs.
  std::uint16_t index = 0;
  /// Whether it is a hook, which has its cell to itself.
  bool exclusive = false;
  bool writes_singleton = false;
  bool is_shared = false;
  std::size_t wave = 0;
  /// Whether it can come by a `ReplyTo`.
  bool may_reply = false;

  /// Whether it has an `Inbox` or `Mail` for the channel.
  bool reads(ChannelIndex channel) const {
    return std::ranges::any_of(arguments, [&](const Argument& argument) {
      return argument.channel == channel && (argument.kind == detail::Parameter::Kind::inbox ||
                                             argument.kind == detail::Parameter::Kind::mail);
    });
  }
  bool runs_before(const SystemPlan& other) const {
    return std::tie(wave, index) < std::tie(other.wave, other.index);
  }
};

struct DerivationPlan {
  /// Only names it in failures.
  SystemPlan system;
  QueryPlan query;
  TypeIndex result;
  decltype(detail::Derivation::compute) compute;
};

}  // namespace shardless
