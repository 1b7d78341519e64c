# shellcheck shell=bash
prepare() {
  autoreconf -fi
}

build() {
  ./configure --disable-shared
  make
}

check() {
  make check
}

shipped() {
  echo src/libsodium/.libs/libsodium.a
}
