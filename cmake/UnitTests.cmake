# Each test/unit/**/NAME_test.c is one cmocka program, and the other C files in its folder are its support code.
# Tests link an archive, so each takes only the parts of the VM that it reaches. The `unit_tests` target builds all.
enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(merapi_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:merapi_objects>)
target_link_libraries(merapi_archive PUBLIC merapi_settings)
add_custom_target(unit_tests)

set(test_root "${PROJECT_SOURCE_DIR}/test/unit")
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE "${test_root}" "${test_root}/*_test.c")
foreach(source IN LISTS test_sources)
    get_filename_component(folder "${source}" DIRECTORY)
    string(REGEX REPLACE "\\.c$" "" name "${source}")
    string(MAKE_C_IDENTIFIER "${name}" program)
    string(MAKE_C_IDENTIFIER "${folder}_test_support" support)

    file(GLOB support_sources CONFIGURE_DEPENDS "${test_root}/${folder}/*.c")
    list(FILTER support_sources EXCLUDE REGEX "_test\\.c$")
    if(support_sources AND NOT TARGET ${support})
        add_library(${support} OBJECT EXCLUDE_FROM_ALL ${support_sources})
        target_link_libraries(${support} PRIVATE merapi_settings PkgConfig::CMOCKA)
    endif()

    add_executable(${program} EXCLUDE_FROM_ALL "${test_root}/${source}")
    target_link_libraries(${program} PRIVATE $<TARGET_NAME_IF_EXISTS:${support}> merapi_archive PkgConfig::CMOCKA Zydis)
    target_link_libraries(${program} PRIVATE base_test_support) # Every test may use test/unit/base/fixtures.h.
    # Position-independent, as the launcher is, which leaves the low addresses to Metaspace and the heap.
    target_link_options(${program} PRIVATE -pie)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    add_dependencies(unit_tests ${program})

    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "MERAPI_STOCK_JDK=${MERAPI_STOCK_JDK}")
endforeach()

# The deque and the workers again, under ThreadSanitizer, which cannot share a process with AddressSanitizer.
if(NOT MERAPI_SANITIZE)
    foreach(subject deque workers)
        set(program races_${subject}_test)
        add_executable(${program} EXCLUDE_FROM_ALL "${test_root}/gc/${subject}_test.c" gc/deque.c gc/workers.c)
        target_link_libraries(${program} PRIVATE base_test_support merapi_archive PkgConfig::CMOCKA)
        target_compile_options(${program} PRIVATE -fsanitize=thread)
        target_link_options(${program} PRIVATE -fsanitize=thread -pie)
        set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
        add_dependencies(unit_tests ${program})
        add_test(NAME races/${subject}_test COMMAND ${program})
        set_tests_properties(races/${subject}_test PROPERTIES TIMEOUT 120)
    endforeach()
endif()
