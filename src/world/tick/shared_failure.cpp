#include "world/tick/shared_failure.hpp"

namespace shardless {

std::optional<SharedFailure> SharedFailure::of(const WorkerState& worker) {
  const Failure* failure = worker.fatal_failure();
  if (failure == nullptr) return std::nullopt;
  return SharedFailure{failure->system->wave, failure->system->name, failure->entity,
                       failure->problem,      is_misuse(*failure),   failure->is_fatal};
}

void SharedFailure::raise(std::uint64_t tick) const {
  const SystemPlan named{.name = system};
  shardless::raise({.system = &named,
                    .entity = entity,
                    .problem = problem,
                    .exception = misuse ? std::make_exception_ptr(UsageError{problem}) : nullptr,
                    .is_fatal = is_fatal},
                   tick);
}

void share_failure(WorkerState& worker) {
  worker.begin_round();
  if (const auto failure = SharedFailure::of(worker))
    encode(worker.round.note(RecordKind::failure), *failure);
  worker.finish_round();
  raise_shared_failure(worker);
}

void raise_shared_failure(const WorkerState& worker) {
  std::vector<SharedFailure> failures;
  worker.round.each_record(RecordKind::failure, [&](ByteReader& in, WorkerIndex) {
    failures.push_back(decode<SharedFailure>(in));
  });
  if (!failures.empty()) std::ranges::min(failures).raise(worker.environment.tick());
}

}  // namespace shardless
