# shellcheck shell=bash
build() {
  make bzip2 CC="$CC" CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS"
}

check() {
  make test
}

shipped() {
  echo bzip2.o libbz2.so.1.0
}
