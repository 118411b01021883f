PREFIX ?= /usr/local
BUILD ?= build
# Without PIE there is nothing to relocate, which is 4% of start-up.
CFLAGS ?= -O2 -g -fno-pie
LDFLAGS ?= $(if $(filter -fno-pie,$(CFLAGS)),-no-pie)

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wno-missing-field-initializers
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now,-z,noseparate-code $(LDFLAGS)

MAINS = src/cli/peakmem.c
SOURCES = $(filter-out $(MAINS),$(wildcard src/*/*.c))
LIBRARY = $(BUILD)/libpeakmem.a

all: $(BUILD)/peakmem

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(LIBRARY): $(SOURCES:%.c=$(BUILD)/%.o)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/peakmem: $(BUILD)/src/cli/peakmem.o $(LIBRARY)
	$(LINK) -o $@ $^ -ldl

-include $(wildcard $(BUILD)/*/*/*.d)
