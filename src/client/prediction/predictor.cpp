#include "client/prediction/predictor_impl.hpp"

namespace shardless::shooter {

Predictor::Predictor(Client& client, const Game& game, const PredictionOptions& options, const Types& types)
    : impl_(std::make_unique<Impl>(client, game, options, types)) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

void Predictor::update_encoded(FunctionRef<Bytes(float)> sample) { impl_->update(sample); }

std::uint64_t Predictor::tick() const { return impl_->run ? impl_->run->timeline.tick() : 0; }
PredictionStatistics Predictor::statistics() const { return impl_->statistics; }
bool Predictor::predicts(EntityId id) const {
  return impl_->run && impl_->run->timeline.latest().contains(id);
}
bool Predictor::predicts_hits() const { return impl_->predicts_hits(); }
std::optional<Hit> Predictor::trace(EntityId shooter, const Shot& shot) const {
  return impl_->trace(shooter, shot);
}

std::vector<EntityId> Predictor::entities() const {
  std::vector<EntityId> ids = impl_->cell->ids();
  for (const RemoteEntity& entity : impl_->client.entities()) {
    // One of its own that it lacks has been despawned in a tick that the server has yet to reach.
    if (!impl_->run || !entity.has<Predicted>()) ids.push_back(entity.id());
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::optional<Bytes> Predictor::bytes_of(EntityId id, const ValueType& type) const {
  const ClientCell& cell = *impl_->cell;
  const client_side::Replica* replica = impl_->replica();
  const client_side::ReplicaEntity* entity = replica != nullptr ? replica->find(id) : nullptr;
  const auto component = cell.components().find(type);
  if (entity == nullptr || (component && !cell.is_replicated(*component))) return cell.bytes_of(id, type);
  if (!predicts(id)) return replica->bytes_of(*entity, type, replica->smooth_tick(entity->row));
  return component && cell.is_predicted(*component) ? cell.bytes_of(id, type)
                                                    : replica->bytes_of(*entity, type);
}

std::optional<Position> Predictor::shown_at(EntityId id) const {
  if (!predicts(id)) return get<Position>(id);
  const auto& [timeline, clock, smoothing] = *impl_->run;
  return smoothing.place_of(id, timeline, clock.phase());
}

void Predictor::on_effect(const ValueType& type, std::function<void(Client::ByteView, bool)> handle) {
  impl_->on_effect(type, std::move(handle));
}

void Predictor::on_correction(std::function<void(const Correction&)> handle) {
  impl_->correction_callback = std::move(handle);
}

}  // namespace shardless::shooter
