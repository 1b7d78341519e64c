# shellcheck shell=bash
build() {
  ./configure --disable-shared --prefix="$PWD/inst"
  make install
}

check() {
  echo 'int puts(const char *); int main(void) { return puts("hello") < 0; }' >hello.c
  REALGCC=$CC inst/bin/musl-gcc -static hello.c -o hello
  ./hello
}

shipped() {
  echo lib/libc.a
}
