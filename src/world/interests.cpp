#include "world/interests.hpp"

#include "world/worker_state.hpp"

#include <set>

namespace shardless {
namespace {

std::pair<std::uint64_t, std::uint64_t> versions_of(const WorkerState& worker) {
  std::uint64_t subscribers = 0;
  for (const auto& site : worker.sites) subscribers += site->data.subscribers.version();
  return {worker.layout.version(), subscribers};
}

void tell_home(WorkerState& worker, Section news, std::uint64_t key, WorkerIndex about) {
  ByteWriter& out = worker.round.batch_for(worker.layout.owner(EntityId{key}), news);
  out.number(key);
  out.count(about);
}

}  // namespace

void Interests::announce(WorkerState& worker) {
  if (worker.layout.workers() == 1) return;
  std::map<WorkerIndex, std::vector<Subscriber>> moving;
  for (const auto& site : worker.sites) {
    site->data.subscribers.refresh(site->data.store);
    for (const auto& [to, rows] : site->departures) list_subscribers(rows, moving[to.worker]);
  }
  std::set<std::uint64_t> keys;
  for (const auto& [to, subscribers] : moving) {
    for (const Subscriber& subscriber : subscribers) {
      if (to == worker.self) {
        keys.insert(subscriber.key);
      } else {
        tell_home(worker, Section::interests_begun, subscriber.key, to);
      }
    }
  }
  if (keys.empty() && versions_of(worker) == listed_) return;

  for (const auto& site : worker.sites)
    site->data.subscribers.each_key([&](std::uint64_t key) { keys.insert(key); });
  for (const std::uint64_t key : keys) {
    if (!sites_.contains(key)) tell_home(worker, Section::interests_begun, key, worker.self);
  }
  std::set<std::uint64_t> ended;
  for (const auto& [key, sites] : sites_) {
    if (!keys.contains(key)) ended.insert(key);
  }
  for (const std::uint64_t key : ended) tell_home(worker, Section::interests_ended, key, worker.self);
}

void Interests::settle(WorkerState& worker) {
  checked_ = false;
  if (worker.layout.workers() == 1) return;
  // The next `announce` takes this list for what the homes know.
  list_sites(worker);
  // Ends come first, since one worker may give up a key while another hands it a subscriber.
  for (const Section news : {Section::interests_ended, Section::interests_begun}) {
    worker.round.each_record(news, [&](ByteReader& in, WorkerIndex) {
      const auto key = in.number<std::uint64_t>();
      const WorkerIndex about = worker.layout.checked_worker(in.count());
      auto& workers = workers_[key];
      workers.erase(std::ranges::remove(workers, about).begin(), workers.end());
      if (news == Section::interests_begun) workers.push_back(about);
      if (workers.empty()) workers_.erase(key);
    });
  }
}

void Interests::list_sites(const WorkerState& worker) {
  if (std::exchange(checked_, true)) return;
  const auto versions = versions_of(worker);
  if (std::exchange(listed_, versions) == versions) return;
  sites_.clear();
  for (const auto& site : worker.sites) {
    site->data.subscribers.each_key([&](std::uint64_t key) {
      auto& sites = sites_[key];
      if (sites.empty() || sites.back() != site.get()) sites.push_back(site.get());
    });
  }
}

std::span<Site* const> Interests::sites_of(const WorkerState& worker, std::uint64_t key) {
  list_sites(worker);
  const auto found = sites_.find(key);
  return found != sites_.end() ? std::span<Site* const>{found->second.data(), found->second.size()}
                               : std::span<Site* const>{};
}

std::span<const WorkerIndex> Interests::workers_of(std::uint64_t key) const {
  const auto found = workers_.find(key);
  return found != workers_.end() ? std::span{found->second.data(), found->second.size()}
                                 : std::span<const WorkerIndex>{};
}

}  // namespace shardless
