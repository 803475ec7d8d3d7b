#include "spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS "_events_"

#define EITHER (-1)

struct field {
    const char *name;
    int transport;
    size_t at;
    int64_t least; /* for a plain number; a field with no `most` is a word */
    int64_t most;
};

#define AT(member) offsetof(struct registers, member)

static const struct field FIELDS[] = {
    {"doorbell", EITHER, AT(doorbell), 0, 0},
    {"reply", EITHER, AT(reply), 0, 0},
    {"status", TRANSPORT_UIO, AT(status), 0, 0},
    {"map", TRANSPORT_UIO, AT(map), 0, 4},
    {"bar", TRANSPORT_UIO, AT(bar), 0, 5},
    {"channel", TRANSPORT_XDMA, AT(channel), 0, 3},
    {"bytes", TRANSPORT_XDMA, AT(bytes), 4, SPEC_MAX_BYTES},
};

static void skip_spaces(const char **text)
{
    while (**text == ' ')
        (*text)++;
}

static bool take(const char **text, char expected)
{
    skip_spaces(text);
    if (**text != expected)
        return false;
    (*text)++;
    skip_spaces(text);
    return true;
}

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
static bool take_number(const char **text, uint32_t *value)
{
    char *end;

    skip_spaces(text);
    if (!isdigit((unsigned char)**text))
        return false;

    unsigned long long number = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? 10 : 16);

    *text = end;
    *value = (uint32_t)number;
    skip_spaces(text);
    return number <= UINT32_MAX;
}

bool spec_lines(const char *text, struct lines *lines, struct error *error)
{
    const char *rest = text;

    if (!take_number(&rest, &lines->out) || !take(&rest, ',') || !take_number(&rest, &lines->in) ||
        *rest)
        return FAIL(error, "--lines '%s': expected two offsets on the chip, OUT,IN as in 17,27",
                    text);
    return lines->out != lines->in || FAIL(error, "--lines '%s': OUT and IN are one line", text);
}

static bool at_end_of_field(const char *text)
{
    return *text == '\0' || *text == ',';
}

static bool take_word(const char **text, const char *name, struct word *word, struct error *error)
{
    if (!take(text, '=') || !take_number(text, &word->offset) || !take(text, ':') ||
        !take_number(text, &word->value) || !at_end_of_field(*text))
        return FAIL(error, "--registers: %s takes two 32-bit numbers, as in %s=0x60:1", name, name);
    word->given = true;
    return word->offset % 4 == 0 ||
           FAIL(error, "--registers: %s's offset %#x is no multiple of 4", name, word->offset);
}

static bool take_value(const char **text, const struct field *field, struct registers *registers,
                       struct error *error)
{
    void *member = (char *)registers + field->at;
    uint32_t number;

    if (field->most == 0)
        return take_word(text, field->name, member, error);
    if (!take(text, '=') || !take_number(text, &number) || !at_end_of_field(*text) ||
        number < field->least || number > field->most)
        return FAIL(error, "--registers: %s takes a number from %d to %d", field->name,
                    (int)field->least, (int)field->most);
    *(int64_t *)member = number;
    return true;
}

static const struct field *take_name(const char **text, int transport, struct error *error)
{
    skip_spaces(text);

    size_t length = strcspn(*text, "=, ");

    for (const struct field *field = FIELDS; field < FIELDS + LENGTH(FIELDS); field++) {
        if (strlen(field->name) == length && strncmp(*text, field->name, length) == 0 &&
            (field->transport == EITHER || field->transport == transport)) {
            *text += length;
            return field;
        }
    }
    error_set(error, "--registers: '%.*s' is none of doorbell, reply, %s", (int)length, *text,
              transport == TRANSPORT_UIO ? "status, map and bar" : "channel and bytes");
    return NULL;
}

static bool check_needs(const struct options *options, const struct registers *registers,
                        struct error *error)
{
    bool pings = options->mode == MODE_PING;

    if (!registers->reply.given)
        return FAIL(error, "--registers needs reply=OFFSET:VALUE, which answers the interrupt");
    if (pings && !registers->doorbell.given)
        return FAIL(error, "--registers needs doorbell=OFFSET:VALUE, which asks for an interrupt");
    if (!pings && registers->doorbell.given)
        return FAIL(error, "--registers: respond rings no doorbell; the card starts each exchange");
    if (registers->status.given && registers->status.value == 0)
        return FAIL(error, "--registers: status's mask selects no bit");
    if (options->transport == TRANSPORT_UIO && options->poll_ns != UNSET &&
        !registers->status.given)
        return FAIL(error, "--poll needs status=OFFSET:MASK in --registers, to have a bit to poll");
    if (registers->map != UNSET && registers->bar != UNSET)
        return FAIL(error, "--registers: give map or bar, not both");
    return registers->bytes % 4 == 0 || FAIL(error, "--registers: bytes is no multiple of 4");
}

bool spec_registers(const struct options *options, struct registers *registers, struct error *error)
{
    const char *text = options->registers;
    bool seen[LENGTH(FIELDS)] = {0};

    *registers = (struct registers){.map = UNSET, .bar = UNSET, .bytes = 4};
    do {
        const struct field *field = take_name(&text, options->transport, error);

        if (!field)
            return false;
        if (seen[field - FIELDS])
            return FAIL(error, "--registers: %s is there twice", field->name);
        seen[field - FIELDS] = true;
        if (!take_value(&text, field, registers, error))
            return false;
    } while (take(&text, ','));
    if (!check_needs(options, registers, error))
        return false;
    registers->map = max64(registers->map, 0);
    return true;
}

int spec_xdma_stem(const char *path)
{
    int64_t number;

    for (const char *at = strstr(path, EVENTS); at; at = strstr(at + 1, EVENTS))
        if (parse_number(at + strlen(EVENTS), &number))
            return (int)(at - path);
    return -1;
}
