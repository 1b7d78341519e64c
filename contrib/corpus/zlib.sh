# shellcheck shell=bash
build() {
  ./configure --static
  make example minigzip
}

check() {
  make teststatic
}

shipped() {
  echo libz.a
}
