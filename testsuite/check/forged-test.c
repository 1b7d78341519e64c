/* Certificates that lie. Each starts as the one inferred for a snippet, and is changed in memory,
   so its digests stay right. */
#include "emit/infer.h"
#include "testsuite/lib/unit.h"
#include "verifier/base/iberty.h"
#include "verifier/check/check.h"

struct forgery {
    struct object object;
    struct certificate certificate;
    struct function_claim *function; /* the first */
    struct signature *signature;     /* its own */
};

static struct decoder *decoder;

static unsigned knows_nothing(const char *name, void *context)
{
    (void)name, (void)context;
    return 0;
}

static void assemble(const char *body)
{
    char *const command[] = {"as", "forged.s", "-o", "forged.o", NULL};
    FILE *source = fopen("forged.s", "w");
    int status, cause;

    if (!source)
        exit(EXIT_FAILURE);
    fprintf(source, ".text; .globl f; .type f, @function; f: %s; .size f, .-f\n", body);
    if (fclose(source) || pex_one(PEX_SEARCH, "as", command, "as", NULL, NULL, &status, &cause) ||
        status)
        exit(EXIT_FAILURE);
}

static void begin(struct forgery *forgery, const char *body)
{
    struct error error;

    assemble(body);
    *forgery = (struct forgery){.function = NULL};
    if (!object_load("forged.o", &forgery->object, &error) ||
        !infer_certificate(&forgery->object, decoder, ORIGIN_ASSEMBLED, knows_nothing, NULL,
                           &forgery->certificate, &error))
        exit(EXIT_FAILURE);
    forgery->function = forgery->certificate.functions.items;
    forgery->signature = &forgery->certificate.signatures.items[forgery->function->signature];
}

static void end(struct forgery *forgery)
{
    certificate_free(&forgery->certificate);
    object_free(&forgery->object);
}

/* The violations, as a set of kinds. */
static uint64_t violations(const struct forgery *forgery)
{
    struct interface interface;
    struct error error;
    uint64_t kinds = 0;

    if (!check_object(&forgery->object, &forgery->certificate, decoder, &interface, &error))
        exit(EXIT_FAILURE);
    FOR_EACH (finding, interface.findings)
        if (finding->severity == SEVERITY_VIOLATED)
            kinds |= (uint64_t)1 << finding->kind;
    interface_free(&interface);
    return kinds;
}

static void begin_sound(struct forgery *forgery, const char *body)
{
    begin(forgery, body);
    unit_check(!violations(forgery), "the honest certificate passes: %s", body);
}

static void expect(struct forgery *forgery, enum finding_kind kind, const char *what)
{
    unit_check(violations(forgery) >> kind & 1, "%s gives %s", what,
               finding_descriptions[kind].name);
    end(forgery);
}

static struct label_type *only_label(struct forgery *forgery)
{
    return &forgery->certificate.labels.items[forgery->function->labels.first];
}

static void give_place(struct forgery *forgery, struct typed_place place)
{
    struct label_type *label = only_label(forgery);

    label->places = (struct span){forgery->certificate.places.count, 1};
    if (place.kind == PLACE_REGISTER)
        label->changed &= ~REGSET(place.offset);
    *ARRAY_PUSH(forgery->certificate.places) = place;
}

static void test_types_that_are_too_strong(void)
{
    static const char counting[] = "xor %eax, %eax; 1: inc %eax; cmp $9, %eax; jb 1b; ret";
    struct forgery forgery;

    begin_sound(&forgery, counting);
    forgery.function->labels.count = 0;
    expect(&forgery, FINDING_LABEL_TYPE, "a loop with no label type");

    begin(&forgery, counting);
    give_place(&forgery, (struct typed_place){.type = TYPE_INTEGER, .high = 8});
    unit_check(!violations(&forgery), "a counter's true range passes");
    give_place(&forgery, (struct typed_place){.type = TYPE_INTEGER, .high = 7});
    expect(&forgery, FINDING_LABEL_TYPE, "a range that the last turn leaves");

    begin(&forgery, counting);
    give_place(&forgery, (struct typed_place){.type = TYPE_INTEGER, .low = 1, .high = 8});
    expect(&forgery, FINDING_LABEL_TYPE, "a range that the first turn is not in");

    begin(&forgery, counting);
    give_place(&forgery, (struct typed_place){.type = TYPE_INTEGER, .high = 8, .alignment = 1});
    expect(&forgery, FINDING_LABEL_TYPE, "an alignment that the step breaks");

    begin(&forgery, "push %rbx; 1: incq (%rsp); dec %edi; jnz 1b; pop %rbx; ret");
    only_label(&forgery)->places.count = 0;
    expect(&forgery, FINDING_LABEL_TYPE, "hiding that a loop changes a saved register");

    begin(&forgery, "1: push %rax; dec %edi; jnz 1b; pop %rax; ret");
    only_label(&forgery)->places.count = 0;
    expect(&forgery, FINDING_LABEL_TYPE, "hiding that a loop moves rsp");
}

