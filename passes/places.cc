#include "passes/places.h"

#include "passes/inlining.h"

static vec<place> places;
static bool started;

void places_start(void)
{
    inlining_keep_bodies();
    started = true;
}

unsigned place_add(location_t location)
{
    places.safe_push({location, current_function_decl, 0});
    return places.length() - 1;
}

void place_printed(const rtx_insn *insn, FILE *assembly)
{
    if (!started)
        return;
    place_add(INSN_LOCATION(insn));
    places.last().offset = ftello(assembly);
}

const place *place_numbered(unsigned long number)
{
    return number < places.length() ? &places[number] : NULL;
}

void places_write_offsets(FILE *file)
{
    for (const place &place : places)
        fwrite(&place.offset, sizeof place.offset, 1, file);
}

void places_keep_alive(void *, void *)
{
    for (const place &place : places) {
        tree block = LOCATION_BLOCK(place.location);

        gt_ggc_m_9tree_node(block);
        gt_ggc_m_9tree_node(place.function);
    }
}
