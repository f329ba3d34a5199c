#include "cell/messages/topic_subscribers.hpp"

#include "cell/messages/message_buffer.hpp"
#include "cell/plan/plan.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <utility>

namespace shardless {

void list_subscribers(const Rows& rows, std::vector<TopicSubscriber>& out) {
  const Column* avatars = rows.find(avatar_component);
  const Column* subscriptions = rows.find(subscriptions_component);
  for (std::uint32_t row = 0; avatars != nullptr && row < rows.size(); ++row) {
    out.push_back({RouteTarget{Route::user, avatars->as<Avatar>()[row].user.value}.key(), rows.ids()[row]});
  }
  for (std::uint32_t row = 0; subscriptions != nullptr && row < rows.size(); ++row) {
    for (const Topic topic : subscriptions->as<Subscriptions>()[row].topics)
      out.push_back({topic.hash(), rows.ids()[row]});
  }
}

void TopicSubscribers::refresh(Store& store) {
  const ComponentSet watched{avatar_component, subscriptions_component};
  const Stamp since = std::exchange(refreshed_, store.checkpoint());
  if (by_table_.size() > store.index_limit()) by_table_.resize(store.index_limit());
  for (const auto& table : store.tables()) {
    if (!table->components().has_any(watched) || !table->changed(watched, since)) continue;
    if (by_table_.size() <= table->index()) by_table_.resize(table->index() + 1);
    std::vector<TopicSubscriber> listed;
    list_subscribers(table->rows(), listed);
    std::ranges::sort(listed);
    if (listed != by_table_[table->index()]) ++version_;
    by_table_[table->index()] = std::move(listed);
  }
}

void TopicSubscribers::each_key(FunctionRef<void(std::uint64_t)> visit) const {
  for (const auto& listed : by_table_) {
    for (std::size_t index = 0; index < listed.size(); ++index) {
      if (index == 0 || listed[index].key != listed[index - 1].key) visit(listed[index].key);
    }
  }
}

void TopicSubscribers::each_of(std::uint64_t key, FunctionRef<void(EntityId)> visit) const {
  for (const auto& listed : by_table_) {
    for (const TopicSubscriber& subscriber : std::ranges::equal_range(listed, key, {}, &TopicSubscriber::key))
      visit(subscriber.entity);
  }
}

}  // namespace shardless
