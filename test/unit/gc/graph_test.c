/* Threads rewire random graphs of every kind of object, each beside a model of its own, with the verifier on. An
 * object's identity hash is its number in the model, so a header that a collection damages shows too. Each
 * scenario goes on until the log shows all that it is meant to exercise. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gc/background.h"
#include "gc/collector.h"
#include "gc/g1/candidates.h"
#include "gc/pause.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/text.h"
#include "merapi/base/vector.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "test/unit/gc/fixtures.h"

enum { THREAD_COUNT = 3, HAND_SIZE = 8, TABLE_LENGTH = 9000, STEPS = 48000, STRESS_STEPS = 2000, COMPARISONS = 8 };
enum { MOST_ROUNDS = 20, STEPS_PER_PAUSE = 6000, STEPS_PER_REFINEMENT = 500, MANY_CARDS = 1 << 24 };

#define TIGHT_HEAP (8 * MB)

struct scenario {
    const char *options;
    const char *events[6]; /* Parts of log lines. */
};

static const struct scenario *scenario;

struct model_object {
    uint32_t *edges; /* Numbers, with 0 for null. */
    uint32_t edge_count;
    uint32_t last_comparison;
    const struct object *address; /* At that comparison. */
};

struct mutator {
    struct thread *self;
    unsigned short seed[3];
    VECTOR(struct model_object) model;
    struct handle table;
    struct handle hand[HAND_SIZE];
    struct handle pinned;
    struct object *pinned_address;
    uint32_t comparison;
};

#define CHECK(condition) GUARANTEE(condition, "the heap agrees with the model") /* cmocka cannot fail in a thread. */

static uint32_t choose(struct mutator *mutator, uint32_t bound) {
    return (uint32_t)nrand48(mutator->seed) % bound;
}

static uint32_t number_of(const struct object *object) {
    return object ? (object_header(object) >> HEADER_HASH_SHIFT) & HEADER_HASH_MASK : 0;
}

static struct model_object *model_of(struct mutator *mutator, const struct object *object) {
    CHECK(number_of(object) > 0 && number_of(object) < mutator->model.count);
    return &mutator->model.items[number_of(object)];
}

static size_t edge_offset(const struct object *object, uint32_t edge) {
    static const size_t node_offsets[] = {NODE_LEFT, NODE_RIGHT, NODE_THIRD};
    const struct class *class = object_class(object);
    if (class == node_class)
        return node_offsets[edge];
    if (class == object_array_class)
        return array_reference_offset((int32_t)edge);
    if (class == mirror_kind_class)
        return edge == 0 ? MIRROR_FIELD : class->instance_size + (edge - 1) * sizeof(reference);
    return REFERENCE_QUEUE;
}

static uint8_t byte_at(uint32_t number, int32_t index) {
    return (uint8_t)(number * 31 + index) | 1;
}

static struct object *enroll(struct mutator *mutator, struct object *object, uint32_t edge_count) {
    if (!object)
        return NULL;
    uint32_t number = mutator->model.count;
    object->header |= (uint64_t)number << HEADER_HASH_SHIFT;
    VECTOR_PUSH(&mutator->model, (struct model_object){.edges = memory_allocate_zeroed(edge_count * sizeof number + 1),
                                                       .edge_count = edge_count});
    for (int32_t i = 0; object_class(object) == byte_array_class && i < array_length(object); i++) {
        uint8_t *byte = (uint8_t *)array_elements(object) + i;
        CHECK(*byte == 0);
        *byte = byte_at(number, i);
    }
    return object;
}

static struct object *from_hand(struct mutator *mutator) {
    return handle_get(mutator->hand[choose(mutator, HAND_SIZE)]);
}

static struct object *new_weak_reference(struct mutator *mutator) {
    struct object *object = new_instance(mutator->self, reference_classes[STRENGTH_WEAK]);
    if (object) {
        struct object *referent = from_hand(mutator);
        heap_store_reference(mutator->self, object, REFERENCE_REFERENT, referent);
        OBJECT_FIELD(uint32_t, object, SOFT_TIMESTAMP) = number_of(referent);
    }
    return object;
}

static struct object *new_random_object(struct mutator *mutator) {
    uint32_t length = choose(mutator, choose(mutator, 400) == 0 ? 30000 : choose(mutator, 20) == 0 ? 600 : 12);
    switch (choose(mutator, 10)) {
    case 0:
        return enroll(mutator, new_instance(mutator->self, empty_class), 0);
    case 1:
        return enroll(mutator, new_mirror(mutator->self, length), length + 1);
    case 2:
        return enroll(mutator, new_weak_reference(mutator), 1);
    case 3:
    case 4:
        return enroll(mutator, new_array(mutator->self, object_array_class, (int32_t)length), length);
    case 5:
    case 6:
        return enroll(mutator, new_array(mutator->self, byte_array_class, (int32_t)length * 3), 0);
    default:
        return enroll(mutator, new_instance(mutator->self, node_class), 3);
    }
}

