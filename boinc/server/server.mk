# starsift-server. It recomputes on the CPU, so it needs no CUDA, and no BOINC library either.

SQLITE_LIBRARY ?= -l:libsqlite3.a
SERVER_OBJECTS := $(call objects,$(wildcard boinc/server/*.c) \
	src/cli/console.c src/cli/syntax.c cuda/absent.c)

all: $(BUILD)/starsift-server

$(BUILD)/starsift-server: $(SERVER_OBJECTS) $(BUILD)/libstarsift.a
	echo "  link    $@"
	$(LINK) -o $@ $^ -l:lib$(LUA_LIBRARY).a $(SQLITE_LIBRARY) $(ZLIB) -lm -ldl $(LDLIBS)

-include $(wildcard $(SERVER_OBJECTS:.o=.d))
