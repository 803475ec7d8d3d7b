#include "parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_WORD 64

static const struct {
    const char *name;
    int64_t ns;
} UNITS[] = {
    {"ns", 1},
    {"us", MICROSECOND},
    {"\u00b5s", MICROSECOND},
    {"\u03bcs", MICROSECOND},
    {"ms", MILLISECOND},
    {"s", SECOND},
    {"m", MINUTE},
    {"min", MINUTE},
    {"h", HOUR},
    {"d", DAY},
};

/* Consumes one or more digits. */
static bool take_number(const char **text, int64_t *value)
{
    if (!isdigit((unsigned char)**text))
        return false;
    for (*value = 0; isdigit((unsigned char)**text); (*text)++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return true;
}

bool parse_number(const char *text, int64_t *value)
{
    return take_number(&text, value) && *text == '\0';
}

static int64_t take_unit(const char **text)
{
    *text += strspn(*text, " ");

    size_t length = strcspn(*text, " 0123456789");

    for (size_t i = 0; i < LENGTH(UNITS); i++) {
        if (strlen(UNITS[i].name) == length && strncmp(*text, UNITS[i].name, length) == 0) {
            *text += length;
            return UNITS[i].ns;
        }
    }
    return 0;
}

/* Consumes a number and its unit, as in 1.5ms. */
static bool take_term(const char **text, int64_t *ns, int64_t *unit_ns)
{
    int64_t whole;

    if (!take_number(text, &whole))
        return false;

    const char *decimals = **text == '.' ? *text + 1 : *text;
    const char *end = decimals + strspn(decimals, "0123456789");

    *text = end;
    *unit_ns = take_unit(text);

    int64_t scale = *unit_ns;

    if (scale == 0 || __builtin_mul_overflow(whole, scale, ns))
        return false;
    for (; decimals < end; decimals++) {
        scale = scale % 10 == 0 ? scale / 10 : 0;
        if (scale == 0 && *decimals != '0')
            return false;
        if (__builtin_add_overflow(*ns, (*decimals - '0') * scale, ns))
            return false;
    }
    return true;
}

bool parse_duration(const char *text, int64_t *ns)
{
    int64_t larger_unit_ns = INT64_MAX;

    if (parse_number(text, ns))
        return *ns == 0;
    for (*ns = 0;; text += strspn(text, " ")) {
        int64_t term_ns;
        int64_t unit_ns;

        if (!take_term(&text, &term_ns, &unit_ns) || unit_ns >= larger_unit_ns ||
            __builtin_add_overflow(*ns, term_ns, ns))
            return false;
        if (*text == '\0')
            return true;
        larger_unit_ns = unit_ns;
    }
}

bool parse_cpu_list(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    do {
        int64_t first;

        if (!take_number(&text, &first))
            return false;

        int64_t last = first;

        if (*text == '-') {
            text++;
            if (!take_number(&text, &last))
                return false;
        }
        if (last < first || last >= CPU_SETSIZE)
            return false;
        for (int64_t cpu = first; cpu <= last; cpu++)
            CPU_SET((size_t)cpu, cpus);
    } while (*text++ == ',');
    return text[-1] == '\0';
}

bool parse_mac(const char *text, uint8_t mac[ETH_ALEN])
{
    if (strlen(text) != 3 * ETH_ALEN - 1)
        return false;
    for (size_t i = 0; i < ETH_ALEN; i++, text += 3) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        if (text[2] != ':' && text[2] != '-' && text[2] != '\0')
            return false;
        mac[i] = (uint8_t)strtoul(text, NULL, 16);
    }
    return true;
}

size_t edit_distance(const char *a, const char *b)
{
    size_t columns = strlen(b);
    int64_t row[LONGEST_WORD + 1];

    if (columns > LONGEST_WORD)
        return SIZE_MAX;
    for (size_t j = 0; j <= columns; j++)
        row[j] = (int64_t)j;
    for (; *a; a++) {
        int64_t diagonal = row[0]++;

        for (size_t j = 1; j <= columns; j++) {
            int64_t replaced = diagonal + (*a != b[j - 1]);

            diagonal = row[j];
            row[j] = min64(replaced, min64(row[j], row[j - 1]) + 1);
        }
    }
    return (size_t)row[columns];
}
