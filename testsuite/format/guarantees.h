/* What certificate.h promises of anything that was read, written out apart from the reader. */
#ifndef CERTIFY_TESTSUITE_FORMAT_GUARANTEES_H
#define CERTIFY_TESTSUITE_FORMAT_GUARANTEES_H

#include "verifier/format/certificate.h"

static inline bool in_code(const struct object *object, struct position at, uint64_t length)
{
    return at.section < object->sections.count && object->sections.items[at.section].code &&
           at.offset + length <= object->sections.items[at.section].size;
}

static inline bool in_record(const struct certificate *certificate, struct position at,
                             uint64_t length)
{
    FOR_EACH (record, certificate->records)
        if (record->start.section == at.section && record->start.offset <= at.offset &&
            at.offset + length <= (uint64_t)record->start.offset + record->length)
            return true;
    return false;
}

/* Whether `next` starts `gap` or more bytes after `previous`. */
static inline bool comes_after(struct position next, struct position previous, uint64_t gap)
{
    return next.section > previous.section ||
           (next.section == previous.section && next.offset >= previous.offset + gap);
}

static inline bool span_within(struct span span, uint32_t count)
{
    return (uint64_t)span.first + span.count <= count;
}

static inline bool passing_holds(const struct passing *passing)
{
    for (unsigned reg = 0; reg < PASSING_REGISTERS; reg++)
        if (regset_has(passing->registers, reg) != (passing->size[reg] != 0))
            return false;
    return passing->registers >> PASSING_REGISTERS == 0;
}

static inline bool targets_hold(const struct object *object, const struct certificate *certificate,
                                struct span span)
{
    const struct position *targets = certificate->targets.items;

    if (!span_within(span, certificate->targets.count))
        return false;
    for (uint32_t i = span.first; i < span.first + span.count; i++)
        if (!in_code(object, targets[i], 0) ||
            (i > span.first && !comes_after(targets[i], targets[i - 1], 1)))
            return false;
    return true;
}

static inline bool objects_hold(const struct certificate *certificate, struct span span)
{
    if (!span_within(span, certificate->objects.count))
        return false;
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        const struct frame_object *item = &certificate->objects.items[i];

        if (item->area > AREA_REALIGNED || (int64_t)item->offset + item->size > INT32_MAX)
            return false;
        if (i > span.first && item[-1].area >= item->area &&
            (item[-1].area > item->area || item[-1].offset >= item->offset ||
             (int64_t)item[-1].offset + item[-1].size > item->offset))
            return false;
    }
    return true;
}

static inline bool labels_hold(const struct object *object, const struct certificate *certificate,
                               struct span span)
{
    if (!span_within(span, certificate->labels.count))
        return false;
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        const struct label_type *label = &certificate->labels.items[i];

        if (!in_code(object, label->head, 0) || label->flags & ~LABEL_ALL_FLAGS ||
            !span_within(label->places, certificate->places.count) ||
            (i > span.first && !comes_after(label->head, label[-1].head, 1)))
            return false;
    }
    return true;
}

static inline bool tables_hold(const struct object *object, const struct certificate *certificate)
{
    FOR_EACH (record, certificate->records)
        if (!in_code(object, record->start, record->length) || record->origin > ORIGIN_INFERRED ||
            (record > certificate->records.items &&
             !comes_after(record->start, record[-1].start, record[-1].length)))
            return false;
    FOR_EACH (signature, certificate->signatures)
        if (!passing_holds(&signature->arguments) || !passing_holds(&signature->results) ||
            signature->clobbers & (~REGSET_ALL | REGSET(GPR_RSP)) ||
            signature->flags & ~SIGNATURE_ALL_FLAGS)
            return false;
    FOR_EACH (place, certificate->places)
        if (place->low > place->high || place->type > TYPE_LOW_BYTES || place->width > 4 ||
            place->alignment >= 16 || place->kind > PLACE_SLOT || place->area > AREA_REALIGNED ||
            (place->kind == PLACE_REGISTER && (uint32_t)place->offset >= GPR_COUNT))
            return false;
    return true;
}

static inline bool sites_hold(const struct object *object, const struct certificate *certificate)
{
    FOR_EACH (site, certificate->sites)
        if (!in_record(certificate, site->end, 0) || site->kind >= SITE_KIND_COUNT ||
            (site->kind == SITE_CALL && site->signature >= certificate->signatures.count) ||
            !targets_hold(object, certificate, site->targets) ||
            (site > certificate->sites.items &&
             !comes_after(site->end, site[-1].end, site->kind <= site[-1].kind)))
            return false;
    return true;
}

static inline bool guarantees_hold(const struct object *object,
                                   const struct certificate *certificate)
{
    FOR_EACH (function, certificate->functions)
        if (!in_record(certificate, function->entry, 0) ||
            function->signature >= certificate->signatures.count ||
            !objects_hold(certificate, function->objects) ||
            !labels_hold(object, certificate, function->labels) ||
            (function > certificate->functions.items &&
             !comes_after(function->entry, function[-1].entry, 1)))
            return false;
    FOR_EACH (import, certificate->imports)
        if (!in_record(certificate, import->relocation, 1) ||
            import->signature >= certificate->signatures.count ||
            (import > certificate->imports.items &&
             !comes_after(import->relocation, import[-1].relocation, 1)))
            return false;
    FOR_EACH (statement, certificate->statements)
        if (statement->length == 0 ||
            !in_record(certificate, statement->start, statement->length) ||
            (statement->inputs | statement->outputs | statement->clobbers) & ~REGSET_ALL ||
            !targets_hold(object, certificate, statement->labels) ||
            (statement > certificate->statements.items &&
             !comes_after(statement->start, statement[-1].start, statement[-1].length)))
            return false;
    return tables_hold(object, certificate) && sites_hold(object, certificate);
}

#endif
