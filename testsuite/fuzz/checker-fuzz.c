/* Any bytes as the code of one function, which is given a certificate and then checked. */
#include "emit/infer.h"
#include "verifier/check/check.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static unsigned knows_nothing(const char *name, void *context)
{
    (void)name, (void)context;
    return 0;
}

static void check(const struct object *object, const struct certificate *certificate,
                  struct decoder *decoder)
{
    struct interface interface;
    struct error error;

    if (!check_object(object, certificate, decoder, &interface, &error))
        abort();
    interface_free(&interface);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct decoder *decoder;
    struct section text = {.name = ".text",
                           .bytes = data,
                           .size = size,
                           .loaded = true,
                           .code = true,
                           .readonly = true};
    struct symbol symbols[] = {
        {.name = "", .section = SECTION_ABSOLUTE},
        {.name = "f", .size = size, .type = SYMBOL_FUNCTION, .binding = BINDING_GLOBAL}};
    struct object object = {.sections = {&text, 1, 1}, .symbols = {symbols, 2, 2}};
    struct certificate certificate = {0};
    struct error error;

    if (!decoder)
        decoder = decoder_create(X86_MODE_64);
    if (!infer_certificate(&object, decoder, ORIGIN_ASSEMBLED, knows_nothing, NULL, &certificate,
                           &error))
        abort();
    check(&object, &certificate, decoder);
    /* The other ways of checking must stand up to label types that were not made for them. */
    FOR_EACH (function, certificate.functions)
        function->from_c = function->coarse = true;
    check(&object, &certificate, decoder);
    certificate_free(&certificate);
    return 0;
}
