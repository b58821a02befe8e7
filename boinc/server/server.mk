# starsift-server. It links only what it uses of the library, which needs no Lua, CUDA or BOINC.

SERVER_OBJECTS := $(call objects,$(wildcard boinc/server/*.c))

all: $(BUILD)/starsift-server

$(BUILD)/starsift-server: $(SERVER_OBJECTS) $(BUILD)/libstarsift.a
	echo "  link    $@"
	$(LINK) -o $@ $^ -lm $(LDLIBS)

-include $(wildcard $(SERVER_OBJECTS:.o=.d))
