/* Arcs against the sets that they stand for, over one byte. */
#include "testsuite/lib/unit.h"
#include "verifier/domain/range.h"

enum {
    ROUNDS = 20000
};

static bool arc_has(struct arc arc, unsigned number)
{
    return ((number - arc.start) & UINT8_MAX) <= arc.span;
}

static struct arc random_arc(uint64_t *seed)
{
    uint64_t bits = unit_random(seed);

    return (struct arc){bits & UINT8_MAX, (bits >> 8 & UINT8_MAX) >> (bits >> 16 & 7)};
}

int main(void)
{
    uint64_t seed = 1;
    bool meets = true, trims = true, hulls = true, extends = true;

    for (unsigned round = 0; round < ROUNDS; round++) {
        struct arc a = random_arc(&seed), b = random_arc(&seed);
        struct arc meet = arc_meet(a, b, 1), trim = arc_trim(a, b, 1), hull = arc_hull(a, b, 1);

        for (unsigned n = 0; n <= UINT8_MAX; n++) {
            bool in_a = arc_has(a, n), in_b = arc_has(b, n);

            meets &= !(in_a && in_b) || arc_has(meet, n);
            trims &= arc_has(trim, n) ? in_a : !(in_a && in_b);
            hulls &= !(in_a || in_b) || arc_has(hull, n);
            extends &= !in_a || (range_within(range_of(n), range_of_arc(a, 1, false)) &&
                                 range_within(range_of((int8_t)n), range_of_arc(a, 1, true)));
        }
    }
    unit_check(meets, "a meet holds what both arcs hold");
    unit_check(trims, "a trimmed arc does too, and stays within the first");
    unit_check(hulls, "a hull holds what either holds");
    unit_check(extends, "an arc's range holds its numbers under either extension");
    unit_check(range_is_all(range_add(range_of(INT64_MAX), (struct range){0, 1})),
               "a sum that may overflow is anything");
    return unit_status();
}
