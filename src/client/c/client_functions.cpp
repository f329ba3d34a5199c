#include "client/c/abi_boundary.hpp"
#include "client/c/polling_client.hpp"

using shardless::c::adopted;
using shardless::c::given;
using shardless::c::guarded;
using shardless::c::or_null;

namespace {

bool is_smooth(int32_t moment) {
  if (moment != SHARDLESS_LATEST && moment != SHARDLESS_SMOOTH)
    throw shardless::UsageError("moment must be SHARDLESS_LATEST or SHARDLESS_SMOOTH");
  return moment == SHARDLESS_SMOOTH;
}

}  // namespace

shardless_client* shardless_connect(const shardless_options* options) {
  constexpr std::size_t first_size = offsetof(shardless_options, loss) + sizeof(double);
  return or_null([&] { return new shardless_client{adopted(*given(options, "options"), first_size)}; });
}

shardless_status shardless_give_ticket(shardless_client* client, const void* token, size_t size,
                                       const char* websocket_url) {
  return guarded([&] {
    const auto* const bytes = static_cast<const std::byte*>(given(token, "token"));
    given(client, "client")
        ->tickets.give({{bytes, bytes + size}, websocket_url != nullptr ? websocket_url : ""});
  });
}

shardless_status shardless_disconnect(shardless_client* client) {
  return guarded([&] { given(client, "client")->client.disconnect(); });
}

shardless_status shardless_destroy(shardless_client* client) {
  return guarded([&] {
    if (client != nullptr) client->refuse_callbacks("shardless_destroy");
    delete client;
  });
}

shardless_status shardless_poll(shardless_client* client) {
  return guarded([&] { given(client, "client")->poll(); });
}

const shardless_event* shardless_next_event(shardless_client* client) {
  return or_null([&] { return given(client, "client")->events.next(); });
}

const shardless_info* shardless_info_of(shardless_client* client) {
  return or_null([&] { return &given(client, "client")->info(); });
}

shardless_status shardless_entities(shardless_client* client, const uint64_t** ids, size_t* count) {
  return guarded([&] {
    const auto all = given(client, "client")->entities();
    *given(ids, "ids") = all.data();
    *given(count, "count") = all.size();
  });
}

shardless_status shardless_read(shardless_client* client, uint64_t entity, const char* component,
                                int32_t moment, shardless_value* value) {
  return guarded([&] {
    return given(client, "client")
        ->read({entity}, given(component, "component"), is_smooth(moment), *given(value, "value"));
  });
}

shardless_status shardless_read_numbers(shardless_client* client, const uint64_t* entities,
                                        size_t entity_count, const char* component, int32_t moment,
                                        const char* const* fields, size_t field_count, double* numbers) {
  return guarded([&] {
    const std::span names{given(fields, "fields"), field_count};
    for (const char* name : names) given(name, "a field");
    if (entity_count != 0) {
      given(entities, "entities");
      given(numbers, "numbers");
    }
    return given(client, "client")
        ->read_numbers({entities, entity_count}, given(component, "component"), is_smooth(moment), names,
                       numbers);
  });
}

shardless_status shardless_changed(shardless_client* client, uint64_t entity, const char* component) {
  return guarded(
      [&] { return given(client, "client")->has_changed({entity}, given(component, "component")); });
}

shardless_status shardless_compose(shardless_client* client, const char* type, shardless_value* value) {
  return guarded(
      [&] { return given(client, "client")->compose(given(type, "type"), *given(value, "value")); });
}

shardless_status shardless_send(shardless_client* client, const shardless_value* message) {
  return guarded([&] { return given(client, "client")->send(*given(message, "message")); });
}

shardless_status shardless_call(shardless_client* client, const shardless_value* request,
                                const char* answer_type, double timeout_seconds, uint64_t* call) {
  return guarded([&] {
    uint64_t& number = *given(call, "call");
    number = given(client, "client")
                 ->call(*given(request, "request"), given(answer_type, "answer_type"), timeout_seconds)
                 .value_or(0);
    return number != 0;
  });
}

shardless_status shardless_flush(shardless_client* client) {
  return guarded([&] { given(client, "client")->client.flush(); });
}

shardless_status shardless_predict(shardless_client* client, const shardless_prediction* callbacks) {
  constexpr std::size_t first_size = offsetof(shardless_prediction, rollback) + sizeof(void (*)());
  return guarded([&] {
    given(client, "client")
        ->predict(callbacks != nullptr ? std::optional{adopted(*callbacks, first_size)} : std::nullopt);
  });
}
