# SPDX-License-Identifier: MIT
ACLOCAL_AMFLAGS = -I build-aux/m4

WARNINGS = -std=c11 -Wall -Wextra $(WERROR)
BASE_CPPFLAGS = -include config.h -I$(srcdir)/src
OPENCL_CPPFLAGS = $(BASE_CPPFLAGS) $(OPENCL_CFLAGS) -DCL_TARGET_OPENCL_VERSION=300 \
	-DCL_USE_DEPRECATED_OPENCL_1_0_APIS -DCL_USE_DEPRECATED_OPENCL_1_1_APIS \
	-DCL_USE_DEPRECATED_OPENCL_1_2_APIS -DCL_USE_DEPRECATED_OPENCL_2_0_APIS \
	-DCL_USE_DEPRECATED_OPENCL_2_2_APIS

AM_CPPFLAGS = $(BASE_CPPFLAGS) -DPCRE2_CODE_UNIT_WIDTH=8 -DXXH_INLINE_ALL \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS)) $(EXPAT_CFLAGS) $(PCRE2_CFLAGS) \
	$(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(XXHASH_CFLAGS) $(OPENCL_CFLAGS) \
	$(LIBCLANG_CFLAGS)
# Valgrind 3.19 gives up on a program that has or loads clang's DWARF 5.
DEBUG_FORMAT = -gdwarf-4
AM_CFLAGS = $(WARNINGS) $(SANITIZE) $(DEBUG_FORMAT)
SYSTEM_LIBS = $(GLIB_LIBS) $(EXPAT_LIBS) $(PCRE2_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) \
	$(LIBDW_LIBS) -lstdc++
LDADD = libvgcl.a $(SYSTEM_LIBS)

noinst_LIBRARIES = libvgcl.a
libvgcl_a_SOURCES =
nodist_libvgcl_a_SOURCES = embedded.c
EMBEDDED =
EXTRA_DIST =
pkglibexec_PROGRAMS = vgcl-workload

include src/util/Makemodule.am
include src/model/Makemodule.am
include src/owners/Makemodule.am
include src/store/Makemodule.am
include src/input/Makemodule.am
include src/supp/Makemodule.am
include src/triage/Makemodule.am
include src/compare/Makemodule.am
include src/output/Makemodule.am
include src/launch/Makemodule.am
include src/cli/Makemodule.am
include src/rewriter/Makemodule.am
include src/tracker/Makemodule.am
include suppressions/Makemodule.am

libvgcl_a_SOURCES += $(CLI_COMMON)
bin_PROGRAMS = vgcl vgcl-valgrind
vgcl_SOURCES = $(CLI_COMMANDS)
vgcl_valgrind_SOURCES = $(CLI_WRAPPER)

embedded.c: src/embed.sh $(EMBEDDED)
	$(AM_V_GEN)$(SHELL) $^ >$@.tmp && mv $@.tmp $@

# Rewritten only when a directory changes, as with `make install prefix=...`.
BUILT_SOURCES = install_dirs.h
install_dirs.h: FORCE
	@printf '#define %s "%s"\n' PREFIX '$(prefix)' BINDIR '$(bindir)' PKGLIBDIR '$(pkglibdir)' \
		PKGLIBEXECDIR '$(pkglibexecdir)' PKGDATADIR '$(pkgdatadir)' >$@.tmp
	@if cmp -s $@.tmp $@; then rm $@.tmp; else mv $@.tmp $@; fi
src/util/install.$(OBJEXT): install_dirs.h
FORCE:

vgcl_workload_SOURCES = src/workload/workload.c
vgcl_workload_CPPFLAGS = $(OPENCL_CPPFLAGS)
vgcl_workload_CFLAGS = $(WARNINGS)
vgcl_workload_LDADD = $(OPENCL_LIBS)

dist_man_MANS = man/vgcl.1 man/vgcl-run.1 man/vgcl-valgrind.1 man/vgcl-formats.5
nodist_man_MANS = vgcl-findings.7
vgcl-findings.7: man/vgcl-findings.7.in man/findings.awk src/model/kinds.txt
	$(AM_V_GEN)$(AWK) -f $(srcdir)/man/findings.awk $(srcdir)/src/model/kinds.txt >$@.kinds && \
		sed -e '/@KINDS@/{r $@.kinds' -e 'd;}' $< >$@.tmp && rm $@.kinds && mv $@.tmp $@
dist_doc_DATA = README.md docs/architecture.md docs/debugging.md docs/kernels.md \
	docs/measurements.md docs/tutorial.md docs/leaky.c docs/ramp.c docs/report.schema.json

check_PROGRAMS = vgcl-unit
vgcl_unit_SOURCES = tests/unit/main.c tests/unit/unit.h tests/unit/test_supp.c \
	tests/unit/test_table.c tests/unit/test_text.c tests/unit/test_triage.c \
	tests/unit/test_objects.c tests/unit/test_reply.c tests/unit/test_state.c $(TRACKER_CORE)
vgcl_unit_CPPFLAGS = $(AM_CPPFLAGS) $(OPENCL_CPPFLAGS)
vgcl_unit_CFLAGS = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
vgcl_unit_LDADD = $(LDADD) $(CMOCKA_LIBS)

# For example: make check PYTEST_FLAGS='-k merge'
check-local: all $(check_PROGRAMS)
	@test -z '$(MISSING_FOR_TESTS)' || { echo 'the tests need:$(MISSING_FOR_TESTS)'; exit 1; }
	VGCL_BUILD=. $(PYTHON) -B -m pytest $(srcdir)/tests $(PYTEST_FLAGS)

bench: all
	VGCL_BUILD=. $(PYTHON) -B $(srcdir)/tests/bench/bench.py

tidy: $(BUILT_SOURCES)
	find $(srcdir)/src $(srcdir)/tests $(srcdir)/docs -name '*.c' -o -name '*.cpp' | \
		xargs -P"$$(nproc)" -I{} clang-tidy --quiet {} -- -I. -Wno-macro-redefined \
		$(AM_CPPFLAGS) $(OPENCL_CPPFLAGS)

# Built by tests/fuzz/run, with clang.
EXTRA_PROGRAMS = vgcl-fuzz
vgcl_fuzz_SOURCES = tests/fuzz/fuzz.c tests/fuzz/reply.c tests/fuzz/reply.h $(TRACKER_CORE)
vgcl_fuzz_CPPFLAGS = $(vgcl_unit_CPPFLAGS)
vgcl_fuzz_LDFLAGS = -Wc,-fsanitize=fuzzer

# libtool's description of the tracker is of no use once it is installed.
install-exec-hook:
	rm -f '$(DESTDIR)$(pkglibdir)/libvgcl-track.la'
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/src/cli/vgcl.bash '$(DESTDIR)$(bashcompletiondir)/vgcl'
	$(INSTALL_DATA) $(srcdir)/src/cli/vgcl.bash '$(DESTDIR)$(bashcompletiondir)/vgcl-valgrind'
uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/vgcl' '$(DESTDIR)$(bashcompletiondir)/vgcl-valgrind' \
		'$(DESTDIR)$(pkglibdir)/libvgcl-track.so'

EXTRA_DIST += LICENSE bootstrap src/embed.sh src/cli/vgcl.bash $(EMBEDDED) \
	man/findings.awk man/vgcl-findings.7.in \
	$(wildcard $(srcdir)/tests/*.py) tests/pytest.ini tests/bench tests/corpus tests/data tests/fuzz/run \
	tests/fuzz/seed_replies.py tests/programs
CLEANFILES = embedded.c embedded_kernels.c install_dirs.h vgcl-findings.7
.PHONY: FORCE bench tidy
