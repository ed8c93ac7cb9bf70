#include "merapi/classfile/parser.h"

#include <string.h>
#include <urcu/urcu-memb.h>

#include "merapi/base/arena.h"
#include "merapi/base/memory.h"
#include "merapi/code/body.h"
#include "test/unit/base/fixtures.h"

static struct text sample;

static void put(const uint16_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_append_bytes(&sample, (uint8_t[]){(uint8_t)(numbers[i] >> 8), (uint8_t)numbers[i]}, 2);
}
#define PUT(...) put((const uint16_t[]){__VA_ARGS__}, sizeof((const uint16_t[]){__VA_ARGS__}) / 2)
/* An attribute whose content is 16-bit numbers. */
#define ATTRIBUTE(name, ...) name, 0, sizeof((const uint16_t[]){__VA_ARGS__}), __VA_ARGS__
#define CONSTANT(tag, ...) (text_append_char(&sample, tag), PUT(__VA_ARGS__))

/* clang-format off */
#define FOR_EACH_TEXT(X) \
    X(NAME, "p/Sample") X(OBJECT, "java/lang/Object") X(RUNNABLE, "java/lang/Runnable") X(COUNT, "count") X(LONG, "J") \
    X(WORK, "work") X(DESCRIPTOR, "(J[La/B;)I") X(FILE_NAME, "Sample.java") X(CODE, "Code") X(VALUE, "ConstantValue") \
    X(LINES, "LineNumberTable") X(VARIABLES, "LocalVariableTable") X(SOURCE, "SourceFile") X(HOST, "NestHost") \
    X(BOOTSTRAPS, "BootstrapMethods") X(INNER, "InnerClasses") X(RECORD, "Record") X(EXCEPTIONS, "Exceptions") \
    X(ANNOTATIONS, "RuntimeVisibleAnnotations") X(HIDDEN, "Ljdk/internal/vm/annotation/Hidden;")
/* clang-format on */
#define AS_INDEX(name, text) TEXT_##name,
#define AS_TEXT(name, text) text,
enum {
    NO_ENTRY,
    FOR_EACH_TEXT(AS_INDEX) THIS,
    SUPER,
    INTERFACE,
    NUMBER,
    MEMBER = NUMBER + 2,
    CALL,
    HANDLE,
    SITE,
    POOL_COUNT
};

static void put_pool(void) {
    static const char *const texts[] = {FOR_EACH_TEXT(AS_TEXT)};
    PUT(POOL_COUNT);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        CONSTANT(CONSTANT_UTF8, (uint16_t)strlen(texts[i]));
        text_append(&sample, texts[i]);
    }
    CONSTANT(CONSTANT_CLASS, TEXT_NAME);
    CONSTANT(CONSTANT_CLASS, TEXT_OBJECT);
    CONSTANT(CONSTANT_CLASS, TEXT_RUNNABLE);
    CONSTANT(CONSTANT_LONG, 1, 2, 3, 4);
    CONSTANT(CONSTANT_NAME_AND_TYPE, TEXT_WORK, TEXT_DESCRIPTOR);
    CONSTANT(CONSTANT_METHOD, THIS, MEMBER);
    text_append_char(&sample, CONSTANT_METHOD_HANDLE);
    CONSTANT(5, CALL);
    CONSTANT(CONSTANT_INVOKE_DYNAMIC, 0, MEMBER);
}

