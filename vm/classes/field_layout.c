#include "vm/classes/field_layout.h"

#include <stdlib.h>

#include "merapi/base/arena.h"
#include "merapi/base/vector.h"
#include "vm/classes/loader.h"

enum { CONTENDED_PADDING = 128, LARGEST_FIELD = 8 };

/* Fields are placed a section at a time. All the contended fields of a class form one group. */
enum section { SECTION_PLAIN, SECTION_CONTENDED, SECTION_STATIC };

struct layout {
    struct class *class;
    VECTOR(struct field_gap) gaps;
    uint32_t end;
    uint32_t last_field_end; /* Before `end` if padding comes last. */
    bool fills_gaps;
};

typedef VECTOR(struct reference_run) run_list;

static enum section section_of(const struct field *field) {
    if (field->access & ACC_STATIC)
        return SECTION_STATIC;
    return field->annotations & ANNOTATION_CONTENDED ? SECTION_CONTENDED : SECTION_PLAIN;
}

static struct field *fields_end(const struct class *class) {
    return class->fields + class->field_count + class->added_field_count;
}

static void add_gap(struct layout *layout, uint32_t start, uint32_t end) {
    if (layout->fills_gaps && start < end)
        VECTOR_PUSH(&layout->gaps, (struct field_gap){start, end - start});
}

/* Of gaps of one size, the last in the object. */
static struct field_gap *smallest_gap(const struct layout *layout, uint32_t size) {
    struct field_gap *best = NULL;
    for (size_t i = 0; i < layout->gaps.count; i++) {
        struct field_gap *gap = &layout->gaps.items[i];
        if (align_up(gap->offset, size) + size > gap->offset + gap->size)
            continue;
        if (!best || gap->size < best->size || (gap->size == best->size && gap->offset > best->offset))
            best = gap;
    }
    return best;
}

static uint32_t take(struct layout *layout, uint32_t size) {
    struct field_gap *best = smallest_gap(layout, size);
    uint32_t start = best ? best->offset : layout->end;
    uint32_t offset = (uint32_t)align_up(start, size);
    if (best) {
        uint32_t gap_end = best->offset + best->size;
        *best = layout->gaps.items[--layout->gaps.count];
        add_gap(layout, offset + size, gap_end);
    } else {
        layout->end = offset + size;
        layout->last_field_end = layout->end;
    }
    add_gap(layout, start, offset);
    return offset;
}

static void place_primitives(struct layout *layout, enum section section) {
    for (uint32_t size = LARGEST_FIELD; size > 0; size /= 2)
        for (struct field *field = layout->class->fields; field < fields_end(layout->class); field++)
            if (field->type != TYPE_REFERENCE && 1U << type_table[field->type].size_shift == size &&
                section_of(field) == section)
                field->offset = take(layout, size);
}

static void place_references(struct layout *layout, enum section section) {
    for (struct field *field = layout->class->fields; field < fields_end(layout->class); field++)
        if (field->type == TYPE_REFERENCE && section_of(field) == section)
            field->offset = take(layout, sizeof(reference));
}

/* Nothing goes before the padding afterwards. */
static void pad(struct layout *layout) {
    layout->end += CONTENDED_PADDING;
    layout->gaps.count = 0;
    layout->fills_gaps = false;
}

static bool has_contended_field(const struct class *class) {
    for (const struct field *field = class->fields; field < fields_end(class); field++)
        if (section_of(field) == SECTION_CONTENDED)
            return true;
    return false;
}

static uint32_t run_end(const struct reference_run *run) {
    return run->offset + run->count * (uint32_t)sizeof(reference);
}

static bool ends_in_reference(const struct class *class) {
    uint32_t count = class->reference_run_count;
    return count > 0 && run_end(&class->reference_runs[count - 1]) == class->record->fields_end;
}

static int compare_runs(const void *first, const void *second) {
    return (int)((const struct reference_run *)first)->offset - (int)((const struct reference_run *)second)->offset;
}

static void add_run(run_list *runs, uint32_t start, uint32_t end) {
    if (start < end)
        VECTOR_PUSH(runs, (struct reference_run){start, (end - start) / (uint32_t)sizeof(reference)});
}

