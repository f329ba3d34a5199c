#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// Counts the messages that have failed at one receiver, by sender.
class FailedMessages {
 public:
  /// Makes the message the failure's cause. Returns whether its sender has reached `max_failed_messages`.
  bool add(Failure& failure, const Envelope& message);

  /// Each failure costs a run of all the receiver's messages, so after a few the rest are better searched
  /// for, by giving the system its messages in parts.
  bool calls_for_search() const { return total_ % 16 == 0; }

 private:
  std::size_t total_ = 0;
  std::map<std::pair<Sender::Kind, std::uint64_t>, std::uint32_t> counts_;
};

/// What the entity got on that channel, withheld or not.
std::span<Delivery> deliveries_to(CellData& cell, Location entity, ChannelIndex channel);

/// Decides what each fault of one cell's tick costs, and has the cell's `Exclusions` say so.
///
/// Only an entity's own earliest failure counts, and it then runs again from the start of the tick. The
/// decision therefore depends on no other entity, and so not on the layout.
class FaultPolicy {
 public:
  explicit FaultPolicy(CellData& cell) : cell_(&cell) {}

  /// Takes the failures of one call of one system. Returns false if one of them cannot be contained, and
  /// leaves that one first.
  bool decide(std::vector<Failure>& failures);

  /// An entity whose messages on one channel are to be searched before the system next runs for it.
  struct InboxToSearch {
    const SystemPlan* system;
    Location entity;
    ChannelIndex channel;
  };

  const std::vector<InboxToSearch>& inboxes_to_search() const { return to_search_; }
  std::vector<InboxToSearch> take_inboxes_to_search(const SystemPlan& system);
  /// For that search: withholds the failure's message if it is among these, and returns whether it is.
  bool decide_for_message(Failure& failure, const InboxToSearch& inbox, std::span<Delivery> among);

  /// Once the systems have run without a new fault: passes on the messages that were not read, lists the
  /// faults, and ends the exclusions.
  void apply();

 private:
  /// An avatar that faults in one tick after another would never hear its user again, so it gets more tries.
  enum class Retry : std::uint8_t { none, without_its_user, without_failing_systems };

  struct Decision {
    std::vector<Failure> failures;
    FailedMessages failed_messages;
    Retry retry = Retry::none;
    /// What `Retry::without_its_user` has withheld, and why.
    std::vector<Delivery*> suspects;
    std::optional<Failure> suspicion;
    /// Those that have a fault of their own.
    absl::flat_hash_set<const Delivery*> reported;
  };

  bool decide_for_cell_message(Failure& failure);
  bool decide_for_entity(Failure& failure);
  bool blame_message(Failure& failure, Location entity, Decision& decision);
  bool retry_avatar(Failure& failure, Location entity, Decision& decision);
  void skip_system(Failure& failure, Location entity, Decision& decision);
  void pass_on_messages(Location entity, const Decision& decision);

  CellData* cell_;
  std::map<Location, Decision> decisions_;
  std::vector<Failure> cell_failures_;
  std::vector<InboxToSearch> to_search_;
};

}  // namespace shardless
