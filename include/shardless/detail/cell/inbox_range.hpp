#pragma once

#include <shardless/sim/message.hpp>
#include <shardless/sim/query.hpp>

namespace shardless::detail {

class InboxState;

struct Delivery {
  std::uint32_t row;
  std::uint32_t message;
};

/// What the entities of one batch got, by row and then in canonical order.
struct Delivered {
  const Batch* batch;
  const MessageRef* messages;
  std::span<const Delivery> deliveries;
};

/// None is empty. From now on the writable columns of the entities that got something count as changed.
std::span<const Delivered> open(InboxState& inbox);
Delivered delivered_to(const InboxState& inbox, Row entity);

/// What `Inbox` and `Drain` share. `Reader::read(row, message)` makes one item.
template <class Reader, class... Terms>
class InboxRange {
  using List = TermList<Terms...>;
  using Item = decltype(Reader::read(Row{}, std::declval<const MessageRef&>()));

 public:
  class Iterator {
   public:
    explicit Iterator(std::span<const Delivered> all) : batch_(all.data()), end_(all.data() + all.size()) {}
    Iterator(const Iterator&) = default;
    Iterator& operator=(const Iterator&) = default;
    ~Iterator() {
      if (batch_ != end_ && std::uncaught_exceptions() > 0)
        blame(batch_->batch->ids[batch_->deliveries[index_].row]);
    }

    auto operator*() const {
      const Delivery delivery = batch_->deliveries[index_];
      const Row row{batch_->batch, delivery.row};
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::tuple<Item, EntityView<Terms...>, typename List::template At<Index>::Yield...>{
            Reader::read(row, batch_->messages[delivery.message]), EntityView<Terms...>{row},
            List::template At<Index>::at(row.batch->columns[Index], row.index)...};
      }(List::yielding());
    }
    Iterator& operator++() {
      if (++index_ == batch_->deliveries.size()) {
        ++batch_;
        index_ = 0;
      }
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return batch_ == end_; }

   private:
    const Delivered* batch_;
    const Delivered* end_;
    std::size_t index_ = 0;
    MessageCursor cursor_;
  };

  /// What one entity got, in order.
  class OfEntity {
   public:
    class Iterator {
     public:
      Iterator(const Delivered& delivered, const Delivery* next) : delivered_(&delivered), next_(next) {}
      Item operator*() const {
        return Reader::read({delivered_->batch, next_->row}, delivered_->messages[next_->message]);
      }
      Iterator& operator++() {
        ++next_;
        return *this;
      }
      bool operator==(const Iterator& other) const { return next_ == other.next_; }

     private:
      const Delivered* delivered_;
      const Delivery* next_;
      MessageCursor cursor_;
    };

    explicit OfEntity(const Delivered& delivered) : delivered_(delivered) {}

    Iterator begin() const { return {delivered_, delivered_.deliveries.data()}; }
    Iterator end() const { return {delivered_, delivered_.deliveries.data() + size()}; }
    std::size_t size() const { return delivered_.deliveries.size(); }
    bool empty() const { return size() == 0; }

   private:
    Delivered delivered_;
  };

  explicit InboxRange(InboxState& state) : state_(&state) {}

  Iterator begin() const { return Iterator{open(*state_)}; }
  std::default_sentinel_t end() const { return {}; }

  /// For use in a loop over a `Query`. Empty if the entity does not match the terms.
  OfEntity of(const Entity& entity) const { return OfEntity{delivered_to(*state_, entity.row())}; }

 private:
  InboxState* state_;
};

template <class Content>
struct MessageReader {
  static Message<Content> read(Row row, const MessageRef& message) {
    MessageCursor::move_to(message);
    return {row, message};
  }
};

}  // namespace shardless::detail
