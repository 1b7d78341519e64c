/* The input is a .certify section. */
#include "testsuite/format/guarantees.h"
#include "testsuite/fuzz/relocated.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct object object = relocated_object(CERTIFICATE_SECTION, bytes, size);
    struct certificate certificate;
    struct error error;

    if (certificate_read(&object, &certificate, &error) == CERTIFICATE_READ &&
        !guarantees_hold(&object, &certificate))
        abort();
    FOR_EACH (signature, certificate.signatures) {
        if (!signature_fits(signature, signature, &error))
            abort();
        signature_fits(signature, certificate.signatures.items, &error);
        free(signature_spell(signature));
    }
    certificate_free(&certificate);
    object_free(&object);
    return 0;
}
