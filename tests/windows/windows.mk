# `make test-windows`: the Windows program under wine.

.PHONY: test-windows
test-windows: windows all
	cp tests/windows/starsift $(BUILD)/windows
	$(MINGW)-gcc-posix $(WARNINGS) -o $(BUILD)/windows/neighbour.exe tests/windows/neighbour.c
	STARSIFT_BUILD=$(BUILD) BOINC_APIS='$(BOINC_APIS)' tests/windows/with_wine $(BUILD)/wine \
		python3 -B tests/windows/under_wine.py $(addprefix -k ,$(ONLY))
