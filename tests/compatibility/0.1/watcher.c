// Prints the labels of the crates. Usage: watcher URL

#include <shardless/c/client.h>

#include <stdio.h>
#include <threads.h>

int main(int argc, char** argv) {
  const shardless_options options = {.size = sizeof options, .development_url = argv[argc - 1]};
  shardless_client* client = shardless_connect(&options);
  shardless_value* crate = shardless_new_value();
  int seen = 0;
  while (seen < 60 && shardless_poll(client) == SHARDLESS_OK &&
         shardless_info_of(client)->state != SHARDLESS_ENDED) {
    for (const shardless_event* event = NULL; (event = shardless_next_event(client)) != NULL;) {
      const char* label = NULL;
      size_t size = 0;
      if (event->kind == SHARDLESS_ENTER &&
          shardless_read(client, event->entity, "Crate", SHARDLESS_LATEST, crate) == SHARDLESS_OK &&
          shardless_get_text(crate, "label", &label, &size) == SHARDLESS_OK) {
        printf("%.*s\n", (int)size, label);
        ++seen;
      }
    }
    thrd_sleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  }
  shardless_free_value(crate);
  shardless_destroy(client);
  return seen == 60 ? 0 : 1;
}
