#include "ledger.h"

#include <stdlib.h>

#include "pages.h"

struct ledger_entry {
    struct packet_id id;
    struct stamp transmitted;
    struct stamp received;
};

bool ledger_open(struct ledger *ledger, int64_t span, struct error *error)
{
    ledger->capacity = span + LEDGER_MAX_WAITING + 1;
    ledger->entries = pages_allocate((size_t)ledger->capacity * sizeof(*ledger->entries), error);
    return ledger->entries != NULL;
}

void ledger_close(struct ledger *ledger)
{
    free(ledger->entries);
}

static struct ledger_entry *entry_of(const struct ledger *ledger, int64_t ticket)
{
    return &ledger->entries[ticket % ledger->capacity];
}

int64_t ledger_enter(struct ledger *ledger, struct packet_id id)
{
    *entry_of(ledger, ++ledger->last_ticket) = (struct ledger_entry){.id = id};
    return ledger->last_ticket;
}

void ledger_set_transmitted(struct ledger *ledger, struct packet_id id, struct stamp stamp)
{
    int64_t too_old = max64(ledger->last_ticket - LEDGER_MAX_WAITING, 0);

    /* Newest first, since both descriptors and numbers are used again. */
    for (int64_t ticket = ledger->last_ticket; ticket > too_old; ticket--) {
        struct ledger_entry *entry = entry_of(ledger, ticket);

        if (entry->id.fd != id.fd || entry->id.number != id.number)
            continue;
        if (entry->transmitted.ns == 0)
            entry->transmitted = stamp;
        return;
    }
}

void ledger_set_received(struct ledger *ledger, int64_t ticket, struct stamp stamp)
{
    entry_of(ledger, ticket)->received = stamp;
}

void ledger_push(struct ledger *ledger, const struct sample *sample)
{
    size_t place = (ledger->first_waiting + ledger->waiting_count++) % LEDGER_MAX_WAITING;

    ledger->waiting[place] = *sample;
}

static bool should_wait(const struct ledger *ledger, const struct sample *sample, int64_t now_ns)
{
    const struct ledger_entry *entry = entry_of(ledger, sample->ticket);

    return sample->ticket != 0 && entry->id.fd >= 0 && entry->transmitted.ns == 0 &&
           now_ns - sample->sent_ns < LEDGER_PATIENCE_NS &&
           ledger->waiting_count < LEDGER_MAX_WAITING;
}

static void add_stamps(struct sample *sample, const struct ledger_entry *entry)
{
    /* One offset for both, so that the time between them is exactly what the stamps say. */
    int64_t ahead_ns = entry->received.ns ? entry->received.ahead_ns : entry->transmitted.ahead_ns;

    sample->tx_stamp_ns = entry->transmitted.ns ? entry->transmitted.ns - ahead_ns : 0;
    sample->rx_stamp_ns = entry->received.ns ? entry->received.ns - ahead_ns : 0;
}

bool ledger_pop(struct ledger *ledger, int64_t now_ns, struct sample *sample)
{
    const struct sample *oldest = &ledger->waiting[ledger->first_waiting];

    if (ledger->waiting_count == 0 || should_wait(ledger, oldest, now_ns))
        return false;
    *sample = *oldest;
    if (sample->ticket != 0)
        add_stamps(sample, entry_of(ledger, sample->ticket));
    ledger->first_waiting = (ledger->first_waiting + 1) % LEDGER_MAX_WAITING;
    ledger->waiting_count--;
    return true;
}
