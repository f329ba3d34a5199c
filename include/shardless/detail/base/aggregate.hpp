#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

/// What the compiler can tell about a type without the type's help.
namespace shardless::detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance_of = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance_of<Template<Arguments...>, Template> = true;

template <class>
inline constexpr bool always_false = false;

template <class Owner, std::size_t>
struct AnyMember {
  template <class Member>
    requires(!std::is_base_of_v<Member, Owner>)
  operator Member() const {  // NOLINT(google-explicit-constructor): stands in for any initialiser
    // Never called, but Clang wants a body when a type from an unnamed namespace is in an optional.
    __builtin_unreachable();
  }
};

template <class T, std::size_t... Indices>
constexpr bool takes_initialisers(std::index_sequence<Indices...> /*count*/) {
  return requires { T{AnyMember<T, Indices>{}...}; };
}

/// How many members an aggregate has. It may count too few, never too many.
template <class T, std::size_t Known = 0>
constexpr std::size_t member_count() {
  if constexpr (Known < 128 && std::is_aggregate_v<T> &&
                takes_initialisers<T>(std::make_index_sequence<Known + 1>{})) {
    return member_count<T, Known + 1>();
  } else {
    return Known;
  }
}

/// Cuts the template argument out of a function's signature and drops its namespaces.
constexpr std::string_view name_in_signature(std::string_view signature) {
  std::string_view name = signature.substr(signature.find(" = ") + 3);
  name = name.substr(0, name.find_first_of(";]"));
  if (name.starts_with('&')) name.remove_prefix(1);
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    if (name[index] == '<' || name[index] == '(') ++depth;
    if (name[index] == '>' || name[index] == ')') --depth;
    if (name[index] == ':' && depth == 0) start = index + 1;
  }
  return name.substr(start);
}

template <class T>
constexpr std::string_view type_name() {
  if constexpr (requires { T::shardless_name; }) {
    return T::shardless_name;
  } else {
    return name_in_signature(__PRETTY_FUNCTION__);
  }
}

/// By name, since EnTT need not be installed.
template <class T>
constexpr bool is_entt_entity() {
  return std::string_view{__PRETTY_FUNCTION__}.find("= entt::entity") != std::string_view::npos;
}

template <auto Function>
constexpr std::string_view function_name() {
  return name_in_signature(__PRETTY_FUNCTION__);
}

}  // namespace shardless::detail
