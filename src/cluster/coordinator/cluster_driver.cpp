#include "cluster/coordinator/coordinator.hpp"

#include "persistence/jetstream/jetstream_world.hpp"
#include "world/tick/cluster_link.hpp"

namespace shardless::cluster {

Outcome Outcome::from_exception() {
  try {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const persistence::Fenced&) {
    throw;
  } catch (const std::bad_alloc&) {
    // That is this machine's failure, and another may do better.
    throw;
  } catch (const InputError& error) {
    return {Kind::bad_input, error.what()};
  } catch (const std::exception& error) {
    return {Kind::failure, error.what()};
  } catch (...) {
    return {Kind::failure, "the game threw something that is not a std::exception"};
  }
}

void Outcome::raise() const {
  if (kind == Kind::bad_input) throw InputError(problem);
  if (kind == Kind::failure) throw Error(problem);
}

}  // namespace shardless::cluster
