AC_PREREQ([2.71])
AC_INIT([certify], [0.1.0])
AC_CONFIG_SRCDIR([verifier/check/check.h])

AC_ARG_ENABLE([plugin],
  [AS_HELP_STRING([--disable-plugin], [build only the verifier, without GCC's headers])],
  [], [enable_plugin=yes])
AC_SUBST([enable_plugin])

: "${CFLAGS=-O2 -g}" "${CXXFLAGS=$CFLAGS}"
AC_PROG_CC([gcc])

dnl MISSING(WHAT, PACKAGE): all that is missing is reported together, at the end.
AC_DEFUN([MISSING], [missing_text="$missing_text
  $1 (Debian package $2)" missing_packages="$missing_packages $2"])

dnl NEED_PROGRAM(VARIABLE, PROGRAM, PACKAGE)
AC_DEFUN([NEED_PROGRAM], [
  AC_ARG_VAR([$1], [the $2 program])
  AC_CHECK_PROG([$1], [$2], [$2])
  AS_IF([test -z "$$1"], [MISSING([$2], [$3])])])

dnl NEED_LIBRARY(HEADER, FUNCTION, LIBRARIES, PACKAGE)
AC_DEFUN([NEED_LIBRARY], [
  AC_MSG_CHECKING([for $1 and $2])
  given_libs=$LIBS
  LIBS="$3 $LIBS"
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <stddef.h>
#include <$1>]], [[void *volatile used = (void *)$2; return !used;]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     LIBS=$given_libs
     MISSING([$1], [$4])])])

NEED_PROGRAM([FLEX], [flex], [flex])
NEED_PROGRAM([BISON], [bison], [bison])

dnl Static where Debian allows it: loading libraries would cost more than checking most objects.
NEED_LIBRARY([zlib.h], [inflate], [-l:libz.a], [zlib1g-dev])
NEED_LIBRARY([zstd.h], [ZSTD_compress], [-l:libzstd.a], [libzstd-dev])
NEED_LIBRARY([libiberty/hashtab.h], [htab_create], [-l:libiberty.a], [libiberty-dev])
dnl libbfd links only with the three above, so without them its header has to speak for it.
AS_IF([test -z "$missing_packages"],
  [NEED_LIBRARY([bfd.h], [bfd_openr], [-l:libbfd.a -l:libsframe.a], [binutils-dev])],
  [AC_CHECK_HEADER([bfd.h], [], [MISSING([bfd.h], [binutils-dev])], [ ])])
NEED_LIBRARY([Zydis/Zydis.h], [ZydisDecoderDecodeFull], [-lZydis], [libzydis-dev])
NEED_LIBRARY([sodium.h], [crypto_hash_sha256], [-l:libsodium.a], [libsodium-dev])
NEED_LIBRARY([jansson.h], [json_dumpf], [-l:libjansson.a], [libjansson-dev])

AC_ARG_VAR([CERTIFY_GCC], [the gcc that loads the plugin and names the toolchain (default: CC)])
dnl A launcher such as ccache may come before the compiler, and options after it.
for word in ${CERTIFY_GCC:-$CC}; do
  AS_CASE([$word], [-*], [break], [compiler=$word])
done
CERTIFY_GCC=$(command -v "$compiler") || AC_MSG_ERROR([cannot find $compiler])
AC_DEFINE_UNQUOTED([CERTIFY_GCC], ["$CERTIFY_GCC"])
gxx=$(echo "$CERTIFY_GCC" | sed -E 's,gcc([[^/]]*)$,g++\1,; t; s,cc$,c++,')
AC_DEFINE_UNQUOTED([CERTIFY_GXX], ["$gxx"])
assembler=$("$CERTIFY_GCC" -print-prog-name=as)
AC_DEFINE_UNQUOTED([CERTIFY_AS], ["$assembler"])
linker=$("$CERTIFY_GCC" -print-prog-name=ld.bfd)
AC_DEFINE_UNQUOTED([CERTIFY_LD], ["$linker"])
lto_wrapper=$("$CERTIFY_GCC" -print-prog-name=lto-wrapper)
AC_DEFINE_UNQUOTED([CERTIFY_LTO_WRAPPER], ["$lto_wrapper"])
AC_DEFINE_UNQUOTED([CERTIFY_LTO_PLUGIN], ["${lto_wrapper%lto-wrapper}liblto_plugin.so"])
AC_DEFINE_UNQUOTED([CERTIFY_VERSION], ["$PACKAGE_VERSION"])

AC_PROG_CXX([g++])
AS_IF([test "$enable_plugin" = yes], [
  gcc_major=$("$CERTIFY_GCC" -dumpversion | cut -d. -f1)
  gcc_plugin_dir=$("$CERTIFY_GCC" -print-file-name=plugin)
  AC_MSG_CHECKING([for GCC's plugin headers])
  AS_IF([test -f "$gcc_plugin_dir/include/gcc-plugin.h"],
    [AC_MSG_RESULT([$gcc_plugin_dir/include])],
    [AC_MSG_RESULT([no])
     MISSING([gcc-plugin.h], [gcc-$gcc_major-plugin-dev])])
  AC_CHECK_HEADER([gmp.h], [], [MISSING([gmp.h], [libgmp-dev])], [ ])
  AC_LANG_PUSH([C++])
  AC_CHECK_HEADER([cstddef], [], [MISSING([a C++ compiler], [g++])], [ ])
  AC_LANG_POP([C++])])
AC_SUBST([gcc_plugin_dir])

AS_IF([test -n "$missing_packages"], [AC_MSG_ERROR([missing:$missing_text
To get them: apt-get install$missing_packages])])

AC_CHECK_PROG([RUNTEST], [runtest], [runtest])
AS_IF([test -z "$RUNTEST"], [AC_MSG_WARN([make check needs runtest (Debian package dejagnu)])])

AC_CHECK_HEADER([unicorn/unicorn.h], [have_unicorn=yes],
  [AC_MSG_WARN([the mutation tests need unicorn.h (Debian package libunicorn-dev)])], [ ])
AC_SUBST([have_unicorn])

dnl With a prefix of the user's own, nothing may be written outside it.
AS_IF([test "$prefix" = NONE && test "$enable_plugin" = yes], [register_plugin=yes])
AC_SUBST([register_plugin])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
