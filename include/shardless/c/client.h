// The client, for C and for languages that bind it. docs/reference/c-api.md is the manual.
//
// No function throws, and each refuses a null pointer. One thread at a time uses a client or a value.
// Later releases add fields only at the ends of structs.
#ifndef SHARDLESS_C_CLIENT_H
#define SHARDLESS_C_CLIENT_H

#include <stddef.h>
#include <stdint.h>

#ifndef _WIN32
#define SHARDLESS_API __attribute__((visibility("default")))
#elif defined(shardless_c_EXPORTS)
#define SHARDLESS_API __declspec(dllexport)
#else
#define SHARDLESS_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shardless_client shardless_client;
/// A component, message or input, with its type. It may outlive its client.
typedef struct shardless_value shardless_value;

typedef int32_t shardless_status;
enum {
  SHARDLESS_OK = 0,
  /// There is no such entity, component or item at present, or no connection.
  SHARDLESS_ABSENT = 1,
  /// `shardless_error` says why.
  SHARDLESS_FAILED = -1
};

/// Why this thread's last failed call has failed. It is valid until the next one does.
SHARDLESS_API const char* shardless_error(void);
SHARDLESS_API const char* shardless_version(void);

// Connecting

/// Set `size` to its `sizeof`. Any other field may be zero, for its default.
typedef struct {
  size_t size;
  /// A server that has no key, such as "http://127.0.0.1:8080". Null: it asks you for tickets.
  const char* development_url;
  /// Only with that. 0: a random one.
  uint64_t development_user;
  int32_t development_websocket;
  /// For how long it tries to connect, at first and after each loss. 0: a minute.
  double patience_seconds;
  /// Is added to the delay of `SHARDLESS_SMOOTH`.
  double extra_delay_seconds;
  /// A PEM file of the authorities to trust for wss, in place of the system's.
  const char* authorities_file;
  // A bad path to simulate, in each direction.
  double delay_ms;
  double jitter_ms;
  double loss;
} shardless_options;

/// Returns at once, and connects in later polls. Null if it has failed.
SHARDLESS_API shardless_client* shardless_connect(const shardless_options* options);
/// The answer to `SHARDLESS_TICKET_WANTED`. With a null `websocket_url` the client uses UDP.
SHARDLESS_API shardless_status shardless_give_ticket(shardless_client* client, const void* token, size_t size,
                                                     const char* websocket_url);
/// Leaves once its reliable messages have arrived. Poll until the state is `SHARDLESS_ENDED`.
SHARDLESS_API shardless_status shardless_disconnect(shardless_client* client);
/// Takes null. It fails inside a callback of that client, and waits for up to 10 s for a development server
/// that it is asking for a token.
SHARDLESS_API shardless_status shardless_destroy(shardless_client* client);

// Each frame

/// Receives, predicts and sends, and never waits. It discards the last poll's events.
SHARDLESS_API shardless_status shardless_poll(shardless_client* client);

enum {
  /// Answer with `shardless_give_ticket`.
  SHARDLESS_TICKET_WANTED = 1,
  /// Also after each reconnection.
  SHARDLESS_CONNECT = 2,
  /// A connection or the client has ended; the state tells which. With `text`.
  SHARDLESS_DISCONNECT = 3,
  /// These three have an `entity`, and the last a `departure`.
  SHARDLESS_ENTER = 4,
  SHARDLESS_CHANGE = 5,
  SHARDLESS_LEAVE = 6,
  /// With `text` and `value`.
  SHARDLESS_MESSAGE = 7,
  /// With `call` too.
  SHARDLESS_ANSWER = 8,
  /// From a gateway hook, in `text`.
  SHARDLESS_BYTES = 9,
  /// The server has lost inputs in a crash, so the last second may turn out otherwise.
  SHARDLESS_RESET = 10,
  /// The client is in another space, whose id is in `entity`. 0 is the open world.
  SHARDLESS_SPACE = 11
};
enum { SHARDLESS_LEFT_VIEW = 0, SHARDLESS_DESTROYED = 1, SHARDLESS_RECONNECTED = 2 };

typedef struct {
  /// Pass over kinds that you do not know.
  int32_t kind;
  /// Why an entity leaves.
  int32_t departure;
  uint64_t entity;
  /// The call that an answer is for.
  uint64_t call;
  /// The type of a message or answer, the reason of a disconnect, or a gateway hook's bytes. A zero follows.
  const char* text;
  size_t text_size;
  /// A message or answer. Null for a call that has had none in time.
  const shardless_value* value;
} shardless_event;

/// Null after the last. An event is valid until the next poll.
SHARDLESS_API const shardless_event* shardless_next_event(shardless_client* client);

enum { SHARDLESS_CONNECTING = 0, SHARDLESS_CONNECTED = 1, SHARDLESS_ENDED = 2 };

typedef struct {
  int32_t state;
  /// Why the last connection or attempt has ended.
  const char* problem;
  uint64_t user;
  /// 0 for none.
  uint64_t avatar;
  /// The latest that it has heard of.
  uint64_t tick;
  double tick_hz;
  /// The share of `tick_hz` at which the server runs.
  double pace;
  /// The moment that `SHARDLESS_SMOOTH` shows of entities that come in every tick.
  double smooth_tick;
  /// Positions arrive as multiples of this. In a shooter it is 2^-32, since predicted ones arrive exactly, so
  /// that rounding to it changes nothing that shows.
  double position_step;
  /// The last tick that has been given to `step`, and how much of the time to the next has passed.
  uint64_t predicted_tick;
  double predicted_phase;
  double round_trip_ms;
  double jitter_ms;
  double loss;
  /// The space that is in view. 0 is the open world.
  uint64_t space;
} shardless_info;

