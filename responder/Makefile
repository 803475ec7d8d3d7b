# make [BUILD=dir] [CROSS_COMPILE=aarch64-linux-gnu-] [STATIC=1] [SANITIZE=1] [XDP=1]
# Other targets: install DEST=file, test, test-sanitize, test-cross, fuzz, lint, format, clean.

ifdef BUILD
PROBE := $(BUILD)/jitterprobe
else
BUILD := build
PROBE := jitterprobe
endif

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
endif
CFLAGS ?= -O2 -g
CLANG ?= clang
CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -Isrc
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
ifeq ($(SANITIZE),1)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
LIBRARIES := -lrt
ifeq ($(XDP),1)
FEATURES := -DWITH_XDP=1
LIBRARIES += -lxdp -lbpf
else
LEFT_OUT := src/xdp/%
endif
COMPILE := $(CC) $(LANGUAGE) $(FEATURES) $(WARNINGS) -pthread $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
# -z now resolves every symbol at start-up, not on its first call inside the timed loop.
LINK := $(CC) -pthread -Wl,-z,now $(if $(filter 1,$(STATIC)),-static) $(SANITIZERS) $(LDFLAGS)

SOURCES := $(wildcard src/*.c src/*/*.c)
TEST_SOURCES := $(wildcard tests/*.c)
FUZZ_SOURCES := $(wildcard fuzz/*.c)
PARSERS := src/packet.c src/transport/stream.c $(addprefix src/ethercat/,frame.c devices.c master.c)
CHECKED := $(SOURCES) $(TEST_SOURCES) $(FUZZ_SOURCES) $(wildcard ../bench/*.c ../tests/*/*.c)
FUZZ_SECONDS ?= 600
HEADERS := $(wildcard src/*.h src/*/*.h tests/*.h)
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(LEFT_OUT),$(SOURCES)))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all install test test-sanitize test-cross fuzz lint format clean FORCE
.DELETE_ON_ERROR:

all: $(PROBE)

$(PROBE): $(OBJECTS)
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/unit-tests: $(TEST_OBJECTS) $(filter-out %/main.o,$(OBJECTS))
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# Rewritten only when the compiler or its flags change, which then rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(COMPILE) $(LINK)' | cmp -s - $@ || echo '$(COMPILE) $(LINK)' > $@

# Hosts that share a folder wait for the first one's build, and only a whole probe gets the name.
install:
	mkdir -p $(dir $(DEST))
	flock $(dir $(DEST)) $(MAKE) $(DEST)

$(DEST):
	rm -rf $@.build
	$(MAKE) BUILD=$@.build
	sync $@.build/jitterprobe
	mv $@.build/jitterprobe $@
	rm -r $@.build

test: $(BUILD)/unit-tests
	$(EMULATOR) $<

test-sanitize:
	$(MAKE) BUILD=$(BUILD)/sanitize SANITIZE=1 test

# Static, so that qemu-user needs neither the other architecture's libraries nor binfmt_misc.
CROSS = BUILD=$(BUILD)/$(1) CROSS_COMPILE=$(2)- EMULATOR=$(3) STATIC=1 CFLAGS='-O2 -Werror'
test-cross:
	$(MAKE) $(call CROSS,arm64,aarch64-linux-gnu,qemu-aarch64) all test
	$(MAKE) $(call CROSS,armhf,arm-linux-gnueabihf,qemu-arm) all test

$(BUILD)/fuzzer: $(FUZZ_SOURCES) $(PARSERS) $(HEADERS)
	@mkdir -p $(@D)
	$(CLANG) $(LANGUAGE) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)

fuzz: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/corpus
	$< $(BUILD)/corpus -dict=fuzz/parsers.dict -max_len=140000 -len_control=20 \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/

lint:
	$(CLANG_FORMAT) --dry-run --Werror $(CHECKED) $(HEADERS)
	$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $(CHECKED)
	$(CLANG_TIDY) --quiet $(CHECKED) -- $(LANGUAGE) -fno-caret-diagnostics

format:
	$(CLANG_FORMAT) -i $(CHECKED) $(HEADERS)

clean:
	rm -rf $(PROBE) $(addprefix $(BUILD)/,src/*.[od] src/*/*.[od] tests/*.[od] flags unit-tests sanitize) \
		$(addprefix $(BUILD)/,xdp fuzz fuzzer arm64 armhf)

-include $(OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
