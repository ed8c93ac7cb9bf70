/* What the VM names in the class library. known.h derives its enums from these tables. */
#pragma once

#define FOR_EACH_KNOWN_CLASS(X) /* name, class name */                                   \
    X(OBJECT, "java/lang/Object")                                                        \
    X(STRING, "java/lang/String")                                                        \
    X(CLASS, "java/lang/Class")                                                          \
    X(CLONEABLE, "java/lang/Cloneable")                                                  \
    X(SERIALIZABLE, "java/io/Serializable")                                              \
    X(SYSTEM, "java/lang/System")                                                        \
    X(CLASS_LOADER, "java/lang/ClassLoader")                                             \
    X(MODULE, "java/lang/Module")                                                        \
    X(THREAD, "java/lang/Thread")                                                        \
    X(FIELD_HOLDER, "java/lang/Thread$FieldHolder")                                      \
    X(BASE_VIRTUAL_THREAD, "java/lang/BaseVirtualThread")                                \
    X(SHUTDOWN, "java/lang/Shutdown")                                                    \
    X(SIGNAL, "jdk/internal/misc/Signal")                                                \
    X(THREAD_GROUP, "java/lang/ThreadGroup")                                             \
    X(SCOPED_VALUE_CARRIER, "java/lang/ScopedValue$Carrier")                             \
    X(SYNCHRONIZER, "java/util/concurrent/locks/AbstractOwnableSynchronizer")            \
    X(THREAD_SNAPSHOT, "jdk/internal/vm/ThreadSnapshot")                                 \
    X(THREAD_LOCK, "jdk/internal/vm/ThreadSnapshot$ThreadLock")                          \
    X(THREAD_INFO, "java/lang/management/ThreadInfo")                                    \
    X(THROWABLE, "java/lang/Throwable")                                                  \
    X(STACK_TRACE_ELEMENT, "java/lang/StackTraceElement")                                \
    X(REFERENCE, "java/lang/ref/Reference")                                              \
    X(SOFT_REFERENCE, "java/lang/ref/SoftReference")                                     \
    X(WEAK_REFERENCE, "java/lang/ref/WeakReference")                                     \
    X(FINAL_REFERENCE, "java/lang/ref/FinalReference")                                   \
    X(PHANTOM_REFERENCE, "java/lang/ref/PhantomReference")                               \
    X(FINALIZER, "java/lang/ref/Finalizer")                                              \
    X(METHOD, "java/lang/reflect/Method")                                                \
    X(CONSTRUCTOR, "java/lang/reflect/Constructor")                                      \
    X(FIELD, "java/lang/reflect/Field")                                                  \
    X(PARAMETER, "java/lang/reflect/Parameter")                                          \
    X(RECORD_COMPONENT, "java/lang/reflect/RecordComponent")                             \
    X(RECORD, "java/lang/Record")                                                        \
    X(CONSTANT_POOL, "jdk/internal/reflect/ConstantPool")                                \
    X(METHOD_ACCESSOR, "jdk/internal/reflect/MethodAccessorImpl")                        \
    X(ASSERTIONS, "java/lang/AssertionStatusDirectives")                                 \
    X(STACK_WALKER, "java/lang/StackWalker")                                             \
    X(FRAME_STREAM, "java/lang/StackStreamFactory$AbstractStackWalker")                  \
    X(CLASS_FRAME_INFO, "java/lang/ClassFrameInfo")                                      \
    X(STACK_FRAME_INFO, "java/lang/StackFrameInfo")                                      \
    X(METHOD_HANDLE, "java/lang/invoke/MethodHandle")                                    \
    X(VAR_HANDLE, "java/lang/invoke/VarHandle")                                          \
    X(LAMBDA_FORM, "java/lang/invoke/LambdaForm")                                        \
    X(MEMBER_NAME, "java/lang/invoke/MemberName")                                        \
    X(RESOLVED_METHOD_NAME, "java/lang/invoke/ResolvedMethodName")                       \
    X(METHOD_TYPE, "java/lang/invoke/MethodType")                                        \
    X(CALL_SITE, "java/lang/invoke/CallSite")                                            \
    X(METHOD_HANDLE_NATIVES, "java/lang/invoke/MethodHandleNatives")                     \
    X(UNSAFE, "jdk/internal/misc/Unsafe")                                                \
    X(UNSAFE_CONSTANTS, "jdk/internal/misc/UnsafeConstants")                             \
    X(NATIVE_LIBRARIES, "jdk/internal/loader/NativeLibraries")                           \
    X(BUFFER, "java/nio/Buffer")                                                         \
    X(DIRECT_BUFFER, "sun/nio/ch/DirectBuffer")                                          \
    X(DIRECT_BYTE_BUFFER, "java/nio/DirectByteBuffer")                                   \
    X(BOOLEAN, "java/lang/Boolean")                                                      \
    X(CHARACTER, "java/lang/Character")                                                  \
    X(FLOAT, "java/lang/Float")                                                          \
    X(DOUBLE, "java/lang/Double")                                                        \
    X(BYTE, "java/lang/Byte")                                                            \
    X(SHORT, "java/lang/Short")                                                          \
    X(INTEGER, "java/lang/Integer")                                                      \
    X(LONG, "java/lang/Long")                                                            \
    X(ERROR, "java/lang/Error")                                                          \
    X(LINKAGE_ERROR, "java/lang/LinkageError")                                           \
    X(ABSTRACT_METHOD_ERROR, "java/lang/AbstractMethodError")                            \
    X(BOOTSTRAP_METHOD_ERROR, "java/lang/BootstrapMethodError")                          \
    X(CLASS_CIRCULARITY_ERROR, "java/lang/ClassCircularityError")                        \
    X(CLASS_FORMAT_ERROR, "java/lang/ClassFormatError")                                  \
    X(EXCEPTION_IN_INITIALIZER_ERROR, "java/lang/ExceptionInInitializerError")           \
    X(ILLEGAL_ACCESS_ERROR, "java/lang/IllegalAccessError")                              \
    X(INCOMPATIBLE_CLASS_CHANGE_ERROR, "java/lang/IncompatibleClassChangeError")         \
    X(INSTANTIATION_ERROR, "java/lang/InstantiationError")                               \
    X(INTERNAL_ERROR, "java/lang/InternalError")                                         \
    X(NO_CLASS_DEF_FOUND_ERROR, "java/lang/NoClassDefFoundError")                        \
    X(NO_SUCH_FIELD_ERROR, "java/lang/NoSuchFieldError")                                 \
    X(NO_SUCH_METHOD_ERROR, "java/lang/NoSuchMethodError")                               \
    X(OUT_OF_MEMORY_ERROR, "java/lang/OutOfMemoryError")                                 \
    X(STACK_OVERFLOW_ERROR, "java/lang/StackOverflowError")                              \
    X(UNSATISFIED_LINK_ERROR, "java/lang/UnsatisfiedLinkError")                          \
    X(UNSUPPORTED_CLASS_VERSION_ERROR, "java/lang/UnsupportedClassVersionError")         \
    X(VERIFY_ERROR, "java/lang/VerifyError")                                             \
    X(VIRTUAL_MACHINE_ERROR, "java/lang/VirtualMachineError")                            \
    X(ARITHMETIC_EXCEPTION, "java/lang/ArithmeticException")                             \
    X(ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/ArrayIndexOutOfBoundsException")   \
    X(ARRAY_STORE_EXCEPTION, "java/lang/ArrayStoreException")                            \
    X(CLASS_CAST_EXCEPTION, "java/lang/ClassCastException")                              \
    X(CLASS_NOT_FOUND_EXCEPTION, "java/lang/ClassNotFoundException")                     \
    X(CLONE_NOT_SUPPORTED_EXCEPTION, "java/lang/CloneNotSupportedException")             \
    X(ILLEGAL_ACCESS_EXCEPTION, "java/lang/IllegalAccessException")                      \
    X(ILLEGAL_ARGUMENT_EXCEPTION, "java/lang/IllegalArgumentException")                  \
    X(ILLEGAL_MONITOR_STATE_EXCEPTION, "java/lang/IllegalMonitorStateException")         \
    X(ILLEGAL_STATE_EXCEPTION, "java/lang/IllegalStateException")                        \
    X(ILLEGAL_THREAD_STATE_EXCEPTION, "java/lang/IllegalThreadStateException")           \
    X(INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/IndexOutOfBoundsException")              \
    X(INSTANTIATION_EXCEPTION, "java/lang/InstantiationException")                       \
    X(INTERRUPTED_EXCEPTION, "java/lang/InterruptedException")                           \
    X(NEGATIVE_ARRAY_SIZE_EXCEPTION, "java/lang/NegativeArraySizeException")             \
    X(NULL_POINTER_EXCEPTION, "java/lang/NullPointerException")                          \
    X(RUNTIME_EXCEPTION, "java/lang/RuntimeException")                                   \
    X(SECURITY_EXCEPTION, "java/lang/SecurityException")                                 \
    X(STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/StringIndexOutOfBoundsException") \
    X(UNSUPPORTED_OPERATION_EXCEPTION, "java/lang/UnsupportedOperationException")        \
    X(INVOCATION_TARGET_EXCEPTION, "java/lang/reflect/InvocationTargetException")

#define FOR_EACH_KNOWN_FIELD(X) /* class, name, field name */              \
    X(STRING, VALUE, "value")                                              \
    X(STRING, CODER, "coder")                                              \
    X(STRING, HASH, "hash")                                                \
    X(STRING, HASH_IS_ZERO, "hashIsZero")                                  \
    X(STRING, COMPACT_STRINGS, "COMPACT_STRINGS")                          \
    X(CLASS, CLASS_LOADER, "classLoader")                                  \
    X(CLASS, MODULE, "module")                                             \
    X(CLASS, COMPONENT_TYPE, "componentType")                              \
    X(CLASS, MODIFIERS, "modifiers")                                       \
    X(CLASS, PRIMITIVE, "primitive")                                       \
    X(CLASS, PROTECTION_DOMAIN, "protectionDomain")                        \
    X(CLASS, CLASS_DATA, "classData")                                      \
    X(CLASS, NAME, "name")                                                 \
    X(CLASS_LOADER, PARENT, "parent")                                      \
    X(CLASS_LOADER, SYSTEM_LOADER, "scl")                                  \
    X(CLASS_LOADER, NAME, "name")                                          \
    X(CLASS_LOADER, NAME_AND_ID, "nameAndId")                              \
    X(CLASS_LOADER, UNNAMED_MODULE, "unnamedModule")                       \
    X(CLASS_LOADER, PARALLEL_LOCK_MAP, "parallelLockMap")                  \
    X(MODULE, LOADER, "loader")                                            \
    X(MODULE, NAME, "name")                                                \
    X(THREAD, SCOPED_VALUE_BINDINGS, "scopedValueBindings")                \
    X(THREAD, EETOP, "eetop")                                              \
    X(THREAD, TID, "tid")                                                  \
    X(THREAD, NAME, "name")                                                \
    X(THREAD, INTERRUPTED, "interrupted")                                  \
    X(THREAD, HOLDER, "holder")                                            \
    X(THREAD, CONTEXT_CLASS_LOADER, "contextClassLoader")                  \
    X(THREAD, PARK_BLOCKER, "parkBlocker")                                 \
    X(SYNCHRONIZER, OWNER, "exclusiveOwnerThread")                         \
    X(THREAD_SNAPSHOT, NAME, "name")                                       \
    X(THREAD_SNAPSHOT, STATUS, "threadStatus")                             \
    X(THREAD_SNAPSHOT, STACK_TRACE, "stackTrace")                          \
    X(THREAD_SNAPSHOT, LOCKS, "locks")                                     \
    X(THREAD_SNAPSHOT, BLOCKER_TYPE, "blockerTypeOrdinal")                 \
    X(THREAD_SNAPSHOT, BLOCKER, "blockerObject")                           \
    X(THREAD_LOCK, DEPTH, "depth")                                         \
    X(THREAD_LOCK, OBJECT, "obj")                                          \
    X(FIELD_HOLDER, GROUP, "group")                                        \
    X(FIELD_HOLDER, PRIORITY, "priority")                                  \
    X(FIELD_HOLDER, DAEMON, "daemon")                                      \
    X(FIELD_HOLDER, STACK_SIZE, "stackSize")                               \
    X(FIELD_HOLDER, THREAD_STATUS, "threadStatus")                         \
    X(THROWABLE, BACKTRACE, "backtrace")                                   \
    X(THROWABLE, DEPTH, "depth")                                           \
    X(THROWABLE, DETAIL_MESSAGE, "detailMessage")                          \
    X(THROWABLE, CAUSE, "cause")                                           \
    X(THROWABLE, STACK_TRACE, "stackTrace")                                \
    X(STACK_TRACE_ELEMENT, DECLARING_CLASS_OBJECT, "declaringClassObject") \
    X(STACK_TRACE_ELEMENT, CLASS_LOADER_NAME, "classLoaderName")           \
    X(STACK_TRACE_ELEMENT, MODULE_NAME, "moduleName")                      \
    X(STACK_TRACE_ELEMENT, MODULE_VERSION, "moduleVersion")                \
    X(STACK_TRACE_ELEMENT, DECLARING_CLASS, "declaringClass")              \
    X(STACK_TRACE_ELEMENT, METHOD_NAME, "methodName")                      \
    X(STACK_TRACE_ELEMENT, FILE_NAME, "fileName")                          \
    X(STACK_TRACE_ELEMENT, LINE_NUMBER, "lineNumber")                      \
    X(REFERENCE, REFERENT, "referent")                                     \
    X(REFERENCE, NEXT, "next")                                             \
    X(REFERENCE, DISCOVERED, "discovered")                                 \
    X(SOFT_REFERENCE, TIMESTAMP, "timestamp")                              \
    X(SOFT_REFERENCE, CLOCK, "clock")                                      \
    X(METHOD, CLAZZ, "clazz")                                              \
    X(METHOD, SLOT, "slot")                                                \
    X(METHOD, NAME, "name")                                                \
    X(METHOD, RETURN_TYPE, "returnType")                                   \
    X(METHOD, PARAMETER_TYPES, "parameterTypes")                           \
    X(METHOD, EXCEPTION_TYPES, "exceptionTypes")                           \
    X(METHOD, MODIFIERS, "modifiers")                                      \
    X(METHOD, SIGNATURE, "signature")                                      \
    X(METHOD, ANNOTATIONS, "annotations")                                  \
    X(METHOD, PARAMETER_ANNOTATIONS, "parameterAnnotations")               \
    X(METHOD, ANNOTATION_DEFAULT, "annotationDefault")                     \
    X(CONSTRUCTOR, CLAZZ, "clazz")                                         \
    X(CONSTRUCTOR, SLOT, "slot")                                           \
    X(CONSTRUCTOR, PARAMETER_TYPES, "parameterTypes")                      \
    X(CONSTRUCTOR, EXCEPTION_TYPES, "exceptionTypes")                      \
    X(CONSTRUCTOR, MODIFIERS, "modifiers")                                 \
    X(CONSTRUCTOR, SIGNATURE, "signature")                                 \
    X(CONSTRUCTOR, ANNOTATIONS, "annotations")                             \
    X(CONSTRUCTOR, PARAMETER_ANNOTATIONS, "parameterAnnotations")          \
    X(FIELD, CLAZZ, "clazz")                                               \
    X(FIELD, SLOT, "slot")                                                 \
    X(FIELD, NAME, "name")                                                 \
    X(FIELD, TYPE, "type")                                                 \
    X(FIELD, MODIFIERS, "modifiers")                                       \
    X(FIELD, TRUSTED_FINAL, "trustedFinal")                                \
    X(FIELD, SIGNATURE, "signature")                                       \
    X(FIELD, ANNOTATIONS, "annotations")                                   \
    X(PARAMETER, NAME, "name")                                             \
    X(PARAMETER, MODIFIERS, "modifiers")                                   \
    X(PARAMETER, EXECUTABLE, "executable")                                 \
    X(PARAMETER, INDEX, "index")                                           \
    X(RECORD_COMPONENT, CLAZZ, "clazz")                                    \
    X(RECORD_COMPONENT, NAME, "name")                                      \
    X(RECORD_COMPONENT, TYPE, "type")                                      \
    X(RECORD_COMPONENT, ACCESSOR, "accessor")                              \
    X(RECORD_COMPONENT, SIGNATURE, "signature")                            \
    X(RECORD_COMPONENT, ANNOTATIONS, "annotations")                        \
    X(RECORD_COMPONENT, TYPE_ANNOTATIONS, "typeAnnotations")               \
    X(CONSTANT_POOL, HOLDER, "constantPoolOop")                            \
    X(ASSERTIONS, CLASSES, "classes")                                      \
    X(ASSERTIONS, CLASS_ENABLED, "classEnabled")                           \
    X(ASSERTIONS, PACKAGES, "packages")                                    \
    X(ASSERTIONS, PACKAGE_ENABLED, "packageEnabled")                       \
    X(ASSERTIONS, DEFLT, "deflt")                                          \
    X(CLASS_FRAME_INFO, MEMBER, "classOrMemberName")                       \
    X(CLASS_FRAME_INFO, FLAGS, "flags")                                    \
    X(STACK_FRAME_INFO, NAME, "name")                                      \
    X(STACK_FRAME_INFO, TYPE, "type")                                      \
    X(STACK_FRAME_INFO, BCI, "bci")                                        \
    X(METHOD_HANDLE, TYPE, "type")                                         \
    X(METHOD_HANDLE, FORM, "form")                                         \
    X(LAMBDA_FORM, VMENTRY, "vmentry")                                     \
    X(MEMBER_NAME, CLAZZ, "clazz")                                         \
    X(MEMBER_NAME, NAME, "name")                                           \
    X(MEMBER_NAME, TYPE, "type")                                           \
    X(MEMBER_NAME, FLAGS, "flags")                                         \
    X(MEMBER_NAME, METHOD, "method")                                       \
    X(RESOLVED_METHOD_NAME, VMHOLDER, "vmholder")                          \
    X(METHOD_TYPE, RTYPE, "rtype")                                         \
    X(METHOD_TYPE, PTYPES, "ptypes")                                       \
    X(CALL_SITE, TARGET, "target")                                         \
    X(UNSAFE_CONSTANTS, ADDRESS_SIZE, "ADDRESS_SIZE0")                     \
    X(UNSAFE_CONSTANTS, PAGE_SIZE, "PAGE_SIZE")                            \
    X(UNSAFE_CONSTANTS, UNALIGNED_ACCESS, "UNALIGNED_ACCESS")              \
    X(BUFFER, ADDRESS, "address")                                          \
    X(BUFFER, CAPACITY, "capacity")                                        \
    X(BOOLEAN, VALUE, "value")                                             \
    X(CHARACTER, VALUE, "value")                                           \
    X(FLOAT, VALUE, "value")                                               \
    X(DOUBLE, VALUE, "value")                                              \
    X(BYTE, VALUE, "value")                                                \
    X(SHORT, VALUE, "value")                                               \
    X(INTEGER, VALUE, "value")                                             \
    X(LONG, VALUE, "value")

/* Fields that the VM adds, which Java code never sees. */
#define FOR_EACH_ADDED_FIELD(X) /* class, name, descriptor */ \
    X(CLASS, VM_CLASS, "I")                                   \
    X(CLASS, VM_SIZE, "I")                                    \
    X(CLASS, VM_STATIC_COUNT, "I")                            \
    X(CLASS_LOADER, VM_LOADER, "J")                           \
    X(MODULE, VM_MODULE, "J")                                 \
    X(RESOLVED_METHOD_NAME, VM_TARGET, "I")                   \
    X(STACK_FRAME_INFO, VM_FRAME, "J")                        \
    X(MEMBER_NAME, VM_INDEX, "J")

#define FOR_EACH_KNOWN_METHOD(X) /* class, name, method name, descriptor (NULL if the name is enough) */ \
    X(CLASS_LOADER, LOAD_CLASS, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")                    \
    X(CLASS_LOADER, FIND_NATIVE, "findNative", NULL)                                                     \
    X(NATIVE_LIBRARIES, GET_FROM_CLASS, "getFromClass", NULL)                                            \
    X(DIRECT_BYTE_BUFFER, INIT, "<init>", "(JJ)V")                                                       \
    X(SYSTEM, INIT_PHASE_1, "initPhase1", NULL)                                                          \
    X(SYSTEM, INIT_PHASE_2, "initPhase2", NULL)                                                          \
    X(SYSTEM, INIT_PHASE_3, "initPhase3", NULL)                                                          \
    X(THROWABLE, PRINT_STACK_TRACE, "printStackTrace", "()V")                                            \
    X(FINALIZER, REGISTER, "register", NULL)                                                             \
    X(THREAD, INIT, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;ILjava/lang/Runnable;J)V")      \
    X(THREAD_GROUP, INIT_SYSTEM, "<init>", "()V")                                                        \
    X(THREAD_INFO, INIT, "<init>",                                                                       \
      "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;"       \
      "[Ljava/lang/Object;[I[Ljava/lang/Object;)V")                                                      \
    X(METHOD, INVOKE, "invoke", "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;")             \
    X(FRAME_STREAM, DO_STACK_WALK, "doStackWalk", NULL)                                                  \
    X(METHOD_HANDLE_NATIVES, FIND_TYPE, "findMethodHandleType", NULL)                                    \
    X(METHOD_HANDLE_NATIVES, LINK_HANDLE, "linkMethodHandleConstant", NULL)                              \
    X(METHOD_HANDLE_NATIVES, LINK_CONSTANT, "linkDynamicConstant", NULL)                                 \
    X(METHOD_HANDLE_NATIVES, LINK_CALL_SITE, "linkCallSite", NULL)                                       \
    X(METHOD_HANDLE_NATIVES, LINK_METHOD, "linkMethod", NULL)                                            \
    X(THREAD, EXIT, "exit", NULL)                                                                        \
    X(THREAD, DISPATCH_UNCAUGHT, "dispatchUncaughtException", NULL)                                      \
    X(THREAD_GROUP, INIT, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")                      \
    X(SHUTDOWN, SHUTDOWN, "shutdown", NULL)                                                              \
    X(SIGNAL, DISPATCH, "dispatch", NULL)                                                                \
    X(THREAD, RUN, "run", "()V")
