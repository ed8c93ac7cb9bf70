#include "test/unit/gc/scenarios.h"

#include <string.h>

enum { LIST_NODE_LENGTH = 61 };

static const struct option_scenario *present;

TEST(the_options_have_their_effect) {
    struct thread *self = thread_current();
    HANDLE_SCOPE(self);
    assert_in_range(present->measure(self), present->least, present->most);
}

int run_option_scenarios(const struct option_scenario *scenarios, size_t count) {
    static const char *const names[] = {"Serial", "Parallel", "G1", "ConcMarkSweep"};
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_options_have_their_effect)};
    int failures = 0;
    for (present = scenarios; present < scenarios + count; present++) {
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
            if (!(present->collectors & 1U << i))
                continue;
            const char *size = strstr(present->options, "MaxRAM=") ? "" : "-Xmx96m";
            AUTO_FREE char *line = memory_format("-XX:+Use%sGC %s %s", names[i], size, present->options);
            failures += run_with_each_heap((const char *const *)&line, 1, tests, ARRAY_LENGTH(tests));
        }
    }
    return failures;
}

struct handle new_list(struct thread *self, size_t size) {
    struct handle list = handle_new(self, NULL);
    for (size_t made = 0; made < size; made += array_size(object_array_class, LIST_NODE_LENGTH)) {
        struct object *array = new_array(self, object_array_class, LIST_NODE_LENGTH);
        assert_non_null(array);
        array_store(self, array, 0, handle_get(list));
        *list.slot = array;
    }
    return list;
}