static int build_sample(void **state) {
    (void)state;
    metaspace_reserve();
    urcu_memb_register_thread();
    symbol_table_initialize();
    PUT(0xcafe, 0xbabe, 0, CLASS_FILE_NEWEST_VERSION);
    put_pool();
    PUT(ACC_PUBLIC | ACC_SUPER, THIS, SUPER, 1, INTERFACE);
    PUT(1, ACC_STATIC, TEXT_COUNT, TEXT_LONG, 1, ATTRIBUTE(TEXT_VALUE, NUMBER));
    PUT(1, ACC_PUBLIC, TEXT_WORK, TEXT_DESCRIPTOR, 3, ATTRIBUTE(TEXT_EXCEPTIONS, 1, SUPER));
    PUT(ATTRIBUTE(TEXT_ANNOTATIONS, 1, TEXT_HIDDEN, 0));
    PUT(ATTRIBUTE(TEXT_CODE, 1, 4, 0, 4, 0x0000, 0x03ac, 1, 0, 2, 2, SUPER, 2, ATTRIBUTE(TEXT_LINES, 2, 2, 20, 0, 10),
                  ATTRIBUTE(TEXT_VARIABLES, 1, 0, 4, TEXT_COUNT, TEXT_LONG, 1)));
    PUT(5, ATTRIBUTE(TEXT_SOURCE, TEXT_FILE_NAME), ATTRIBUTE(TEXT_HOST, INTERFACE));
    PUT(ATTRIBUTE(TEXT_BOOTSTRAPS, 1, HANDLE, 1, NUMBER), ATTRIBUTE(TEXT_INNER, 1, THIS, INTERFACE, TEXT_WORK, 0));
    PUT(ATTRIBUTE(TEXT_RECORD, 1, TEXT_COUNT, TEXT_LONG, 0));
    return 0;
}

struct attempt {
    uint8_t *bytes; /* Of just the file's size, so that a sanitizer sees any read past it. */
    size_t length;
    struct arena *arena;
    struct parse_options options;
    struct parsed_class parsed;
    struct parse_error error;
};

static struct attempt attempt_new(size_t length) {
    return (struct attempt){memcpy(memory_allocate(length), sample.bytes, length), length, .arena = arena_create()};
}

static void attempt_free(struct attempt *attempt) {
    memory_free(attempt->bytes);
    text_free(&attempt->error.message);
    arena_destroy(attempt->arena);
}
#define ATTEMPT(name, length) CLEANUP(attempt_free) struct attempt name = attempt_new(length)

static bool parse(struct attempt *attempt) {
    return class_file_parse(attempt->bytes, attempt->length, attempt->arena, &attempt->options, &attempt->parsed,
                            &attempt->error);
}

TEST(trusted_or_not_a_file_gives_the_same_class) {
    for (int is_trusted = 0; is_trusted < 2; is_trusted++) {
        ATTEMPT(attempt, sample.length);
        attempt.options = (struct parse_options){.is_trusted = is_trusted, .obeys_vm_annotations = is_trusted};
        assert_true(parse(&attempt));
        const struct parsed_class *class = &attempt.parsed;
        assert_string_equal(class->name->text, "p/Sample");
        assert_string_equal(parsed_interface_name(class, 0)->text, "java/lang/Runnable");
        assert_string_equal(class->source_file->text, "Sample.java");
        assert_int_equal(class->fields[0].type, TYPE_LONG);
        assert_int_equal(class->methods[0].argument_slots, 4);
        assert_int_equal(class->methods[0].result_type, TYPE_INT);
        assert_int_equal(class->methods[0].annotations, is_trusted ? ANNOTATION_HIDDEN : 0);
        assert_int_equal(pool_number_bits(class->pool, NUMBER), 0x0001000200030004);
        assert_int_equal(pool_tag(class->pool, NUMBER + 1), CONSTANT_UNUSABLE);
        assert_int_equal(class->pool->bootstrap_count, 1);
        assert_null(pool_resolved(class->pool, TEXT_CODE));
    }
}

TEST(line_numbers_may_come_in_any_order) {
    ATTEMPT(attempt, sample.length);
    assert_true(parse(&attempt));
    struct body body = {.method = attempt.parsed.methods, .pool = attempt.parsed.pool};
    assert_int_equal(body_line_number(&body, 1), 10);
    assert_int_equal(body_line_number(&body, 3), 20);
}

