#pragma once

#include <shardless/sim/cell.hpp>
#include <shardless/sim/events.hpp>
#include <shardless/sim/near.hpp>
#include <shardless/sim/predicted.hpp>
#include <shardless/sim/tally.hpp>

#include <functional>
#include <typeindex>

/// Turns a function's signature into plain data that compiled code can schedule and call.
namespace shardless::detail {

struct Parameter {
  enum class Kind : std::uint8_t {
    query,
    near,
    resource,
    start,
    background,
    cell,
    inbox,
    mail,
    events,
    drain,
    tally,
    totals,
  };

  Kind kind;
  std::vector<QueryTerm> terms{};
  int dimensions = 0;
  /// For a singleton, global, asset or tally.
  std::type_index resource = typeid(void);
  std::string_view resource_name{};
  bool writes = false;
  /// For messages and events.
  Channel channel{};
};

struct SystemDefinition {
  std::string name;
  std::vector<Parameter> parameters;
  /// Takes one pointer for each parameter.
  std::function<void(void* const* arguments)> call;
  /// 0 is the base layer.
  std::size_t layer = 0;
  bool is_shared = false;
  /// Whether it counts as added after all others.
  bool is_last = false;
};

template <class Declared, class Bare = std::remove_cvref_t<Declared>>
struct ParameterTraits {
  static_assert(
      std::is_lvalue_reference_v<Declared> && std::is_class_v<Bare>,
      "shardless: take Time, a singleton, a global or an asset as `const T&`, or as `T&` to write it. "
      "Components come through a Query, Near or Inbox");
  static constexpr bool writes_singleton = std::is_same_v<Declared, Bare&>;
  static constexpr bool touches_entities = false;

