# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Entry points. The rules for the modules are in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
DRIVER ?= cx3
KERNEL ?= lts

LAB := scripts/cx3lab

VERMAGIC = $(shell PATH="$$PATH:/usr/sbin:/sbin" modinfo -F vermagic hw/cx3/ib_cx3.ko)
RELEASE = $(or $(firstword $(VERMAGIC)),$(error Cannot read the module; install kmod))
MODULE = $(DESTDIR)/lib/modules/$(RELEASE)/updates/ib_cx3.ko
TOOLS := cx3-switch cx3-selftest
SBIN := $(DESTDIR)/usr/sbin
MANUALS := $(DESTDIR)/usr/share/man/man8
SHARED := $(DESTDIR)/usr/share/cx3
PROGRAMS := scripts/tests/system/programs
SELFTEST := datagrams destroy_events features keys receive resize timestamps transports wake_up
RULE := $(DESTDIR)/usr/lib/udev/rules.d/76-ib_cx3.rules
UNIT := $(DESTDIR)/usr/lib/systemd/system/cx3-switch.service
UNIT_LINK := $(dir $(UNIT))sysinit.target.wants/cx3-switch.service

.PHONY: modules clean headers install install-tools uninstall deb
.PHONY: bench demo test test-full lint kunit mutate system-test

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

# Builds nothing, so that it keeps a signature and leaves no files of root's.
install: hw/cx3/ib_cx3.ko install-tools
	install -D -m 644 $< $(MODULE)
	$(if $(DESTDIR),,depmod $(RELEASE))

hw/cx3/ib_cx3.ko:
	@echo "Run 'make' first." >&2; exit 1

install-tools:
	install -D -t $(SBIN) $(TOOLS:%=scripts/install/%)
	install -D -m 644 -t $(MANUALS) $(TOOLS:%=scripts/install/%.8)
	install -D -m 644 -t $(SHARED)/selftest $(PROGRAMS)/*.h $(SELFTEST:%=$(PROGRAMS)/%.c)
	install -D -m 644 scripts/install/76-ib_cx3.rules $(RULE)
	install -D -m 644 scripts/install/cx3-switch.service $(UNIT)
	mkdir -p $(dir $(UNIT_LINK))
	ln -sf ../cx3-switch.service $(UNIT_LINK)

uninstall:
ifeq ($(DESTDIR),)
	scripts/install/cx3-switch mlx4 all
	[ ! -d /sys/module/ib_cx3 ] || rmmod ib_cx3
endif
	rm -f $(TOOLS:%=$(SBIN)/%) $(TOOLS:%=$(MANUALS)/%.8) $(RULE) $(UNIT) $(UNIT_LINK)
	rm -rf $(DESTDIR)/etc/cx3 $(SHARED)
	for module in $(DESTDIR)/lib/modules/*/updates/ib_cx3.ko; do \
		[ -e $$module ] || continue; \
		rm $$module || exit; \
		$(if $(DESTDIR),:,depmod $$(echo $$module | cut -d/ -f4)) || exit; \
	done

deb:
	@$(LAB) deb

demo:
	@$(LAB) demo --driver $(DRIVER) --kernel $(KERNEL)

bench:
	@$(LAB) bench $(GROUP)

test:
	@$(LAB) check

test-full:
	@$(LAB) check --full $(if $(DURATION),--duration $(DURATION)) $(PART)

lint kunit mutate:
	@$(LAB) check $@

system-test:
	@$(LAB) check system -k '$(K)'
