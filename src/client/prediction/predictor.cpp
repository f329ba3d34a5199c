#include "client/prediction/predictor_impl.hpp"

namespace shardless::shooter {

Predictor::Predictor(Client& client, const Game& game, const PredictionOptions& options, const Types& types)
    : parts_(std::make_unique<Impl>(client, game, options, types)) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

void Predictor::update_encoded(FunctionRef<Bytes(float)> sample) { parts_->update(sample); }

std::uint64_t Predictor::tick() const { return parts_->run ? parts_->run->timeline.tick() : 0; }
PredictionStatistics Predictor::statistics() const { return parts_->statistics; }
bool Predictor::predicts(EntityId id) const {
  return parts_->run && parts_->run->timeline.latest().contains(id);
}
bool Predictor::predicts_hits() const { return parts_->predicts_hits(); }
std::optional<Hit> Predictor::trace(EntityId shooter, const Shot& shot) const {
  return parts_->trace(shooter, shot);
}

std::vector<EntityId> Predictor::entities() const {
  std::vector<EntityId> ids = parts_->cell->ids();
  for (const RemoteEntity& entity : parts_->client.entities()) {
    // One of its own that it lacks has been despawned in a tick that the server has yet to reach.
    if (!parts_->run || !entity.has<Predicted>()) ids.push_back(entity.id());
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::optional<Bytes> Predictor::bytes_of(EntityId id, const ValueType& type) const {
  const ClientCell& cell = *parts_->cell;
  const client_side::Replica* replica = parts_->replica();
  const client_side::ReplicaEntity* copy = replica != nullptr ? replica->find(id) : nullptr;
  const auto component = cell.components().find(type);
  if (copy == nullptr || (component && !cell.is_replicated(*component))) return cell.bytes_of(id, type);
  if (!predicts(id)) return replica->bytes_of(*copy, type, replica->smooth_tick(copy));
  return component && cell.is_predicted(*component) ? cell.bytes_of(id, type)
                                                    : replica->bytes_of(*copy, type);
}

std::optional<Position> Predictor::shown_at(EntityId id) const {
  if (!predicts(id)) return get<Position>(id);
  const auto& [timeline, clock, smoothing] = *parts_->run;
  return smoothing.place_of(id, timeline, clock.phase());
}

void Predictor::on_effect(const ValueType& type, std::function<void(Client::ByteView, bool)> handle) {
  parts_->on_effect(type, std::move(handle));
}

void Predictor::on_correction(std::function<void(const Correction&)> handle) {
  parts_->correction_callback = std::move(handle);
}

}  // namespace shardless::shooter
