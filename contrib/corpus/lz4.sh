# shellcheck shell=bash
build() {
  make -C lib liblz4.a
  make -C programs lz4 LDFLAGS="$LDFLAGS -L../lib"
  make -C tests fuzzer
}

check() {
  tests/fuzzer -i30 -s1
}

shipped() {
  echo lib/liblz4.a
}
