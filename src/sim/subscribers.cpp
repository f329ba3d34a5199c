#include "sim/subscribers.hpp"

#include "sim/letters.hpp"
#include "sim/plan.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <utility>

namespace shardless {

void list_subscribers(const Rows& rows, std::vector<Subscriber>& out) {
  const Column* avatars = rows.find(avatar_component);
  const Column* subscriptions = rows.find(subscriptions_component);
  for (std::uint32_t row = 0; avatars != nullptr && row < rows.size(); ++row) {
    out.push_back({Heading{Route::user, avatars->as<Avatar>()[row].user.value}.key(), rows.ids()[row]});
  }
  for (std::uint32_t row = 0; subscriptions != nullptr && row < rows.size(); ++row) {
    for (const Topic topic : subscriptions->as<Subscriptions>()[row].topics)
      out.push_back({topic.hash(), rows.ids()[row]});
  }
}

void Subscribers::refresh(Store& store) {
  const ComponentSet watched{avatar_component, subscriptions_component};
  const Stamp since = std::exchange(refreshed_, store.checkpoint());
  for (const auto& table : store.tables()) {
    if (!table->components().has_any(watched) || !table->changed(watched, since)) continue;
    if (by_table_.size() <= table->index()) by_table_.resize(table->index() + 1);
    std::vector<Subscriber> listed;
    list_subscribers(table->rows(), listed);
    std::ranges::sort(listed);
    if (listed != by_table_[table->index()]) ++version_;
    by_table_[table->index()] = std::move(listed);
  }
}

void Subscribers::each_key(FunctionRef<void(std::uint64_t)> visit) const {
  for (const auto& listed : by_table_) {
    for (std::size_t index = 0; index < listed.size(); ++index) {
      if (index == 0 || listed[index].key != listed[index - 1].key) visit(listed[index].key);
    }
  }
}

void Subscribers::each_of(std::uint64_t key, FunctionRef<void(EntityId)> visit) const {
  for (const auto& listed : by_table_) {
    for (const Subscriber& subscriber : std::ranges::equal_range(listed, key, {}, &Subscriber::key))
      visit(subscriber.entity);
  }
}

}  // namespace shardless
