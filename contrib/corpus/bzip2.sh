# shellcheck shell=bash
build() {
  make bzip2 CC="$CC" CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS"
}

check() {
  make test
}
