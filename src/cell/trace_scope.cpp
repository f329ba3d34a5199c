#include "cell/trace_scope.hpp"

namespace shardless {

void TraceScope::report() const {
  environment_->settings.tracer->add({.kind = kind_,
                                      .name = name_,
                                      .layer = environment_->plan.layer.name,
                                      .tick = environment_->tick(),
                                      .worker = environment_->settings.worker,
                                      .cell = place_ != nullptr ? place_->bounds : std::nullopt,
                                      .began = began_,
                                      .ended = std::chrono::steady_clock::now()});
}

}  // namespace shardless
