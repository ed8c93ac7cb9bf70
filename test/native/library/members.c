/* The natives of JniMembers: calls and fields of every type in every form, classes and reflection. */
#include "test/native/report.h"

#define THROUGH_LIST(name, ctype, call)                                                                 \
    static ctype name(JNIEnv *env, jobject object UNUSED, jclass class UNUSED, jmethodID method, ...) { \
        va_list list;                                                                                   \
        va_start(list, method);                                                                         \
        ctype result = call;                                                                            \
        va_end(list);                                                                                   \
        return result;                                                                                  \
    }

#define DEFINE_CHECKS(Type, ctype, member, letter, edge)                                                          \
    THROUGH_LIST(virtual_##ctype, ctype, JNI(Call##Type##MethodV, object, method, list))                          \
    THROUGH_LIST(direct_##ctype, ctype, JNI(CallNonvirtual##Type##MethodV, object, class, method, list))          \
    THROUGH_LIST(static_##ctype, ctype, JNI(CallStatic##Type##MethodV, class, method, list))                      \
    static void check_##ctype(JNIEnv *env, jobject object, jclass class) {                                        \
        jmethodID echo = JNI(GetMethodID, class, "echo", "(" letter ")" letter);                                  \
        jmethodID same = JNI(GetStaticMethodID, class, "same", "(" letter ")" letter);                            \
        jvalue value = {.j = 0x5555555555555555};                                                                 \
        value.member = (edge);                                                                                    \
        report(#Type " virtual: %.1f %.1f %.1f", (double)JNI(Call##Type##Method, object, echo, value.member),     \
               (double)virtual_##ctype(env, object, class, echo, value.member),                                   \
               (double)JNI(Call##Type##MethodA, object, echo, &value));                                           \
        report(#Type " direct: %.1f %.1f %.1f",                                                                   \
               (double)JNI(CallNonvirtual##Type##Method, object, class, echo, value.member),                      \
               (double)direct_##ctype(env, object, class, echo, value.member),                                    \
               (double)JNI(CallNonvirtual##Type##MethodA, object, class, echo, &value));                          \
        report(#Type " static: %.1f %.1f %.1f", (double)JNI(CallStatic##Type##Method, class, same, value.member), \
               (double)static_##ctype(env, object, class, same, value.member),                                    \
               (double)JNI(CallStatic##Type##MethodA, class, same, &value));                                      \
        jclass subclass = JNI(GetObjectClass, object);                                                            \
        jfieldID own = JNI(GetFieldID, subclass, #member, letter);                                                \
        jfieldID shared = JNI(GetStaticFieldID, subclass, "shared" #Type, letter);                                \
        JNI(Set##Type##Field, object, own, value.member);                                                         \
        JNI(SetStatic##Type##Field, subclass, shared, value.member);                                              \
        report(#Type " fields: %.1f %.1f", (double)JNI(Get##Type##Field, object, own),                            \
               (double)JNI(GetStatic##Type##Field, subclass, shared));                                            \
    }
FOR_EACH_PRIMITIVE(DEFINE_CHECKS)

#define MIXED_DESCRIPTOR "(ZBCSIJFDLjava/lang/Object;[IFDFDFDFDIJ)"
#define MIXED_ARGUMENTS(object) \
    JNI_TRUE, -2, 'c', -4, 5, 6LL << 40, 7.5F, 8.25, object, NULL, 1.0F, 2.0, 3.0F, 4.0, 5.0F, 6.0, 7.0F, 8.0, -9, -10LL

static void check_objects(JNIEnv *env, jobject object, jclass class) {
    jstring text = JNI(NewStringUTF, "text");
    jvalue value = {.l = text};
    jmethodID mixed = JNI(GetMethodID, class, "mixed", MIXED_DESCRIPTOR "Ljava/lang/String;");
    report_object(env, "mixed virtual", JNI(CallObjectMethod, object, mixed, MIXED_ARGUMENTS(text)));
    report_object(env, "mixed direct", JNI(CallNonvirtualObjectMethod, object, class, mixed, MIXED_ARGUMENTS(text)));
    jmethodID note = JNI(GetMethodID, class, "note", "(Ljava/lang/Object;)V");
    JNI(CallVoidMethod, object, note, text);
    JNI(CallVoidMethodA, object, note, &value);
    JNI(CallNonvirtualVoidMethod, object, class, note, text);
    JNI(CallNonvirtualVoidMethodA, object, class, note, &value);
    JNI(CallVoidMethod, NULL, note, text);
    report_exception_class(env, "null receiver");

    jfieldID own = JNI(GetFieldID, class, "object", "Ljava/lang/Object;");
    jfieldID shared = JNI(GetStaticFieldID, class, "sharedObject", "Ljava/lang/Object;");
    JNI(SetObjectField, object, own, JNI(NewStringUTF, "own"));
    JNI(SetStaticObjectField, class, shared, JNI(NewStringUTF, "shared"));
    collect_garbage(env);
    report_object(env, "object field", JNI(GetObjectField, object, own));
    report_object(env, "static object field", JNI(GetStaticObjectField, class, shared));

    jclass named = JNI(FindClass, "JniMembers$Named");
    const char *const methods[] = {"name", "greeting", "toString"};
    for (int i = 0; i < 3; i++) {
        report_object(env, "through the interface",
                      JNI(CallObjectMethod, object, JNI(GetMethodID, named, methods[i], "()Ljava/lang/String;")));
        report_object(env, "through the class",
                      JNI(CallObjectMethod, object, JNI(GetMethodID, class, methods[i], "()Ljava/lang/String;")));
    }
    report_object(env, "constant of an interface",
                  JNI(GetStaticObjectField, named, JNI(GetStaticFieldID, named, "CONSTANT", "Ljava/lang/Object;")));
}

#define RUN_CHECK(Type, ctype, ...) check_##ctype(env, object, class);

JNIEXPORT void Java_JniMembers_access(JNIEnv *env, jclass test UNUSED, jobject object, jclass class) {
    FOR_EACH_PRIMITIVE(RUN_CHECK)
    check_objects(env, object, class);
}

THROUGH_LIST(construct, jobject, JNI(NewObjectV, class, method, list))

JNIEXPORT void Java_JniMembers_construct(JNIEnv *env, jclass test UNUSED) {
    jclass class = JNI(FindClass, "java/util/concurrent/atomic/AtomicLong");
    jmethodID constructor = JNI(GetMethodID, class, "<init>", "(J)V");
    report_object(env, "NewObject", JNI(NewObject, class, constructor, 1LL << 40));
    report_object(env, "NewObjectV", construct(env, NULL, class, constructor, -2LL));
    report_object(env, "NewObjectA", JNI(NewObjectA, class, constructor, &(jvalue){.j = 3}));
    report_object(env, "AllocObject", JNI(AllocObject, class));
    const char *const without_instances[] = {"java/lang/Number", "java/lang/Runnable", "java/lang/Class", "[I"};
    for (int i = 0; i < 4; i++) {
        JNI(AllocObject, JNI(FindClass, without_instances[i]));
        report_exception(env, "AllocObject");
    }
    jclass list = JNI(FindClass, "java/util/ArrayList");
    report("failing constructor: %d", JNI(NewObject, list, JNI(GetMethodID, list, "<init>", "(I)V"), -1) == NULL);
    report_exception(env, "it threw");
}

static void look_up_missing(JNIEnv *env, jclass class) {
    JNI(GetMethodID, class, "neverDeclaredAnywhere", "()V");
    report_exception_class(env, "unknown method");
    JNI(GetMethodID, class, "same", "(I)I");
    report_exception(env, "static as instance method");
    JNI(GetStaticMethodID, class, "echo", "(I)I");
    report_exception(env, "instance as static method");
    JNI(GetMethodID, JNI(FindClass, "java/lang/Integer"), "<init>", "()V");
    report_exception(env, "inherited constructor");
    JNI(GetFieldID, class, "i", "J");
    report_exception(env, "field of another type");
    JNI(GetFieldID, class, "sharedInt", "I");
    report_exception(env, "static as instance field");
    JNI(GetStaticFieldID, class, "i", "I");
    report_exception(env, "instance as static field");
    const char *const names[] = {"no/Such", "java.lang.String", "", "[Lno/Such;", "JniMembers$Broken"};
    for (int i = 0; i < 5; i++) {
        JNI(FindClass, names[i]);
        report_exception(env, "FindClass");
    }
}

static void compare_classes(JNIEnv *env, jobjectArray classes) {
    jsize count = JNI(GetArrayLength, classes);
    for (jsize i = 0; i < count; i++) {
        jclass from = JNI(GetObjectArrayElement, classes, i);
        unsigned assignable = 0;
        for (jsize j = 0; j < count; j++)
            assignable = assignable << 1 | JNI(IsAssignableFrom, from, JNI(GetObjectArrayElement, classes, j));
        report("assignable: %x; instances: %d %d", assignable, JNI(IsInstanceOf, classes, from),
               JNI(IsInstanceOf, NULL, from));
        report_object(env, "superclass", JNI(GetSuperclass, from));
        report_object(env, "module", JNI(GetModule, from));
    }
}

JNIEXPORT void Java_JniMembers_inspect(JNIEnv *env, jclass test UNUSED, jclass class, jobjectArray classes) {
    look_up_missing(env, class);
    compare_classes(env, classes);
    report_object(env, "array class", JNI(FindClass, "[[Ljava/lang/String;"));
    jmethodID methods[] = {JNI(GetMethodID, class, "echo", "(D)D"), JNI(GetMethodID, class, "<init>", "()V")};
    for (int i = 0; i < 2; i++) {
        jobject reflected = JNI(ToReflectedMethod, class, methods[i], JNI_FALSE);
        report_object(env, JNI(FromReflectedMethod, reflected) == methods[i] ? "same" : "different", reflected);
    }
    jfieldID field = JNI(GetStaticFieldID, class, "sharedLong", "J");
    jobject reflected = JNI(ToReflectedField, class, field, JNI_TRUE);
    report_object(env, JNI(FromReflectedField, reflected) == field ? "same" : "different", reflected);
}

JNIEXPORT jclass Java_JniMembers_define(JNIEnv *env, jclass test UNUSED, jstring name, jobject loader,
                                        jbyteArray file) {
    const char *text = name ? JNI(GetStringUTFChars, name, NULL) : NULL;
    jbyte *bytes = JNI(GetByteArrayElements, file, NULL);
    jclass class = JNI(DefineClass, text, loader, bytes, JNI(GetArrayLength, file));
    JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
    if (name)
        JNI(ReleaseStringUTFChars, name, text);
    return class;
}