static void set_edge(struct mutator *mutator, struct object *from, uint32_t edge, struct object *to) {
    heap_store_reference(mutator->self, from, edge_offset(from, edge), to);
    model_of(mutator, from)->edges[edge] = number_of(to);
}

static void link_randomly(struct mutator *mutator, struct object *from, struct object *to) {
    if (from && model_of(mutator, from)->edge_count > 0)
        set_edge(mutator, from, choose(mutator, model_of(mutator, from)->edge_count), to);
}

static struct object *follow(struct mutator *mutator, const struct object *from, uint32_t edge) {
    struct object *to = object_load(from, edge_offset(from, edge));
    CHECK(number_of(to) == model_of(mutator, from)->edges[edge]);
    return to;
}

static struct object *follow_randomly(struct mutator *mutator, const struct object *from) {
    if (!from || model_of(mutator, from)->edge_count == 0)
        return NULL;
    return follow(mutator, from, choose(mutator, model_of(mutator, from)->edge_count));
}

/* What Reference.get does. It may bring back an object that concurrent marking has no other path to. */
static struct object *get_referent(const struct object *object) {
    if (!object || object_class(object)->kind != CLASS_REFERENCE)
        return NULL;
    struct object *referent = heap_keep_alive(object_load(object, REFERENCE_REFERENT));
    CHECK(!referent || number_of(referent) == OBJECT_FIELD(uint32_t, object, SOFT_TIMESTAMP));
    return referent;
}

static void shift_table(struct mutator *mutator) {
    uint32_t count = choose(mutator, 300);
    uint32_t from = choose(mutator, TABLE_LENGTH - 2 * count) + count;
    uint32_t to = choose(mutator, 2) ? from - choose(mutator, count + 1) : MIN(from + 3, TABLE_LENGTH - count);
    reference *elements = array_elements(handle_get(mutator->table));
    uint32_t *edges = model_of(mutator, handle_get(mutator->table))->edges;
    heap_copy_references(mutator->self, elements + to, elements + from, count);
    __builtin_memmove(edges + to, edges + from, count * sizeof *edges);
}

static void pin_instead(struct mutator *mutator, struct object *object) {
    CHECK(handle_get(mutator->pinned) == mutator->pinned_address);
    if (mutator->pinned_address)
        heap_unpin(mutator->pinned_address);
    if (object)
        heap_pin(object);
    *mutator->pinned.slot = mutator->pinned_address = object;
}

static void drop_most(struct mutator *mutator) {
    for (uint32_t i = 0; i < TABLE_LENGTH; i++) {
        if (i % 8 != 0)
            set_edge(mutator, handle_get(mutator->table), i, NULL);
    }
}

static void step(struct mutator *mutator) {
    struct object **slot = mutator->hand[choose(mutator, HAND_SIZE)].slot;
    uint32_t action = choose(mutator, 1000);
    if (action < 500) {
        struct object *object = new_random_object(mutator);
        if (!object)
            drop_most(mutator);
        link_randomly(mutator, object, from_hand(mutator));
        *slot = object;
    } else if (action < 700) {
        link_randomly(mutator, handle_get(mutator->table), *slot);
    } else if (action < 850) {
        link_randomly(mutator, *slot, from_hand(mutator));
    } else if (action < 920) {
        *slot = follow_randomly(mutator, handle_get(mutator->table));
        struct object *referent = get_referent(*slot);
        *slot = referent ? referent : *slot;
    } else if (action < 996) {
        *slot = follow_randomly(mutator, from_hand(mutator));
    } else if (action < 998) {
        shift_table(mutator);
    } else {
        pin_instead(mutator, choose(mutator, 2) ? *slot : NULL);
    }
    if (thread_poll_is_armed(mutator->self))
        thread_serve_poll(mutator->self);
}

static void compare_contents(const struct object *object) {
    const struct class *class = object_class(object);
    for (int32_t i = 0; class == byte_array_class && i < array_length(object); i++)
        CHECK(((const uint8_t *)array_elements(object))[i] == byte_at(number_of(object), i));
    if (class->kind == CLASS_REFERENCE && object_load(object, REFERENCE_REFERENT))
        CHECK(number_of(object_load(object, REFERENCE_REFERENT)) == OBJECT_FIELD(uint32_t, object, SOFT_TIMESTAMP));
}

