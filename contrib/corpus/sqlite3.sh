# shellcheck shell=bash
prepare() {
  CC=gcc CFLAGS=-O0 LDFLAGS='' ./configure --disable-tcl
  make sqlite3.c shell.c
}

# shellcheck disable=SC2086 # the flags are lists
build() {
  $CC $CFLAGS -I. -c sqlite3.c shell.c test/speedtest1.c
  $CC $CFLAGS $LDFLAGS -o sqlite3 shell.o sqlite3.o -lm
  $CC $CFLAGS $LDFLAGS -o speedtest1 speedtest1.o sqlite3.o -lm
}

check() {
  ./speedtest1 --memdb --size 20 --verify
}

shipped() {
  echo sqlite3.o
}
