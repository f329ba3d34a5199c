#include "cluster/membership/member_list.hpp"

#include <fmt/format.h>

namespace shardless::cluster {
namespace {

/// Spare processes, and those that are refused, come on top of the workers.
constexpr std::size_t max_listed = std::size_t{4} * max_workers;

}  // namespace

void MemberList::on_presence(const Presence& presence, Instant now) {
  if (presence.id == own_ || (members_.size() >= max_listed && !members_.contains(presence.id))) return;
  const auto [entry, is_new] = members_.try_emplace(presence.id, Member{presence, now, now});
  Member& member = entry->second;
  if (is_new && presence.fingerprint != fingerprint_ && log_lines_.size() < max_listed)
    log_lines_.push_back(
        fmt::format("refused {}, which has another build, schema, asset or flag", presence.label));
  // A message that was overtaken must not take back what a later one said.
  Presence& known = member.presence;
  for (const auto epoch : {&Presence::heard_epoch, &Presence::assigned_epoch, &Presence::left_epoch})
    known.*epoch = std::max(known.*epoch, presence.*epoch);
  if (presence.leaving && !std::exchange(known.leaving, true) && member.is_assigned)
    log_lines_.push_back(fmt::format("worker {} is leaving", presence.label));
  member.last_heard = now;
}

std::optional<EpochEnd> MemberList::check_leases(const FailureDetector& failure_detector, Instant now) {
  std::optional<EpochEnd> epoch_end;
  std::string labels;
  MemberId expired = 0;
  std::erase_if(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    const bool has_expired_lease = failure_detector.has_expired(member.last_heard, now);
    if (member.is_assigned && has_expired_lease) {
      labels += (labels.empty() ? "" : ", ") + member.presence.label;
      expired = entry.first;
    }
    if (member.is_assigned && member.presence.left_epoch >= assignment_.epoch)
      epoch_end = {fmt::format("worker {} has {}", member.presence.label,
                               member.presence.leaving ? "left" : "lost touch with the coordinator")};
    return has_expired_lease;
  });
  if (expired != 0) return EpochEnd{fmt::format("lost worker {}, whose lease ran out", labels), expired};
  return epoch_end;
}

std::pair<std::size_t, bool> MemberList::count_available(std::uint64_t epoch) const {
  std::size_t present = 1;
  bool complete = true;
  for (const auto& [id, member] : members_) {
    if (!is_available(member.presence)) continue;
    present += member.presence.heard_epoch == epoch ? 1 : 0;
    complete = complete && member.presence.heard_epoch == epoch;
  }
  return {present, complete};
}

const Assignment& MemberList::assign(std::uint64_t epoch) {
  assignment_ = {epoch, {own_}};
  // Layers take their own workers from the end, the first layer the last ones.
  for (std::size_t place = 0; place <= layers_; ++place) {
    const std::size_t layer = place == 0 ? 0 : layers_ + 1 - place;
    for (auto& [id, member] : members_) {
      const Presence& presence = member.presence;
      if (presence.layer != layer || !is_available(presence) || presence.heard_epoch != epoch ||
          assignment_.members.size() == max_workers)
        continue;
      member.is_assigned = true;
      assignment_.members.push_back(id);
      if (layer == 0) continue;
      assignment_.pinned.resize(layers_);
      ++assignment_.pinned[layer - 1];
    }
  }
  return assignment_;
}

void MemberList::clear_assignment() {
  assignment_ = {};
  for (auto& [id, member] : members_) member.is_assigned = false;
}

bool MemberList::all_have_assignment() const {
  return std::ranges::all_of(members_, [&](const auto& entry) {
    return !entry.second.is_assigned || entry.second.presence.assigned_epoch >= assignment_.epoch;
  });
}

bool MemberList::wants_change(Instant cutoff) const {
  return std::ranges::any_of(members_, [&](const auto& entry) {
    const Member& member = entry.second;
    if (member.is_assigned) return member.presence.leaving;
    return is_available(member.presence) && member.presence.heard_epoch == assignment_.epoch &&
           member.first_heard < cutoff && assignment_.members.size() < max_workers;
  });
}

std::map<MemberId, std::string> MemberList::gateways() const {
  std::map<MemberId, std::string> gateways;
  for (const auto& [id, member] : members_) {
    const Presence& presence = member.presence;
    if (presence.is_gateway && presence.fingerprint == fingerprint_ && !presence.leaving)
      gateways.emplace(id, presence.label);
  }
  return gateways;
}

bool MemberList::has_successor() const {
  return std::ranges::any_of(members_, [&](const auto& entry) {
    return is_available(entry.second.presence) && entry.second.presence.layer == 0;
  });
}

}  // namespace shardless::cluster