/// Valid until the next call for this client.
SHARDLESS_API const shardless_info* shardless_info_of(shardless_client* client);

// Entities

/// The ids of those in view, in order. They are valid until the next call of this function.
SHARDLESS_API shardless_status shardless_entities(shardless_client* client, const uint64_t** ids,
                                                  size_t* count);

enum {
  SHARDLESS_LATEST = 0,
  /// The value to draw: between two updates, a little in the past.
  SHARDLESS_SMOOTH = 1
};

/// Copies a component into `value`.
SHARDLESS_API shardless_status shardless_read(shardless_client* client, uint64_t entity,
                                              const char* component, int32_t moment, shardless_value* value);
/// The quick way to draw thousands: writes `field_count` numbers of a component for each entity in turn, and
/// NaN for each that is absent. Without entities, `entities` and `numbers` may be null.
SHARDLESS_API shardless_status shardless_read_numbers(shardless_client* client, const uint64_t* entities,
                                                      size_t entity_count, const char* component,
                                                      int32_t moment, const char* const* fields,
                                                      size_t field_count, double* numbers);
/// `SHARDLESS_OK` if the last poll has added, removed or changed the component.
SHARDLESS_API shardless_status shardless_changed(shardless_client* client, uint64_t entity,
                                                 const char* component);

// Values. A field is named like "x", "aim.y" or "items[2].weight".

/// It has no type until it is read into or composed. Null if it has failed.
SHARDLESS_API shardless_value* shardless_new_value(void);
SHARDLESS_API void shardless_free_value(shardless_value* value);

/// For any number, enum or bool.
SHARDLESS_API shardless_status shardless_get_number(const shardless_value* value, const char* field,
                                                    double* number);
/// These two are exact, or fail. An entity id is unsigned.
SHARDLESS_API shardless_status shardless_get_signed(const shardless_value* value, const char* field,
                                                    int64_t* number);
SHARDLESS_API shardless_status shardless_get_unsigned(const shardless_value* value, const char* field,
                                                      uint64_t* number);
/// No zero follows the text, which is valid until the value changes.
SHARDLESS_API shardless_status shardless_get_text(const shardless_value* value, const char* field,
                                                  const char** text, size_t* size);
/// The items of an array, list, set, map or optional.
SHARDLESS_API shardless_status shardless_get_count(const shardless_value* value, const char* field,
                                                   size_t* count);

/// These fail for a number that the field cannot hold.
SHARDLESS_API shardless_status shardless_set_number(shardless_value* value, const char* field, double number);
SHARDLESS_API shardless_status shardless_set_signed(shardless_value* value, const char* field,
                                                    int64_t number);
SHARDLESS_API shardless_status shardless_set_unsigned(shardless_value* value, const char* field,
                                                      uint64_t number);
SHARDLESS_API shardless_status shardless_set_text(shardless_value* value, const char* field, const char* text,
                                                  size_t size);
/// New items are zero.
SHARDLESS_API shardless_status shardless_set_count(shardless_value* value, const char* field, size_t count);

// Messages. These three are `SHARDLESS_ABSENT` while there is no connection.

/// Makes `value` a message of that type, with all fields zero or empty.
SHARDLESS_API shardless_status shardless_compose(shardless_client* client, const char* type,
                                                 shardless_value* value);
/// It leaves with the next poll or flush.
SHARDLESS_API shardless_status shardless_send(shardless_client* client, const shardless_value* message);
/// Exactly one `SHARDLESS_ANSWER` follows, with the number that `call` is set to.
SHARDLESS_API shardless_status shardless_call(shardless_client* client, const shardless_value* request,
                                              const char* answer_type, double timeout_seconds,
                                              uint64_t* call);
SHARDLESS_API shardless_status shardless_flush(shardless_client* client);

// Timed inputs and prediction, for a shooter

/// The callbacks run inside `shardless_poll`. Only `sample` is needed.
typedef struct {
  size_t size;
  void* context;
  /// Fill in the player's input for that tick. It starts as zeros.
  void (*sample)(void* context, uint64_t tick, shardless_value* input);
  /// Advance your own state to the end of that tick.
  void (*step)(void* context, uint64_t tick, const shardless_value* input, int32_t is_replay);
  /// The avatar's `SHARDLESS_LATEST` is now the server's state at the end of that tick. If yours differed, or
  /// if `is_forced`, take it and return 1: `step` is then called again for each later tick.
  int32_t (*rollback)(void* context, uint64_t tick, int32_t is_forced);
} shardless_prediction;

/// From now on, sends an input in time for each of the server's ticks. Null `callbacks` stop that, as
/// does a poll that fails because the server is no shooter.
SHARDLESS_API shardless_status shardless_predict(shardless_client* client,
                                                 const shardless_prediction* callbacks);

#ifdef __cplusplus
}
#endif

#endif
