AC_INIT([probes], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
AC_CHECK_FUNCS([system socket gets memcpy exit absent])
AC_CHECK_LIB([zstd], [ZSTD_versionNumber], [AC_DEFINE([HAVE_ZSTD], [1], [Uncertified.])])
AC_CHECK_SIZEOF([long])
for flag in -z,execstack -z,norelro --noinhibit-exec -N -v --no-such-option; do
  saved=$LDFLAGS LDFLAGS=-Wl,$flag
  AC_LINK_IFELSE([AC_LANG_PROGRAM()], [TAKEN="$TAKEN $flag"])
  LDFLAGS=$saved
done
AC_SUBST([TAKEN])
ac_c_werror_flag=yes
AC_CHECK_FUNCS([popen vfork setjmp abort])
ac_c_werror_flag=
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
