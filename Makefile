PREFIX ?= /usr/local
BUILD ?= build
# To measure every job of a Slurm cluster: see man/peakmem-site.7.
SITE_DIR ?=
SITE_REPORT ?= yes
# Without PIE there is nothing to relocate, which is 4% of start-up.
CFLAGS ?= -O2 -g -fno-pie

VERSION := $(shell sed -n 's/.*PEAKMEM_VERSION "\(.*\)"/\1/p' include/peakmem/record/record.h)
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude
WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(if $(filter -fno-pie,$(CFLAGS)),-no-pie) \
	-Wl,--as-needed,-z,relro,-z,now,-z,noseparate-code $(LDFLAGS)

MAINS = src/wrapper/main.c src/report/main.c src/site/main.c src/site/hook.c src/site/spank.c
SOURCES = $(filter-out $(MAINS),$(wildcard src/*/*.c src/*/*/*.c))
LIBRARY = $(BUILD)/libpeakmem.a
COMMANDS = $(BUILD)/peakmem $(BUILD)/peakmem-report
PROGRAMS = $(COMMANDS) $(BUILD)/peakmem-site

all: $(PROGRAMS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(LIBRARY): $(SOURCES:%.c=$(BUILD)/%.o)
	rm -f $@
	$(AR) rcs $@ $^

# dlopen is in libdl before glibc 2.34.
$(BUILD)/peakmem: $(BUILD)/src/wrapper/main.o $(LIBRARY)
	$(LINK) -o $@ $^ -ldl

$(BUILD)/peakmem-report: $(BUILD)/src/report/main.o $(LIBRARY)
	$(LINK) -o $@ $^ -lm

$(BUILD)/peakmem-site: $(BUILD)/src/site/main.o $(LIBRARY)
	$(LINK) -o $@ $^ -ldl

# These two run in Slurm's own processes, so they take no CFLAGS. The plugin needs Slurm's headers.
HAS_SPANK := $(shell $(CC) $(CPPFLAGS) -E -include slurm/spank.h -x c /dev/null >/dev/null 2>&1 && echo yes)
SITE_HOOKS = $(BUILD)/site-hook $(if $(HAS_SPANK),$(BUILD)/spank.so)
COMPILE_HOOK = mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(filter -Werror,$(CFLAGS)) -O2

$(BUILD)/site-hook: src/site/hook.c src/base/words.c
	$(COMPILE_HOOK) -static -s -o $@ $^ || { echo "This needs libc.a: install glibc-static." >&2; exit 1; }

$(BUILD)/spank.so: src/site/spank.c
	$(COMPILE_HOOK) -shared -fPIC -o $@ $<

static:
	$(MAKE) BUILD=$(BUILD)/static CPPFLAGS='$(CPPFLAGS) -DPEAKMEM_STATIC' LDFLAGS='$(LDFLAGS) -static'

ROOT = $(DESTDIR)$(PREFIX)
MANUALS = $(notdir $(wildcard man/*.[1-9]))
manual_folder = share/man/man$(subst .,,$(suffix $(1)))
COMPLETIONS = share/bash-completion/completions
MODULE = share/modulefiles/peakmem/$(VERSION)
LINKS = libexec/peakmem/time libexec/peakmem/peak_memusage

SITE_FILES = libexec/peakmem/peakmem-site libexec/peakmem/spank.so \
	$(foreach hook,prolog epilog prolog.sh epilog.sh,share/peakmem/slurm/task-$(hook))

install: all $(if $(SITE_DIR),install-site)
	install -d "$(ROOT)/bin" "$(ROOT)/libexec/peakmem" "$(ROOT)/$(dir $(MODULE))"
	install -m 755 $(COMMANDS) "$(ROOT)/bin"
	$(foreach link,$(LINKS),ln -sf ../../bin/peakmem "$(ROOT)/$(link)" &&) true
	$(foreach page,$(MANUALS),install -D -m 644 man/$(page) "$(ROOT)/$(call manual_folder,$(page))/$(page)" &&) true
	install -D -m 644 src/wrapper/completion.bash "$(ROOT)/$(COMPLETIONS)/peakmem"
	ln -sf peakmem "$(ROOT)/$(COMPLETIONS)/peakmem-report"
	sed 's|@PREFIX@|$(PREFIX)|' src/wrapper/modulefile.in >"$(ROOT)/$(MODULE)"
	chmod 644 "$(ROOT)/$(MODULE)"

# Slurm loads only a plugin that was built for its release, so that is always built anew.
install-site: all $(BUILD)/site-hook
	rm -f $(BUILD)/spank.so
	$(if $(HAS_SPANK),$(MAKE) $(BUILD)/spank.so)
	sh src/site/install-site $(BUILD)/peakmem-site "$(DESTDIR)" "$(PREFIX)" "$(SITE_DIR)" "$(SITE_REPORT)"

uninstall:
	rm -f $(foreach file,bin/peakmem bin/peakmem-report $(LINKS) $(MODULE) $(SITE_FILES) \
		$(COMPLETIONS)/peakmem $(COMPLETIONS)/peakmem-report \
		$(foreach page,$(MANUALS),$(call manual_folder,$(page))/$(page)),"$(ROOT)/$(file)")
	rmdir "$(ROOT)/libexec/peakmem" "$(ROOT)/$(dir $(MODULE))" "$(ROOT)/share/peakmem/slurm" \
		"$(ROOT)/share/peakmem" 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/peakmem-$(VERSION).tar.gz --transform 's,^,peakmem-$(VERSION)/,S' \
		--owner=0 --group=0 Makefile README.md LICENSE src include tests man .ci .github .clang-format .clang-tidy

clean:
	rm -rf $(BUILD)

.PHONY: all static install install-site uninstall dist clean

include tests/tests.mk
-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
