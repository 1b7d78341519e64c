# shellcheck shell=bash
build() {
  make lib tests CC="$CC" LD="$CC" CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS"
}

check() {
  build/testx509
  build/testcrypto SHA256 AES_ct64 ChaCha20_ct GHASH_pclmul RSA_i31 EC_p256_m31
}

shipped() {
  echo build/libbearssl.a
}
