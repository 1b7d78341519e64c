# shellcheck shell=bash
# GCC drops the functions that it knows as builtins from a C library of bytecode, so as distributions
# do, this keeps -flto for the program.
# shellcheck disable=SC2086 # the flags are a list
build() {
  CFLAGS=${CFLAGS/-flto/} ./configure --disable-shared --prefix="$PWD/inst"
  make install
  echo 'int puts(const char *); int main(void) { return puts("hello") < 0; }' >hello.c
  REALGCC=$CC inst/bin/musl-gcc $CFLAGS -static hello.c -o hello
}

check() {
  ./hello
}

shipped() {
  echo lib/libc.a
}
