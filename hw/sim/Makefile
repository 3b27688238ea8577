# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
#   make [O=DIR]                  cx3sim and cx3ctl
#   make check [TESTS="loop dma"] unit tests, under ASan and UBSan
#   make fuzz [FUZZERS=vfio]      libFuzzer, with FUZZ_FLAGS
#   make tidy                     clang-tidy; any finding fails

O ?= ../../build/sim
CFLAGS ?= -O2 -g
# A packet passes through many small functions in many files.
LTO ?= -flto=auto
CLANG_TIDY ?= clang-tidy
FUZZ_CC ?= $(firstword $(wildcard /usr/bin/clang /usr/bin/clang-[0-9]*) clang)
# A run of any other boots two cards.
FUZZ_FLAGS ?= -seed=1 -runs=$(if $(filter vfio topology,$*),500,30)
PKG_CONFIG ?= pkg-config
TEST_TIMEOUT ?= 300

PACKAGES := glib-2.0 json-c zlib
ifneq ($(MAKECMDGOALS),clean)
ifneq ($(shell $(PKG_CONFIG) --exists $(PACKAGES) && echo found),found)
$(error GLib, json-c or zlib is missing: apt-get install pkgconf libglib2.0-dev libjson-c-dev zlib1g-dev)
endif
endif

SIM_FLAGS := -std=gnu11 -D_GNU_SOURCE -fno-strict-aliasing -I. -I../../include \
	-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Werror \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
SIM_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES))
# Instrumented code takes half as long again to compile with -O2.
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

SOURCES := $(sort $(shell find * -name '*.c'))
HEADERS := $(shell find * ../../include -name '*.h')
MAIN := app/main.c app/options.c
CTL := $(filter ctl/%,$(SOURCES))
MODEL := $(filter-out $(MAIN) $(CTL) tests/% fuzz/%,$(SOURCES))
HELPERS := $(filter-out tests/test_%,$(filter tests/%,$(SOURCES)))
TESTS := $(patsubst tests/test_%.c,%,$(filter tests/test_%,$(SOURCES)))
FUZZ_HELPERS := $(filter-out fuzz/fuzz_%,$(filter fuzz/%,$(SOURCES)))
FUZZERS := $(patsubst fuzz/fuzz_%.c,%,$(filter fuzz/fuzz_%,$(SOURCES)))

# Everything is built a second time, with the sanitizers, in here.
CHECK := $(O)/check
# And a third time, by clang, to guide the fuzzers.
FUZZ := $(O)/fuzzing

all: $(O)/cx3sim $(O)/cx3ctl

ifneq ($(V),1)
Q := @
say = @printf '  %-7s %s\n' $(1) $(2) >&2
endif

define compile
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SIM_FLAGS) $(CPPFLAGS) $(CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

# Appends, since files in different folders may have the same name.
define archive
	$(Q)rm -f $@
	$(Q)$(AR) qcs $@ $^
endef

define link
	$(call say,LD,$(@F))
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(1) -o $@ $^ $(SIM_LIBS)
endef

$(O)/%.o: %.c Makefile
	$(call compile,$(LTO))

$(O)/cx3sim: $(MAIN:%.c=$(O)/%.o) $(MODEL:%.c=$(O)/%.o)
	$(call link,$(LTO))

$(O)/cx3ctl: $(CTL:%.c=$(O)/%.o) $(O)/base/socket.o $(O)/base/loop.o
	$(call link,$(LTO))

$(CHECK)/%.o: %.c Makefile
	$(call compile,$(SANITIZE))

$(CHECK)/libsim.a: $(patsubst %.c,$(CHECK)/%.o,$(MODEL) $(HELPERS))
	$(archive)

$(CHECK)/cx3sim: $(MAIN:%.c=$(CHECK)/%.o) $(CHECK)/libsim.a
	$(call link,$(SANITIZE))

$(CHECK)/cx3ctl: $(CTL:%.c=$(CHECK)/%.o) $(CHECK)/libsim.a
	$(call link,$(SANITIZE))

$(CHECK)/test_%: $(CHECK)/tests/test_%.o $(CHECK)/libsim.a
	$(call link,$(SANITIZE))

$(CHECK)/test_control: | $(CHECK)/cx3ctl
$(CHECK)/test_programs: | $(CHECK)/cx3sim $(CHECK)/cx3ctl

# GLib's slice allocator would hide leaks and stale pointers from ASan.
check: $(TESTS:%=$(CHECK)/test_%)
	@failed=; for test in $^; do \
		G_SLICE=always-malloc timeout $(TEST_TIMEOUT) $$test --tap || \
			failed="$$failed $${test##*/}"; \
	done; \
	[ -z "$$failed" ] || { echo "# failed:$$failed"; exit 1; }

$(FUZZ)/%: CC := $(FUZZ_CC)

$(FUZZ)/%.o: %.c Makefile
	$(call compile,$(SANITIZE) -fsanitize=fuzzer-no-link)

$(FUZZ)/libsim.a: $(patsubst %.c,$(FUZZ)/%.o,$(MODEL) $(HELPERS) $(FUZZ_HELPERS))
	$(archive)

$(FUZZ)/fuzz_%: $(FUZZ)/fuzz/fuzz_%.o $(FUZZ)/libsim.a
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

fuzz: $(FUZZERS:%=fuzz-%)

# The rules that break here would drown the log, so the model's is closed.
fuzz-%: $(FUZZ)/fuzz_%
	@if G_SLICE=always-malloc $< -close_fd_mask=2 -timeout=60 -len_control=0 \
		-artifact_prefix=$<- $(FUZZ_FLAGS) >$<.log 2>&1; \
	then echo "ok 1 /fuzz/$*"; grep -E 'Seed:|DONE' $<.log | sed 's/^/# /'; \
	else echo "not ok 1 /fuzz/$*"; tail -n 60 $<.log; exit 1; fi

tidy: $(SOURCES:%.c=$(CHECK)/%.tidy)

$(CHECK)/%.tidy: %.c $(HEADERS) .clang-tidy Makefile
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)$(CLANG_TIDY) --quiet $< -- $(SIM_FLAGS) -fno-caret-diagnostics
	@touch $@

clean:
	rm -rf $(CHECK) $(FUZZ)
	rm -f $(O)/cx3sim $(O)/cx3ctl $(SOURCES:%.c=$(O)/%.[od])

-include $(SOURCES:%.c=$(O)/%.d) $(SOURCES:%.c=$(CHECK)/%.d)
-include $(SOURCES:%.c=$(FUZZ)/%.d)

.PHONY: all check fuzz tidy clean
.SECONDARY: $(TESTS:%=$(CHECK)/tests/test_%.o) $(FUZZERS:%=$(FUZZ)/fuzz_%) \
	$(FUZZERS:%=$(FUZZ)/fuzz/fuzz_%.o)
.DELETE_ON_ERROR:
