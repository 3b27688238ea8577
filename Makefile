# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Entry points. The rules for the modules are in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
DRIVER ?= cx3
KERNEL ?= lts

LAB := scripts/cx3lab

.PHONY: modules clean headers demo test test-full lint kunit mutate system-test

modules: headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(if $(wildcard $(KDIR)/Makefile),$(MAKE) -C $(KDIR) M=$(CURDIR) clean)
	rm -rf build

headers:
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR). On Debian, run:"; \
		echo "    sudo apt install linux-headers-$$(uname -r)"; \
		echo "or set KDIR. 'make demo' and 'make test' need none."; \
		exit 1; } >&2

demo:
	@$(LAB) demo --driver $(DRIVER) --kernel $(KERNEL)

test:
	@$(LAB) check

test-full:
	@$(LAB) check --full $(if $(DURATION),--duration $(DURATION)) $(PART)

lint kunit mutate:
	@$(LAB) check $@

system-test:
	@$(LAB) check system -k '$(K)'