static void add_inherited_runs(run_list *runs, const struct class *class) {
    for (uint32_t i = 0; class->super && i < class->super->reference_run_count; i++) {
        const struct reference_run *run = &class->super->reference_runs[i];
        uint32_t referent = object_layout.referent_offset;
        if (class->kind == CLASS_REFERENCE && run->offset <= referent && referent < run_end(run)) {
            add_run(runs, run->offset, referent);
            add_run(runs, referent + (uint32_t)sizeof(reference), run_end(run));
        } else {
            VECTOR_PUSH(runs, *run);
        }
    }
}

static void compute_reference_runs(struct class *class) {
    run_list runs = {0};
    add_inherited_runs(&runs, class);
    for (const struct field *field = class->fields; field < fields_end(class); field++)
        if (field->type == TYPE_REFERENCE && section_of(field) != SECTION_STATIC)
            VECTOR_PUSH(&runs, (struct reference_run){field->offset, 1});
    if (runs.count == 0) {
        VECTOR_FREE(&runs);
        return;
    }
    qsort(runs.items, runs.count, sizeof runs.items[0], compare_runs);
    uint32_t last = 0;
    for (size_t i = 1; i < runs.count; i++) {
        if (run_end(&runs.items[last]) == runs.items[i].offset)
            runs.items[last].count += runs.items[i].count;
        else
            runs.items[++last] = runs.items[i];
    }
    class->reference_run_count = last + 1;
    class->reference_runs = arena_copy(class->arena, runs.items, (last + 1) * sizeof runs.items[0]);
    VECTOR_FREE(&runs);
}

static void start_after(struct layout *layout, const struct class_record *super) {
    layout->end = super->fields_end;
    layout->last_field_end = super->fields_end;
    for (uint32_t i = 0; i < super->gap_count; i++)
        VECTOR_PUSH(&layout->gaps, super->gaps[i]);
    if (super->has_contended_fields)
        pad(layout);
}

static void place_plain_fields(struct layout *layout) {
    bool references_first = layout->class->super && ends_in_reference(layout->class->super);
    if (references_first)
        place_references(layout, SECTION_PLAIN);
    place_primitives(layout, SECTION_PLAIN);
    if (!references_first)
        place_references(layout, SECTION_PLAIN);
}

void layout_instance_fields(struct class *class, bool is_contended) {
    struct layout layout = {
        .class = class, .end = OBJECT_HEADER_SIZE, .last_field_end = OBJECT_HEADER_SIZE, .fills_gaps = true};
    if (class->super)
        start_after(&layout, class->super->record);
    if (is_contended)
        pad(&layout);
    place_plain_fields(&layout);
    bool has_group = has_contended_field(class);
    if (has_group) {
        pad(&layout);
        place_primitives(&layout, SECTION_CONTENDED);
        place_references(&layout, SECTION_CONTENDED);
    }

    struct class_record *record = class->record;
    record->fields_end = layout.last_field_end;
    record->has_contended_fields = !layout.fills_gaps;
    record->gap_count = (uint32_t)layout.gaps.count;
    if (record->gap_count > 0)
        record->gaps = arena_copy(class->arena, layout.gaps.items, layout.gaps.count * sizeof record->gaps[0]);
    VECTOR_FREE(&layout.gaps);
    class->instance_size = (uint32_t)object_align(layout.end + (is_contended || has_group ? CONTENDED_PADDING : 0));
    compute_reference_runs(class);
}

struct static_layout layout_static_fields(struct class *class, uint32_t start) {
    if (class->field_count == 0)
        return (struct static_layout){start, 0};
    struct layout layout = {.class = class, .end = start, .fills_gaps = true};
    place_references(&layout, SECTION_STATIC);
    uint32_t reference_count = (layout.end - start) / (uint32_t)sizeof(reference);
    place_primitives(&layout, SECTION_STATIC);
    VECTOR_FREE(&layout.gaps);
    return (struct static_layout){(uint32_t)object_align(layout.end), reference_count};
}
