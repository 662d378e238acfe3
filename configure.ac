# SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([vgcl], [1.2])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h:build-aux/config.h.in])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CXX
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

# Everything that is missing is named at once, by its Debian package.
missing=
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68], [], [missing="$missing libglib2.0-dev"])
PKG_CHECK_MODULES([EXPAT], [expat], [], [missing="$missing libexpat1-dev"])
PKG_CHECK_MODULES([PCRE2], [libpcre2-8], [], [missing="$missing libpcre2-dev"])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [], [missing="$missing libjansson-dev"])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [missing="$missing zlib1g-dev"])
PKG_CHECK_MODULES([LIBDW], [libdw libelf], [], [missing="$missing libdw-dev"])
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8], [], [missing="$missing libxxhash-dev"])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [], [missing="$missing ocl-icd-opencl-dev"])
AC_CHECK_HEADER([CL/cl_icd.h], [], [missing="$missing opencl-headers"],
                [#define CL_TARGET_OPENCL_VERSION 300])
AC_CHECK_HEADER([valgrind/valgrind.h], [], [missing="$missing valgrind"])
AC_CHECK_LIB([stdc++], [__cxa_demangle], [:], [missing="$missing g++"])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([install these packages (Debian's names):$missing])])

# Only --check=bounds needs these. libclang is looked for where that Clang is installed.
AC_ARG_WITH([clang], [AS_HELP_STRING([--with-clang=PROGRAM], [the Clang that reads kernels, or no])])
AS_CASE([$with_clang], [no], [], ['' | yes], [AC_PATH_PROG([CLANG], [clang])],
        [AC_PATH_PROG([CLANG], [$with_clang], [$with_clang])])
AS_IF([test -n "$CLANG" && resources=$("$CLANG" -print-resource-dir)], [
    libclang_dir=$(dirname "$(dirname "$resources")")
    LIBCLANG_CFLAGS="-idirafter $(dirname "$libclang_dir")/include"
    saved_CPPFLAGS=$CPPFLAGS saved_LDFLAGS=$LDFLAGS
    CPPFLAGS="$CPPFLAGS $LIBCLANG_CFLAGS" LDFLAGS="$LDFLAGS -L$libclang_dir"
    AC_CHECK_HEADER([clang-c/Index.h],
                    [AC_CHECK_LIB([clang], [clang_Cursor_getVarDeclInitializer],
                                  [LIBCLANG_LIBS="-L$libclang_dir -lclang"])])
    CPPFLAGS=$saved_CPPFLAGS LDFLAGS=$saved_LDFLAGS
    AC_DEFINE_UNQUOTED([CLANG_PROGRAM], ["$CLANG"], [What preprocesses kernels.])
    AC_DEFINE_UNQUOTED([CLANG_RESOURCES], ["$resources"], [Where it has its headers.])])
AC_SUBST([LIBCLANG_CFLAGS])
AC_SUBST([LIBCLANG_LIBS])
AM_CONDITIONAL([HAVE_LIBCLANG], [test -n "$LIBCLANG_LIBS"])
AS_IF([test -z "$LIBCLANG_LIBS" && test "$with_clang" != no],
      [AC_MSG_WARN([--check=bounds needs these packages: clang libclang-dev])])

# Only `make check` needs these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [missing="$missing libcmocka-dev"])
AC_ARG_VAR([PYTHON], [the Python 3 that runs the tests])
AC_PATH_PROG([PYTHON], [python3], [], [/usr/bin$PATH_SEPARATOR$PATH])
for pair in pytest:pytest xdist:pytest-xdist jsonschema:jsonschema; do
    "$PYTHON" -c "import ${pair%:*}" 2>/dev/null || missing="$missing python3-${pair#*:}"
done
AS_IF([test -n "$missing"], [AC_MSG_WARN([the tests need these packages:$missing])])
AC_SUBST([MISSING_FOR_TESTS], [$missing])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [fail on any warning, as CI does])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], ["-Wconversion -Werror"])])

# Not through CFLAGS: the tracker and the test programs must still run under Valgrind.
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [AC_SUBST([SANITIZE], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])])

AC_ARG_WITH([bashcompletiondir],
            [AS_HELP_STRING([--with-bashcompletiondir=DIR], [where bash completion goes])],
            [], [with_bashcompletiondir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir], [$with_bashcompletiondir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