static void compare_with_model(struct mutator *mutator) {
    VECTOR(const struct object *) pending = {0};
    VECTOR(uint32_t) cleared = {0};
    VECTOR_PUSH(&pending, handle_get(mutator->table));
    for (size_t i = 0; i < HAND_SIZE; i++)
        VECTOR_PUSH(&pending, handle_get(mutator->hand[i]));
    mutator->comparison++;
    while (pending.count > 0) {
        const struct object *object = VECTOR_POP(&pending);
        if (!object)
            continue;
        struct model_object *model = model_of(mutator, object);
        if (model->last_comparison == mutator->comparison) {
            CHECK(model->address == object); /* Two workers did not each make a copy. */
            continue;
        }
        model->last_comparison = mutator->comparison;
        model->address = object;
        compare_contents(object);
        if (object_class(object)->kind == CLASS_REFERENCE && !object_load(object, REFERENCE_REFERENT))
            VECTOR_PUSH(&cleared, OBJECT_FIELD(uint32_t, object, SOFT_TIMESTAMP));
        for (uint32_t edge = 0; edge < model->edge_count; edge++)
            VECTOR_PUSH(&pending, follow(mutator, object, edge));
    }
    for (size_t i = 0; i < cleared.count; i++) /* No weak reference lets go of an object that is still in use. */
        CHECK(mutator->model.items[cleared.items[i]].last_comparison != mutator->comparison);
    VECTOR_FREE(&cleared);
    VECTOR_FREE(&pending);
}

/* What the Reference Handler does. */
static void drain_pending_references(struct thread *self) {
    for (struct object *object = heap_take_pending_references(), *next; object; object = next) {
        CHECK(object_load(object, REFERENCE_REFERENT) == NULL);
        next = object_load(object, REFERENCE_DISCOVERED);
        heap_store_reference(self, object, REFERENCE_DISCOVERED, NULL);
    }
}

static void collect_routinely(struct thread *self) {
    safepoint_begin(self, "Test");
    collector->collect(EFFORT_ROUTINE, "Test");
    pause_resume_world(self);
}

/* The policy would seldom see a need for any of this in so small a heap. A new cycle would drop G1's candidates. */
static void provoke_concurrent_work(struct mutator *mutator) {
    if (choose(mutator, STEPS_PER_PAUSE) == 0) {
        if (cycle_is_active() || candidates_exist())
            collect_routinely(mutator->self);
        else
            cycle_start(mutator->self, "Test");
    }
    if (choose(mutator, STEPS_PER_REFINEMENT) == 0 && collector->evacuates_old) {
        heap_dirtied_cards += MANY_CARDS;
        background_wake();
    }
}

/* With live objects, so that some pause finds no room for them. */
static void fill_heap(struct mutator *mutator) {
    enum { LENGTH = 100 };
    struct object **chain = mutator->hand[0].slot;
    for (struct object *link; (link = new_array(mutator->self, object_array_class, LENGTH)); *chain = link)
        set_edge(mutator, enroll(mutator, link, LENGTH), 0, *chain);
    compare_with_model(mutator);
    *chain = NULL;
}

static void *mutate(void *argument) {
    struct mutator *mutator = argument;
    struct thread *self = mutator->self = thread_attach();
    mutator->pinned = handle_new(self, NULL);
    for (size_t i = 0; i < HAND_SIZE; i++)
        mutator->hand[i] = handle_new(self, NULL);
    int steps = flags.collect_every > 0 ? STRESS_STEPS : STEPS;
    for (int i = 1; i <= steps; i++) {
        step(mutator);
        if (collector->cycle)
            provoke_concurrent_work(mutator);
        if (i % 100 == 0)
            drain_pending_references(self);
        if (i % (steps / COMPARISONS) == 0)
            compare_with_model(mutator);
        if (i == steps / 2 && heap.maximum <= TIGHT_HEAP)
            fill_heap(mutator);
        if (i == steps / 4 * 3)
            heap_collect_explicitly(self);
    }
    compare_with_model(mutator);
    pin_instead(mutator, NULL);
    thread_detach(self);
    return NULL;
}

static void run_round(struct thread *self, struct mutator *mutators) {
    pthread_t threads[THREAD_COUNT];
    thread_become_blocked(self);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mutate, &mutators[i]), 0);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    thread_become_running(self);
}

static FILE *open_log(void) {
    FILE *log = fdopen(memfd_create("gc.log", 0), "r");
    TEXT(specification);
    TEXT(error);
    text_printf(&specification, "gc*=debug:file=/proc/self/fd/%d::filecount=0", fileno(log));
    assert_true(log_configure(text_string(&specification), &error));
    return log;
}

static bool has_logged(FILE *log, const char *event) {
    rewind(log);
    for (char line[512]; fgets(line, sizeof line, log);) {
        if (strstr(line, event))
            return true;
    }
    return false;
}

