#pragma once

#include "failure.h"

/* Fails unless some interface in this network namespace has a qdisc that heeds launch times. */
bool qdiscs_check_timed(struct error *error);
