# shellcheck shell=bash
build() {
  ./configure --static
  make example minigzip
}

check() {
  make teststatic
}