TEST(an_attribute_newer_than_the_file_is_absent) {
    ATTEMPT(attempt, sample.length);
    attempt.bytes[7] = 55;
    assert_true(parse(&attempt));
    assert_non_null(attribute_find(attempt.parsed.pool, attempt.parsed.attributes, "NestHost").bytes);
    assert_null(attribute_find(attempt.parsed.pool, attempt.parsed.attributes, "Record").bytes);
}

TEST(another_name_than_the_expected_one_is_not_found) {
    ATTEMPT(attempt, sample.length);
    attempt.options.name = symbol_from_text("Other");
    assert_false(parse(&attempt));
    assert_int_equal(attempt.error.class, KNOWN_NO_CLASS_DEF_FOUND_ERROR);
    assert_string_equal(attempt.error.message.bytes, "Other (wrong name: p/Sample)");
}

TEST(preview_files_need_the_option) {
    for (int allows_preview = 0; allows_preview < 2; allows_preview++) {
        ATTEMPT(attempt, sample.length);
        attempt.bytes[4] = attempt.bytes[5] = UINT8_MAX;
        attempt.options.allows_preview = allows_preview;
        assert_int_equal(parse(&attempt), allows_preview);
    }
}

TEST(every_truncation_says_so) {
    for (size_t length = 0; length < sample.length; length++) {
        ATTEMPT(attempt, length);
        assert_false(parse(&attempt));
        assert_int_equal(attempt.error.class, KNOWN_CLASS_FORMAT_ERROR);
        assert_string_equal(attempt.error.message.bytes, "Truncated class file");
    }
}

/* Follows what later readers follow without checking. */
static void assert_is_usable(const struct attempt *attempt) {
    const struct parsed_class *class = &attempt->parsed;
    for (uint32_t index = 0; index < class->pool->count; index++) {
        enum constant_tag tag = pool_tag(class->pool, index);
        if (tag == CONSTANT_METHOD || tag == CONSTANT_INVOKE_DYNAMIC)
            assert_int_equal(*descriptor_skip(descriptor_result(pool_member_descriptor(class->pool, index)->text)), 0);
        if (tag == CONSTANT_INVOKE_DYNAMIC)
            assert_true(pool_member_class_index(class->pool, index) < class->pool->bootstrap_count);
        if (tag == CONSTANT_CLASS)
            assert_true(pool_class_name(class->pool, index)->length > 0);
    }
    for (const struct method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (method->code)
            assert_true(attribute_table_end(method_code_attributes(method)) <= attribute_table_end(method->attributes));
    }
    assert_ptr_equal(attribute_table_end(class->attributes), attempt->bytes + attempt->length);
}

TEST(a_mutated_file_gives_an_error_or_a_usable_class) {
    int accepted = 0;
    for (int round = 0; round < 60000; round++) {
        ATTEMPT(attempt, sample.length);
        attempt.options.obeys_vm_annotations = true;
        for (uint64_t count = 1 + random_below(3); count > 0; count--)
            attempt.bytes[random_below(sample.length)] = (uint8_t)random_below(random_below(2) ? POOL_COUNT : 256);
        if (parse(&attempt)) {
            assert_is_usable(&attempt);
            accepted++;
        } else {
            assert_true(attempt.error.message.length > 0);
        }
    }
    assert_in_range(accepted, 1000, 50000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trusted_or_not_a_file_gives_the_same_class),
        cmocka_unit_test(line_numbers_may_come_in_any_order),
        cmocka_unit_test(an_attribute_newer_than_the_file_is_absent),
        cmocka_unit_test(another_name_than_the_expected_one_is_not_found),
        cmocka_unit_test(preview_files_need_the_option),
        cmocka_unit_test(every_truncation_says_so),
        cmocka_unit_test(a_mutated_file_gives_an_error_or_a_usable_class),
    };
    return cmocka_run_group_tests(tests, build_sample, NULL);
}