  static Parameter describe() {
    return {.kind = Parameter::Kind::resource,
            .resource = typeid(Bare),
            .resource_name = type_name<Bare>(),
            .writes = writes_singleton};
  }
  static Bare& make(void* argument) { return *static_cast<Bare*>(argument); }
};

template <class Declared, bool TouchesEntities = true>
struct EntityParameter {
  static_assert(!std::is_reference_v<Declared> || std::is_const_v<std::remove_reference_t<Declared>>,
                "shardless: take a Query, Near or Start by value");
  static constexpr bool writes_singleton = false;
  static constexpr bool touches_entities = TouchesEntities;
};

template <class Declared, class... Terms>
struct ParameterTraits<Declared, Query<Terms...>> : EntityParameter<Declared> {
  static Parameter describe() {
    return {.kind = Parameter::Kind::query, .terms = TermList<Terms...>::terms()};
  }
  static Query<Terms...> make(void* argument) { return Query<Terms...>{*static_cast<QueryState*>(argument)}; }
};

template <class Declared, int Dimensions, class... Terms>
struct ParameterTraits<Declared, NearIn<Dimensions, Terms...>> : EntityParameter<Declared> {
  static Parameter describe() {
    return {.kind = Parameter::Kind::near, .terms = TermList<Terms...>::terms(), .dimensions = Dimensions};
  }
  static NearIn<Dimensions, Terms...> make(void* argument) {
    return NearIn<Dimensions, Terms...>{*static_cast<const NearState*>(argument)};
  }
};

template <class Declared, class Handle, Parameter::Kind Kind>
struct SourceParameter : EntityParameter<Declared, false> {
  static Parameter describe() { return {.kind = Kind}; }
  static Handle make(void* argument) { return Handle{{static_cast<const Batch*>(argument), 0}}; }
};

template <class Declared>
struct ParameterTraits<Declared, Start> : SourceParameter<Declared, Start, Parameter::Kind::start> {};
template <class Declared>
struct ParameterTraits<Declared, Background>
    : SourceParameter<Declared, Background, Parameter::Kind::background> {};

template <class Declared>
struct ParameterTraits<Declared, Cell> : EntityParameter<Cell> {
  static_assert(std::is_lvalue_reference_v<Declared>, "shardless: a hook takes `Cell&`");
  static Parameter describe() { return {.kind = Parameter::Kind::cell}; }
  static Cell& make(void* argument) { return *static_cast<Cell*>(argument); }
};

template <class Declared, class Handle, Parameter::Kind Kind, class Content, class... Terms>
struct InboxParameter : EntityParameter<Declared> {
  static Parameter describe() {
    return {.kind = Kind, .terms = TermList<Terms...>::terms(), .channel = channel_of<Content>};
  }
  static Handle make(void* argument) { return Handle{*static_cast<InboxState*>(argument)}; }
};

template <class Declared, class Content, class... Terms>
struct ParameterTraits<Declared, Inbox<Content, Terms...>>
    : InboxParameter<Declared, Inbox<Content, Terms...>, Parameter::Kind::inbox, Content, Terms...> {};
template <class Declared, class Event, class... Terms>
struct ParameterTraits<Declared, Drain<Event, Terms...>>
    : InboxParameter<Declared, Drain<Event, Terms...>, Parameter::Kind::drain, Event, Terms...> {};

template <class Declared, class Content>
struct ParameterTraits<Declared, Mail<Content>> : EntityParameter<Declared, false> {
  static Parameter describe() { return {.kind = Parameter::Kind::mail, .channel = channel_of<Content>}; }
  static Mail<Content> make(void* argument) { return Mail<Content>{*static_cast<const MailView*>(argument)}; }
};

template <class Declared, class Event>
struct ParameterTraits<Declared, Events<Event>> : EntityParameter<Declared> {
  static Parameter describe() { return {.kind = Parameter::Kind::events, .channel = channel_of<Event>}; }
  static Events<Event> make(void* argument) { return Events<Event>{*static_cast<const Slot*>(argument)}; }
};

template <class Declared, class Name>
struct ParameterTraits<Declared, Tally<Name>> : EntityParameter<Declared> {
  static Parameter describe() {
    return {.kind = Parameter::Kind::tally, .resource = typeid(Name), .resource_name = type_name<Name>()};
  }
  static Tally<Name> make(void* argument) { return Tally<Name>{*static_cast<const Slot*>(argument)}; }
};

template <class Declared, class Name>
struct ParameterTraits<Declared, Totals<Name>> : EntityParameter<Declared, false> {
  static Parameter describe() {
    return {.kind = Parameter::Kind::totals, .resource = typeid(Name), .resource_name = type_name<Name>()};
  }
  static Totals<Name> make(void* argument) { return Totals<Name>{*static_cast<const Groups*>(argument)}; }
};

template <class Function, class Result, class... Parameters>
SystemDefinition define_system(std::string name, Function function,
                               std::type_identity<std::function<Result(Parameters...)>> /*signature*/) {
  static_assert(std::is_void_v<Result>, "shardless: a system returns void");
  static_assert(std::is_invocable_v<const Function&, Parameters...>,
                "shardless: a system has no state of its own, so it cannot be a mutable lambda");
  static_assert(!((ParameterTraits<Parameters>::writes_singleton || ...) &&
                  (ParameterTraits<Parameters>::touches_entities || ...)),
                "shardless: a system that writes a singleton cannot take a Query or Near, since cells would "
                "disagree; take the singleton as `const T&`. Only the background worker writes a global");
  return {std::move(name),
          {ParameterTraits<Parameters>::describe()...},
          [function = std::move(function)]([[maybe_unused]] void* const* arguments) {
            [&]<std::size_t... Index>(std::index_sequence<Index...>) {
              function(ParameterTraits<Parameters>::make(arguments[Index])...);
            }(std::index_sequence_for<Parameters...>{});
          }};
}

template <class Function>
SystemDefinition define_system(std::string name, Function function) {
  if constexpr (requires { std::function{function}; }) {
    return define_system(std::move(name), std::move(function),
                         std::type_identity<decltype(std::function{function})>{});
  } else {
    static_assert(always_false<Function>,
                  "shardless: a system's parameter types are its access, so they cannot be `auto`");
  }
}

}  // namespace shardless::detail
