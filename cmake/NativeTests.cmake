# The C side of test/java/jni: a JNI library, and a program that embeds a VM. Neither links Merapi, because both also
# run on the stock JDK. The `native_tests` target builds them.
file(GLOB library_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/test/native/library/*.c")
add_library(jnitest MODULE EXCLUDE_FROM_ALL ${library_sources})
add_executable(embedder EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/test/native/embedder.c")
target_link_options(embedder PRIVATE -pie)

foreach(target jnitest embedder)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_include_directories(${target} SYSTEM PRIVATE
        "${MERAPI_STOCK_JDK}/include" "${MERAPI_STOCK_JDK}/include/linux")
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Werror -g)
    target_link_libraries(${target} PRIVATE dl pthread)
    set_target_properties(${target} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY native-tests RUNTIME_OUTPUT_DIRECTORY native-tests)
endforeach()

add_custom_target(native_tests DEPENDS jnitest embedder)
