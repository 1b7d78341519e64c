/* A folder of entries, each a run of bytes under a key. Any number of threads and processes may
   share it. No failure is an error: an entry is found whole, as the user's own process put it under
   that key, or not at all. */
#ifndef CERTIFY_CACHE_STORE_H
#define CERTIFY_CACHE_STORE_H

#include "verifier/cache/encoding.h"

#define STORE_DEFAULT_LIMIT (UINT64_C(2) << 30)

struct key {
    uint8_t bytes[32];
};

struct store_usage {
    uint64_t entries, bytes, limit;
};

/* The one that the environment names. NULL, with the reason, if it is not to be used. */
struct store *store_open(struct error *error);

/* Evicts the entries that were used longest ago, if this process took the store past its limit. */
void store_close(struct store *store);

/* The caller frees what is found. */
bool store_get(const struct store *store, const struct key *key, byte_list *entry);
void store_put(struct store *store, const struct key *key, const byte_list *entry);

/* Puts a large entry on another thread, if that is free, and then leaves `entry` empty. */
void store_put_beside(struct store *store, const struct key *key, byte_list *entry);

struct store_usage store_measure(const struct store *store);

/* False if some entry could not be removed. */
bool store_clear(struct store *store);

#endif