static void test_types_that_are_too_weak(void)
{
    static const char smashing[] = "mov %rsp, %rax; 1: dec %edi; jnz 1b; mov %rsi, (%rax); ret";
    static const char spilled[] =
        "mov %rsp, -8(%rsp); 1: dec %edi; jnz 1b; mov -8(%rsp), %rax; mov %rsi, (%rax); ret";
    struct typed_place anywhere = {.type = TYPE_POINTER, .low = INT64_MIN, .high = INT64_MAX};
    struct forgery forgery;

    begin(&forgery, smashing);
    only_label(&forgery)->changed |= REGSET(GPR_RAX);
    expect(&forgery, FINDING_RETURN_ADDRESS, "forgetting a pointer to the return address");

    begin(&forgery, smashing);
    give_place(&forgery, anywhere);
    expect(&forgery, FINDING_RETURN_ADDRESS, "blurring that pointer");

    begin(&forgery, smashing);
    anywhere.type = TYPE_INTEGER;
    give_place(&forgery, anywhere);
    expect(&forgery, FINDING_RETURN_ADDRESS, "calling that pointer an integer");

    begin(&forgery, spilled);
    give_place(&forgery, (struct typed_place){.kind = PLACE_SLOT, .offset = -8});
    expect(&forgery, FINDING_RETURN_ADDRESS, "forgetting that pointer in a slot");

    begin(&forgery, smashing);
    only_label(&forgery)->changed |= REGSET(GPR_RAX);
    forgery.function->from_c = true;
    expect(&forgery, FINDING_FRAME_BOUNDS, "forgetting it, and passing the code off as C");
}

static void test_false_claims(void)
{
    static const char choosing[] =
        "and $1, %edi; jmp *8f(,%rdi,8); 1: ret; 2: ret; .pushsection .rodata; 8: .quad 1b, 2b;"
        ".popsection";
    struct forgery forgery;

    begin_sound(&forgery, "ret");
    forgery.function->objects = (struct span){forgery.certificate.objects.count, 1};
    *ARRAY_PUSH(forgery.certificate.objects) = (struct frame_object){-8, 16, AREA_ENTRY};
    expect(&forgery, FINDING_RETURN_ADDRESS, "a frame object over the return address");

    begin(&forgery, "ret");
    forgery.signature->flags |= SIGNATURE_NORETURN;
    expect(&forgery, FINDING_NORETURN_RETURNS, "a false noreturn");

    begin(&forgery, "xor %ebx, %ebx; ret");
    forgery.signature->clobbers |= REGSET(GPR_RBX);
    expect(&forgery, FINDING_NOT_RESTORED, "owning up to rbx in a global function");

    begin_sound(&forgery, "xor %ecx, %ecx; ret");
    forgery.signature->clobbers &= ~REGSET(GPR_RCX);
    expect(&forgery, FINDING_NOT_RESTORED, "a clobber set without a register that changes");

    begin_sound(&forgery, "pxor %xmm3, %xmm3; ret");
    forgery.signature->clobbers &= ~REGSET(REG_VECTOR0 + 3);
    expect(&forgery, FINDING_NOT_RESTORED, "a clobber set without a vector that changes");

    begin_sound(&forgery, "movaps %xmm0, -24(%rsp); ret");
    forgery.signature->flags &= ~SIGNATURE_ALIGNED;
    expect(&forgery, FINDING_FALSE_CLAIM, "hiding the need for alignment");

    begin(&forgery, "ret");
    forgery.certificate.functions.count = 0;
    expect(&forgery, FINDING_BAD_ENTRY, "leaving out a global function");

    begin_sound(&forgery, "call 1f; ret; 1: ret");
    forgery.certificate.functions.count = 1;
    expect(&forgery, FINDING_BAD_TARGET, "leaving out a local one");

    begin(&forgery, "ret");
    forgery.certificate.records.count = 0;
    expect(&forgery, FINDING_UNCOVERED_CODE, "leaving out a record");

    begin(&forgery, "ret");
    forgery.certificate.records.items[0].digest++;
    expect(&forgery, FINDING_STALE_CERTIFICATE, "another digest");

    begin_sound(&forgery, choosing);
    forgery.certificate.sites.items[0].targets.count = 1;
    expect(&forgery, FINDING_BAD_TARGET, "leaving a case out of a jump table");

    begin_sound(&forgery, "lea 1f(%rip), %rax; jmp *%rax; 1: ret");
    forgery.certificate.sites.count = 0;
    expect(&forgery, FINDING_BAD_TARGET, "passing a jump to a label off as a tail call");
}

int main(void)
{
    decoder = decoder_create(X86_MODE_64);
    test_types_that_are_too_strong();
    test_types_that_are_too_weak();
    test_false_claims();
    decoder_free(decoder);
    return unit_status();
}
