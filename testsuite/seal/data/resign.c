/* resign SECRET.key FILE OFFSET HEX: overwrites some bytes of a seal or of signed interfaces, and
   signs them again, as docs/seals.md describes. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static unsigned char bytes[1 << 20];
    unsigned char seed[32], public[32], secret[64], message[8 + 32] = "CERTFACE";
    char hex[65];
    FILE *file = fopen(argv[2], "r+");
    size_t size = fread(bytes, 1, sizeof bytes, file) - 64;

    if (argc != 5 || fscanf(fopen(argv[1], "r"), "certify-secret-key %64s", hex) != 1)
        return 1;
    sodium_hex2bin(seed, sizeof seed, hex, 64, NULL, NULL, NULL);
    crypto_sign_seed_keypair(public, secret, seed);
    sodium_hex2bin(bytes + atoi(argv[3]), 32, argv[4], strlen(argv[4]), NULL, NULL, NULL);
    crypto_generichash(message + 8, 32, bytes, size, NULL, 0);
    if (memcmp(bytes, "CERTSEAL", 8) == 0)
        crypto_sign_detached(bytes + size, NULL, bytes, size, secret);
    else
        crypto_sign_detached(bytes + size, NULL, message, sizeof message, secret);
    rewind(file);
    return fwrite(bytes, 1, size + 64, file) != size + 64;
}
