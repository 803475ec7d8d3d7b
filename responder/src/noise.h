/* The gaps in a loop that only reads the clock. */
#pragma once

#include "options.h"

/* Spins for half of each period, and prints that window's longest gap as a line of CSV. */
void noise(const struct options *options, struct error *error);