static const char *missing_event(FILE *log) {
    for (size_t i = 0; i < ARRAY_LENGTH(scenario->events) && scenario->events[i]; i++) {
        if (!has_logged(log, scenario->events[i]))
            return scenario->events[i];
    }
    return has_logged(log, "Pause Young") ? NULL : "Pause Young";
}

TEST(random_graphs_survive_collections_unchanged) {
    struct thread *self = thread_current();
    struct mutator mutators[THREAD_COUNT];
    FILE *log = open_log();
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        mutators[i] = (struct mutator){.seed = {i, 7, 11}};
        VECTOR_PUSH(&mutators[i].model, (struct model_object){0});
        struct object *table = enroll(&mutators[i], new_array(self, object_array_class, TABLE_LENGTH), TABLE_LENGTH);
        mutators[i].table = handle_new(self, table);
    }
    for (int round = 0; round == 0 || missing_event(log); round++) {
        if (round == MOST_ROUNDS)
            fail_msg("The log never showed \"%s\"", missing_event(log));
        run_round(self, mutators);
    }
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        for (size_t number = 0; number < mutators[i].model.count; number++)
            memory_free(mutators[i].model.items[number].edges);
        VECTOR_FREE(&mutators[i].model);
    }
    assert_int_equal(fclose(log), 0);
    assert_true(pauses_so_far(PAUSE_FULL) > 0);
}

#define VERIFIED " -XX:+VerifyBeforeGC -XX:+VerifyAfterGC"
#define FOUR_WORKERS " -XX:ParallelGCThreads=4" VERIFIED
#define PARALLEL "-XX:+UseParallelGC "
#define G1 "-XX:+UseG1GC -XX:G1HeapWastePercent=0 -XX:ConcGCThreads=2 "
#define CMS "-XX:+UseConcMarkSweepGC -XX:ConcGCThreads=2 "
#define CMS_EVENTS "Pause Remark", "Concurrent Sweep "
#define G1_EVENTS "Pause Remark", "(Mixed)", "Refining"
#define ODD_SURVIVORS "-XX:ObjectAlignmentInBytes=16 -XX:SurvivorRatio=1 -XX:MaxTenuringThreshold=16"
#define PRETENURING "-XX:ObjectAlignmentInBytes=32 -XX:-UseTLAB -XX:PretenureSizeThreshold=900"

int main(void) {
    static const struct scenario scenarios[] = {
        {"-XX:+UseSerialGC -Xmx48m -Xmn3m" VERIFIED, {NULL}},
        {PARALLEL "-Xmx48m -Xmn3m -XX:MaxTenuringThreshold=0" FOUR_WORKERS, {NULL}},
        {PARALLEL "-Xmx6m -Xmn4m" FOUR_WORKERS, {"Promotion failed"}},
        {PARALLEL "-Xmx64m -Xmn4m " ODD_SURVIVORS VERIFIED, {NULL}},
        {PARALLEL "-Xms64m -Xmx64m -Xmn1m " PRETENURING VERIFIED, {NULL}},
        {PARALLEL "-Xmx16m -XX:CollectEvery=23" VERIFIED, {NULL}},
        {G1 "-Xmx48m -Xmn2m -XX:MaxGCPauseMillis=1 -XX:G1MixedGCLiveThresholdPercent=100" FOUR_WORKERS, {G1_EVENTS}},
        {G1 "-Xmx64m -XX:MaxGCPauseMillis=2" FOUR_WORKERS, {"Pause Remark", "(Mixed)"}},
        {G1 "-Xmx7m -Xmn3m" FOUR_WORKERS, {G1_EVENTS, "(Evacuation Failure", "(G1 Compaction Pause)"}},
        {G1 "-Xmx64m -Xmn2m -XX:MaxGCPauseMillis=1 " PRETENURING VERIFIED, {G1_EVENTS}},
        {G1 "-Xmx16m -XX:CollectEvery=23" VERIFIED, {"Pause Remark"}},
        {CMS "-Xmx48m -Xmn2m" FOUR_WORKERS, {CMS_EVENTS}},
        {CMS "-Xmx7m -Xmn3m -XX:CMSFullGCsBeforeCompaction=1" FOUR_WORKERS,
         {CMS_EVENTS, "Promotion failed", "sweeps in place"}},
        {CMS "-Xmx64m -Xmn2m -XX:+CMSScavengeBeforeRemark " PRETENURING VERIFIED, {CMS_EVENTS}},
    };
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_graphs_survive_collections_unchanged)};
    int failures = 0;
    for (scenario = scenarios; scenario < scenarios + ARRAY_LENGTH(scenarios); scenario++)
        failures += run_with_each_heap(&scenario->options, 1, tests, ARRAY_LENGTH(tests));
    return failures;
}
