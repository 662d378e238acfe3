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
	$(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(XXHASH_CFLAGS) $(OPENCL_CFLAGS)
# Valgrind 3.19 gives up on a program that has or loads clang's DWARF 5.
DEBUG_FORMAT = -gdwarf-4
AM_CFLAGS = $(WARNINGS) $(SANITIZE) $(DEBUG_FORMAT)
SYSTEM_LIBS = $(GLIB_LIBS) $(EXPAT_LIBS) $(PCRE2_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) \
	$(LIBDW_LIBS) -lstdc++
LDADD = libvgcl.a $(SYSTEM_LIBS)

bin_PROGRAMS = vgcl
vgcl_SOURCES = \
	src/cli/analysis.c src/cli/analysis.h src/cli/cmd_calibrate.c src/cli/cmd_diff.c \
	src/cli/cmd_lint.c src/cli/cmd_merge.c src/cli/cmd_paths.c src/cli/cmd_report.c \
	src/cli/cmd_run.c src/cli/cmd_suppress.c src/cli/command.h src/cli/criteria.c \
	src/cli/criteria.h src/cli/main.c src/cli/option_table.c src/cli/option_table.h \
	src/cli/options.c src/cli/options.h src/cli/publish.c src/cli/publish.h src/cli/settings.c \
	src/cli/settings.h

noinst_LIBRARIES = libvgcl.a
libvgcl_a_SOURCES = \
	src/util/array.c src/util/array.h src/util/diag.c src/util/diag.h src/util/directory.c \
	src/util/directory.h src/util/embedded.h src/util/hash.c src/util/hash.h \
	src/util/install.c src/util/install.h src/util/json.c src/util/json.h src/util/limits.h \
	src/util/outfile.c src/util/outfile.h src/util/pattern.c src/util/pattern.h \
	src/util/source.c src/util/source.h src/util/stored.c src/util/stored.h src/util/text.c \
	src/util/text.h \
	src/model/coverage.c src/model/coverage.h src/model/finding.c src/model/finding.h \
	src/model/frame.c src/model/frame.h src/model/kind.c src/model/kind.h src/model/log.c \
	src/model/log.h src/model/log_json.c src/model/log_json.h src/model/object_type.c \
	src/model/object_type.h src/model/process.c src/model/process.h src/model/process_index.c \
	src/model/process_index.h src/model/record.c src/model/record.h src/model/report.c \
	src/model/report.h src/model/run.c src/model/run.h src/model/source_line.c \
	src/model/source_line.h src/model/status.c src/model/status.h src/model/symbol.c \
	src/model/symbol.h src/model/tracking.c src/model/tracking.h \
	src/owners/classifier.c src/owners/classifier.h src/owners/reference.c \
	src/owners/reference.h src/owners/rule.c src/owners/rule.h src/owners/rules.c \
	src/owners/rules.h \
	src/store/baseline.c src/store/baseline.h src/store/calibration.c src/store/calibration.h \
	src/store/manifest.c src/store/manifest.h src/store/reference_json.c \
	src/store/reference_json.h src/store/saved_run.c src/store/saved_run.h \
	src/store/tracking_json.c src/store/tracking_json.h \
	src/input/join.c src/input/join.h src/input/logs.c src/input/logs.h src/input/readers.c \
	src/input/readers.h src/input/walk.c src/input/walk.h \
	src/input/memcheck/collector.c src/input/memcheck/collector.h \
	src/input/memcheck/frame_cache.c src/input/memcheck/frame_cache.h \
	src/input/memcheck/message.c src/input/memcheck/message.h src/input/memcheck/text_log.c \
	src/input/memcheck/text_log.h src/input/memcheck/text_syntax.c \
	src/input/memcheck/text_syntax.h src/input/memcheck/transcript.c \
	src/input/memcheck/transcript.h src/input/memcheck/xml_fragment.c \
	src/input/memcheck/xml_fragment.h src/input/memcheck/xml_log.c \
	src/input/memcheck/xml_log.h src/input/memcheck/xml_record.c \
	src/input/memcheck/xml_record.h src/input/memcheck/xml_split.c \
	src/input/memcheck/xml_split.h \
	src/input/tracker/symbolize.c src/input/tracker/symbolize.h src/input/tracker/track_file.c \
	src/input/tracker/track_file.h src/input/tracker/track_log.c src/input/tracker/track_log.h \
	src/input/tracker/track_stacks.c src/input/tracker/track_stacks.h \
	src/supp/apply.c src/supp/apply.h src/supp/cover.c src/supp/cover.h src/supp/generalise.c \
	src/supp/generalise.h src/supp/line_index.c src/supp/line_index.h src/supp/lint.c \
	src/supp/lint.h src/supp/match.c src/supp/match.h src/supp/merge.c src/supp/merge.h \
	src/supp/parse.c src/supp/parse.h src/supp/portable.c src/supp/portable.h src/supp/set.c \
	src/supp/set.h src/supp/shapes.c src/supp/shapes.h \
	src/triage/balance.c src/triage/balance.h src/triage/coverage.c src/triage/diagnostics.c \
	src/triage/group.c src/triage/host_hazards.c src/triage/judge_error.c \
	src/triage/judge_leak.c src/triage/judgement.c src/triage/judgement.h \
	src/triage/kept_memory.c src/triage/kernel_faults.c src/triage/leaked_objects.c \
	src/triage/leaked_wrappers.c src/triage/lost_roots.c src/triage/native_crash.c \
	src/triage/notes.c src/triage/objects.c src/triage/processes.c src/triage/relate_errors.c \
	src/triage/summary.c src/triage/trend.c src/triage/trend.h src/triage/triage.c \
	src/triage/triage.h \
	src/compare/accept.c src/compare/accept.h src/compare/diff.c src/compare/diff.h \
	src/compare/identity.c src/compare/identity.h \
	src/output/format.c src/output/format.h src/output/html.c src/output/json_report.c \
	src/output/json_report.h src/output/junit.c src/output/sarif.c src/output/text.c \
	src/output/text_finding.c src/output/vendor.c \
	src/launch/alarm.c src/launch/alarm.h src/launch/backend.h src/launch/children.c \
	src/launch/children.h src/launch/environment.c src/launch/environment.h \
	src/launch/launch.c src/launch/launch.h src/launch/native.c src/launch/sampler.c \
	src/launch/sampler.h src/launch/signals.c src/launch/signals.h src/launch/supervise.c \
	src/launch/supervise.h src/launch/valgrind.c src/launch/valgrind_messages.c \
	src/launch/valgrind_messages.h
nodist_libvgcl_a_SOURCES = embedded.c

EMBEDDED = src/owners/owners.rules src/output/page.html src/output/page.css src/output/page.js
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

# The unit tests link to the first part.
TRACKER_CORE = \
	src/tracker/base/base.h src/tracker/base/index.c src/tracker/base/index.h \
	src/tracker/base/key.h src/tracker/base/lock.c src/tracker/base/lock.h \
	src/tracker/base/memory.c src/tracker/base/memory.h src/tracker/base/table.c \
	src/tracker/base/table.h src/tracker/log/file.c src/tracker/log/file.h \
	src/tracker/log/log.c src/tracker/log/log.h src/tracker/log/thread.c \
	src/tracker/log/thread.h src/tracker/stack/recent.h src/tracker/checks/objects.c src/tracker/checks/objects.h
TRACKER_REST = \
	src/tracker/api/binding.c src/tracker/api/binding.h src/tracker/api/call.c \
	src/tracker/api/call.h src/tracker/api/entry_point.c src/tracker/api/entry_point.h \
	src/tracker/api/entry_points.def src/tracker/api/process.c src/tracker/api/process.h \
	src/tracker/api/signature.h src/tracker/api/track.c src/tracker/api/track.h \
	src/tracker/attach/bypass.c \
	src/tracker/attach/children.c src/tracker/attach/children.h src/tracker/attach/dlsym.c \
	src/tracker/attach/dlsym.h src/tracker/attach/exec.c src/tracker/attach/layer.c \
	src/tracker/attach/loader.c src/tracker/attach/loader.h src/tracker/attach/preload.c \
	src/tracker/checks/ask.c src/tracker/checks/ask.h src/tracker/checks/callbacks.c \
	src/tracker/checks/check.h src/tracker/checks/creations.c src/tracker/checks/drivers.c \
	src/tracker/checks/extensions.c \
	src/tracker/checks/mappings.c src/tracker/checks/queries.c \
	src/tracker/checks/references.c src/tracker/stack/code.c src/tracker/stack/code.h \
	src/tracker/stack/frame_rule.c src/tracker/stack/frame_rule.h src/tracker/stack/julia.c \
	src/tracker/stack/julia.h src/tracker/stack/library.c src/tracker/stack/library.h \
	src/tracker/stack/module.c src/tracker/stack/module.h src/tracker/stack/python.c \
	src/tracker/stack/python.h src/tracker/stack/stack.c src/tracker/stack/stack.h \
	src/tracker/checks/failures.c src/tracker/checks/kernels.c src/tracker/checks/kernels.h \
	src/tracker/attach/announce.c src/tracker/attach/announce.h \
	src/tracker/checks/launches.c src/tracker/host/arguments.c src/tracker/host/arguments.h \
	src/tracker/host/in_flight.c src/tracker/host/in_flight.h src/tracker/host/order.c \
	src/tracker/host/order.h src/tracker/host/pending.c src/tracker/host/pending.h \
	src/tracker/host/range.c src/tracker/host/range.h src/tracker/host/sharing.c src/tracker/host/sharing.h \
	src/tracker/host/watch.c \
	src/tracker/host/watch.h src/tracker/log_format.h
TRACKER_GUARD = \
	src/tracker/guard/buffer.c src/tracker/guard/buffer.h src/tracker/guard/collect.c \
	src/tracker/guard/collect.h src/tracker/guard/create.c src/tracker/guard/create.h \
	src/tracker/guard/derive.c src/tracker/guard/derive.h src/tracker/guard/disguise.c \
	src/tracker/guard/disguise.h src/tracker/guard/driver.c src/tracker/guard/driver.h \
	src/tracker/guard/enqueue.c src/tracker/guard/enqueue.h src/tracker/guard/gates.c \
	src/tracker/guard/gates.h src/tracker/guard/guard.c src/tracker/guard/guard.h \
	src/tracker/guard/inspection.c src/tracker/guard/inspection.h src/tracker/guard/margin.c \
	src/tracker/guard/margin.h src/tracker/guard/store.c src/tracker/guard/store.h \
	src/tracker/guard/verdict.c src/tracker/guard/verdict.h src/tracker/guard/waits.c \
	src/tracker/guard/waits.h

pkglib_LTLIBRARIES = libvgcl-track.la
libvgcl_track_la_SOURCES = $(TRACKER_CORE) $(TRACKER_REST) $(TRACKER_GUARD)
libvgcl_track_la_CPPFLAGS = $(OPENCL_CPPFLAGS) $(LIBDW_CFLAGS)
libvgcl_track_la_CFLAGS = $(WARNINGS) -fvisibility=hidden -fasynchronous-unwind-tables \
	$(DEBUG_FORMAT) -pthread
# Binding a symbol lazily takes more stack than a fibre may have.
libvgcl_track_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete -Wl,-z,now
libvgcl_track_la_LIBADD = -ldl

pkglibexec_PROGRAMS = vgcl-workload
vgcl_workload_SOURCES = src/workload/workload.c
vgcl_workload_CPPFLAGS = $(OPENCL_CPPFLAGS)
vgcl_workload_CFLAGS = $(WARNINGS)
vgcl_workload_LDADD = $(OPENCL_LIBS)

suppressionsdir = $(pkgdatadir)/suppressions
dist_suppressions_DATA = suppressions/amd.supp suppressions/intel.supp suppressions/loader.supp \
	suppressions/mesa.supp suppressions/nvidia.supp suppressions/oclgrind.supp \
	suppressions/pocl.supp

dist_man_MANS = man/vgcl.1 man/vgcl-formats.5
dist_doc_DATA = README.md docs/architecture.md docs/measurements.md docs/leaky.c \
	docs/report.schema.json

check_PROGRAMS = vgcl-unit
vgcl_unit_SOURCES = tests/unit/main.c tests/unit/unit.h tests/unit/test_supp.c \
	tests/unit/test_table.c tests/unit/test_text.c tests/unit/test_triage.c \
	tests/unit/test_objects.c $(TRACKER_CORE)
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
vgcl_fuzz_SOURCES = tests/fuzz/fuzz.c
vgcl_fuzz_LDFLAGS = -Wc,-fsanitize=fuzzer

# libtool's description of the tracker is of no use once it is installed.
install-exec-hook:
	rm -f '$(DESTDIR)$(pkglibdir)/libvgcl-track.la'
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/src/cli/vgcl.bash '$(DESTDIR)$(bashcompletiondir)/vgcl'
uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/vgcl' '$(DESTDIR)$(pkglibdir)/libvgcl-track.so'

EXTRA_DIST = LICENSE bootstrap src/embed.sh src/cli/vgcl.bash $(EMBEDDED) \
	$(wildcard $(srcdir)/tests/*.py) tests/pytest.ini tests/bench tests/data tests/fuzz/run \
	tests/programs
CLEANFILES = embedded.c install_dirs.h
.PHONY: FORCE bench tidy
