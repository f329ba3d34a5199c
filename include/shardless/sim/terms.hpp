#pragma once

namespace shardless {

/// Matches with or without the component, and yields a pointer that is null without it.
template <class Component>
struct Optional {};

/// Matches only entities that have the component, and yields nothing. A bare tag means the same.
template <class Component>
struct With {};

/// Matches only entities that lack the component.
template <class Component>
struct Without {};

}  // namespace shardless
