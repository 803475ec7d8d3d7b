#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "flags.h"
#include "noise.h"
#include "pages.h"
#include "report.h"
#include "waiting.h"

#define EXIT_USAGE 2

static void (*const MODES[])(struct run *run) = {
    [MODE_RESPOND] = respond,
    [MODE_PING] = ping,
    [MODE_CYCLE] = cycle,
};

static void print_summary(const struct run *run)
{
    struct json summary;

    if (run->options->json) {
        report_summary(run, &summary);
        puts(summary.text);
    } else if (run->started) {
        report_print(run, stdout);
    }
    report_warn(run, stderr);
}

static void measure(const struct options *options, struct error *error)
{
    struct run *run = pages_allocate(sizeof(*run), error);

    if (!run)
        return;
    run->options = options;
    if (wait_setup(&run->error))
        MODES[options->mode](run);
    run_end(run);
    print_summary(run);
    *error = run->error;
    free(run);
}

int main(int argc, char *argv[])
{
    struct options options;
    struct error error = {0};

    if (!options_parse(&options, argc, argv, &error)) {
        bool has_mode = options.mode != MODE_NONE;

        fprintf(stderr, "jitterprobe: %s\nTry `jitterprobe %s%s--help`.\n", error.text,
                has_mode ? MODE_NAMES[options.mode] : "", has_mode ? " " : "");
        return EXIT_USAGE;
    }
    if (options.help)
        flags_print_help(stdout, options.mode);
    else if (options.version)
        printf("jitterprobe " PROBE_VERSION "\n%s", WITH_XDP ? "features: xdp\n" : "");
    else if (!options.check && options.mode == MODE_NOISE)
        noise(&options, &error);
    else if (!options.check)
        measure(&options, &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        error_set(&error, "cannot write to standard output: %s", strerror(errno));
    if (!error_is_set(&error))
        return EXIT_SUCCESS;
    fprintf(stderr, "jitterprobe: %s\n", error.text);
    return EXIT_FAILURE;
}
