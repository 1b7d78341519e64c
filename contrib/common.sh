# shellcheck shell=bash
# Shared by the scripts in contrib/, which use the certify commands on PATH.

export LC_ALL=C
contrib=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=${CORPUS_DIR:-$HOME/.cache/certify-corpus}
jobs=${JOBS:-$(nproc)}

die() {
  echo "$0: $*" >&2
  exit 2
}

# Prints the comment that opens the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# need COMMAND DEBIAN-PACKAGE
need() {
  command -v "$1" >/dev/null || die "needs $1 (Debian package $2)"
}

need_certify() {
  command -v certify-gcc >/dev/null || die "needs certify-gcc on PATH"
}

# cached PATH COMMAND...: unless PATH exists, has the command make it under the name "$1" that it is
# given last. Only a finished result takes the name, and only one process works on it.
cached() {
  local path=$1
  shift
  [ ! -e "$path" ] || return 0
  mkdir -p "${path%/*}" || return
  (
    flock 9
    [ -e "$path" ] || { rm -rf "$path.new" && "$@" "$path.new" && mv "$path.new" "$path"; }
  ) 9>"$path.lock"
}

# Certified objects can be kept for as long as this stays the same.
producer_key() {
  local library
  library=$(dirname "$(realpath "$(command -v certify-gcc)")")/../lib/certify
  cat "$library/certify-emit" "$library/plugin/certify.so" | cksum | cut -d' ' -f1
}

# Runs a command in the background, once fewer than $jobs are running. Its output stays together.
spawn() {
  while [ "$(jobs -rp | wc -l)" -ge "$jobs" ]; do wait -n; done
  (
    report=$("$@") || report+=${report:+$'\n'}"FAIL: $* did not run to its end"
    printf '%s\n' "$report"
  ) &
}

# Copies its input, but for passes that give only a name, and then counts its PASS: and FAIL: lines.
tally() {
  local line passed=0 failed=0
  while IFS= read -r line; do
    case $line in
      PASS:*) passed=$((passed + 1)) ;;
      FAIL:*) failed=$((failed + 1)) ;;
    esac
    [[ $line =~ ^(PASS:\ [^\ ]*)?$ ]] || printf '%s\n' "$line"
  done
  echo "$passed passed, $failed failed"
  [ "$failed" = 0 ] && [ "$passed" != 0 ]
}

# Recipes

# in_recipe PACKAGE STEP: runs one step of a package's recipe in the current folder.
in_recipe() {
  WORKLOADS=$contrib/corpus/workloads \
    bash -ec 'prepare() { :; }; . "$1"; "$2"' - "$contrib/corpus/$1.sh" "$2" </dev/null
}

prepare_package() {
  local source
  source=$(flock "$cache/.fetching" "$contrib/corpus/debian-source" "$1") &&
    cp -aT "$source" "$2" || return
  (cd "$2" && in_recipe "$1" prepare) >"$2.log" 2>&1 || { tail "$2.log" >&2 && return 1; }
  rm "$2.log"
}

# Prints the folder of a package's source, after the steps that do not depend on the compiler.
prepared_source() {
  local folder
  folder=$cache/.prepared/$1-$(cksum <"$contrib/corpus/$1.sh" | cut -d' ' -f1)
  cached "$folder" prepare_package "$1" && echo "$folder"
}
