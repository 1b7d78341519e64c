# shellcheck shell=bash
prepare() {
  echo '#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"' >src/lua5.4-deb-multiarch.h
  rm src/luac.c
}

# shellcheck disable=SC2086 # the flags are lists
build() {
  cd src || return
  $CC $CFLAGS -DLUA_USE_LINUX -c ./*.c
  $CC $CFLAGS $LDFLAGS -o lua ./*.o -lm
}

check() {
  src/lua "$WORKLOADS/bench.lua"
}

shipped() {
  echo src/*.o
}
