#include "cell/messages/topic_subscribers.hpp"

#include "cell/messages/message_buffer.hpp"
#include "cell/plan/plan.hpp"

#include <utility>

namespace shardless {
namespace {

using SubscriberList = std::vector<TopicSubscriber>;

std::uint64_t key_of_subscriber(const TopicSubscriber& subscriber) { return subscriber.key; }

SubscriberList sorted_difference(const SubscriberList& all, const SubscriberList& left_out) {
  SubscriberList rest;
  rest.reserve(all.size());
  std::ranges::set_difference(all, left_out, std::back_inserter(rest));
  return rest;
}

/// Compares place by place, so a subscriber that has only moved is added to both.
void note_differences(const SubscriberList& before, const SubscriberList& after, SubscriberList& lost,
                      SubscriberList& gained) {
  for (std::size_t at = 0; at < std::max(before.size(), after.size()); ++at) {
    if (at < before.size() && at < after.size() && before[at] == after[at]) continue;
    if (at < before.size()) lost.push_back(before[at]);
    if (at < after.size()) gained.push_back(after[at]);
  }
}

}  // namespace

void list_subscribers(const Rows& rows, std::uint32_t first, std::uint32_t last,
                      std::vector<TopicSubscriber>& out) {
  const Column* avatars = rows.find(avatar_component);
  const Column* subscriptions = rows.find(subscriptions_component);
  for (std::uint32_t row = first; avatars != nullptr && row < last; ++row) {
    out.push_back({RouteTarget{Route::user, avatars->as<Avatar>()[row].user.value}.key(), rows.ids()[row]});
  }
  for (std::uint32_t row = first; subscriptions != nullptr && row < last; ++row) {
    for (const Topic topic : subscriptions->as<Subscriptions>()[row].topics)
      out.push_back({topic.hash(), rows.ids()[row]});
  }
}

void TopicSubscribers::refresh(Store& store) {
  const ComponentSet watched{avatar_component, subscriptions_component};
  const Stamp since = std::exchange(refreshed_, store.checkpoint());
  List lost;
  List gained;
  List listed;
  const auto keep_chunks = [&](TableLists& lists, std::size_t count) {
    for (std::size_t chunk = count; chunk < lists.by_chunk.size(); ++chunk)
      note_differences(lists.by_chunk[chunk], {}, lost, gained);
    lists.by_chunk.resize(count);
  };
  for (const auto& table : store.tables()) {
    if (!table->components().has_any(watched)) continue;
    if (by_table_.size() <= table->index()) by_table_.resize(table->index() + 1);
    TableLists& lists = by_table_[table->index()];
    lists.seen = refreshed_;
    keep_chunks(lists, table->chunk_count());
    table->each_changed_chunk(watched, since, [&](Chunk chunk) {
      listed.clear();
      list_subscribers(table->rows(), chunk.first, chunk.last, listed);
      note_differences(lists.by_chunk[chunk.index], listed, lost, gained);
      lists.by_chunk[chunk.index] = listed;
    });
  }
  for (TableLists& lists : by_table_) {
    if (lists.seen != refreshed_) keep_chunks(lists, 0);
  }
  if (by_table_.size() > store.index_limit()) by_table_.resize(store.index_limit());
  apply(lost, gained);
}

void TopicSubscribers::apply(List& lost, List& gained) {
  for (List* list : {&lost, &gained}) HashBuckets::sort(std::span{*list}, key_of_subscriber, std::less{});
  const List left = sorted_difference(lost, gained);
  const List joined = sorted_difference(gained, lost);
  if (left.empty() && joined.empty()) return;
  ++version_;

  if (!left.empty()) sorted_ = sorted_difference(sorted_, left);
  const auto first_new = sorted_.insert(sorted_.end(), joined.begin(), joined.end());
  std::inplace_merge(sorted_.begin(), first_new, sorted_.end());
  buckets_.count(sorted_, key_of_subscriber);

  if (!changed_keys_) return;
  for (const List* list : {&left, &joined})
    std::ranges::transform(*list, std::back_inserter(*changed_keys_), key_of_subscriber);
  // A nearly empty cell should not have all others listed again.
  if (changed_keys_->size() > sorted_.size() + chunk_rows) changed_keys_.reset();
}

std::optional<std::vector<std::uint64_t>> TopicSubscribers::take_changed_keys() {
  return std::exchange(changed_keys_, std::vector<std::uint64_t>{});
}

void TopicSubscribers::each_key(FunctionRef<void(std::uint64_t)> visit) const {
  for (std::size_t index = 0; index < sorted_.size(); ++index) {
    if (index == 0 || sorted_[index].key != sorted_[index - 1].key) visit(sorted_[index].key);
  }
}

std::span<const TopicSubscriber> TopicSubscribers::of(std::uint64_t key) const {
  return std::ranges::equal_range(candidates_for(key), key, {}, &TopicSubscriber::key);
}

}  // namespace shardless
