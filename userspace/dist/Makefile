# SPDX-License-Identifier: GPL-2.0
#
# Installing and packaging.  Included by the top-level Makefile.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system

VERSION := $(shell sed -n 's/.*define PTSNAP_VERSION "\(.*\)"/\1/p' userspace/lib/base/base.h)
DIST := userspace/dist
# Everything that kbuild reads, and nothing that it wrote.
MODULE_SOURCES = Kbuild $(shell find kernel/include module -type f \
	\( -name '*.[ch]' -o -name '*.sh' \) ! -name '*.mod.c' ! -name features.h)
UNITS := $(notdir $(wildcard $(DIST)/systemd/*))
COMPLETIONS := $(notdir $(wildcard $(DIST)/completion/*))
MAN_PAGES := $(notdir $(wildcard Documentation/man/*.[1-8]))

bindir := $(DESTDIR)$(PREFIX)/bin
libexecdir := $(DESTDIR)$(PREFIX)/libexec/ptsnap
datadir := $(DESTDIR)$(PREFIX)/share
unitdir := $(DESTDIR)$(UNITDIR)
sourcedir := $(DESTDIR)$(PREFIX)/src/ptsnap-$(VERSION)
completiondir := $(datadir)/bash-completion/completions
gdbdir := $(datadir)/gdb/python/gdb/command
docdir := $(datadir)/doc/ptsnap
man-path = "$(datadir)/man/man$(subst .,,$(suffix $(1)))/$(1)"

# $(call fill-in,FROM,TO)
fill-in = sed -e 's|@PREFIX@|$(PREFIX)|g' -e 's|@VERSION@|$(VERSION)|g' $(1) | \
	install -D -m 644 /dev/stdin $(2)

.PHONY: install install-tools install-dkms uninstall deb
install: install-tools install-dkms

# PyTables has a ptdump too, so Intel's names stay off the PATH.
install-tools: userspace
	install -D -t "$(bindir)" $(BUILD)/ptconvert $(BUILD)/ptsnap
	install -D -t "$(libexecdir)" $(DIST)/report-crashes
	ln -sf ../../bin/ptconvert "$(libexecdir)/ptdump"
	ln -sf ../../bin/ptconvert "$(libexecdir)/ptxed"
	install -D -m 644 -t "$(completiondir)" $(DIST)/completion/*
	install -D -m 644 -t "$(docdir)" Documentation/*.md Documentation/*.png CHANGELOG.md
	@$(call fill-in,$(DIST)/ptsnap-gdb.py,"$(gdbdir)/ptsnap.py")
	@$(foreach unit,$(UNITS),$(call fill-in,$(DIST)/systemd/$(unit),"$(unitdir)/$(unit)") &&) true
	@$(foreach page,$(MAN_PAGES),\
		$(call fill-in,Documentation/man/$(page),$(call man-path,$(page))) &&) true

install-dkms:
	rm -rf "$(sourcedir)"
	@for file in $(MODULE_SOURCES); do install -D -m 644 $$file "$(sourcedir)/$$file" || exit; done
	chmod 755 "$(sourcedir)/module/compat/probe.sh"
	install -t "$(sourcedir)" $(DIST)/try-build
	@$(call fill-in,$(DIST)/dkms.conf,"$(sourcedir)/dkms.conf")

uninstall:
	rm -rf "$(libexecdir)" "$(docdir)" "$(sourcedir)"
	rm -f "$(bindir)/ptconvert" "$(bindir)/ptsnap" "$(gdbdir)/ptsnap.py" \
		"$(gdbdir)"/__pycache__/ptsnap.*.pyc \
		$(UNITS:%="$(unitdir)/%") $(COMPLETIONS:%="$(completiondir)/%") \
		$(foreach page,$(MAN_PAGES),$(call man-path,$(page)))

deb:
	@$(DIST)/build-deb $(VERSION) $(BUILD)/deb
