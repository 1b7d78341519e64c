# shellcheck shell=bash
prepare() {
  autoreconf -fi
}

build() {
  ./configure --disable-shared
  make
  # Bytecode becomes code only in a program.
  [[ $CFLAGS != *-flto* ]] || make -C test/default box sign pwhash_argon2id aead_aes256gcm
}

check() {
  make check
}

shipped() {
  echo src/libsodium/.libs/libsodium.a
}
