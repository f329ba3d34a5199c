#include "cell/systems/changes.hpp"

namespace shardless {

ChangeList::OfComponent& ChangeList::make(TypeIndex component) {
  if (by_component_.size() <= component) by_component_.resize(component + 1);
  by_component_[component] = std::make_unique<OfComponent>(OfComponent{Column{*(*schema_)[component].type}});
  return *by_component_[component];
}

void ChangeList::move_to(std::vector<Change>& changes) {
  if (changes.empty()) {
    changes.swap(changes_);
  } else {
    changes.insert(changes.end(), changes_.begin(), changes_.end());
    changes_.clear();
  }
}

void ChangeList::clear() {
  changes_.clear();
  by_component_.clear();
  last_despawn_ = none;
}

}  // namespace shardless
