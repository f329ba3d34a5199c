#pragma once

#include "input.hpp"
#include "kill_cam.hpp"

namespace arena {

/// The match as one connection has it, from when the map is known.
class Play {
 public:
  /// The client must outlive it.
  Play(Client& client, const Map& map, const PredictionOptions& options);

  /// Updates the client, and draws.
  void run_frame(Input& input, const Canvas& canvas);

 private:
  Client* client_;
  Map map_;
  Prediction<Command> prediction_;
  Effects effects_{prediction_};
  KillCam kill_cam_;
  /// It stays where it was while there is no avatar.
  DVec2 focus_{};
};

}  // namespace arena
