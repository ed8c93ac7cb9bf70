# Builds libjvm.so, the JDK image around it, and the unit tests. `./dev build` is the usual way in.
cmake_minimum_required(VERSION 3.25)
project(Merapi VERSION 0.1.0 LANGUAGES C)

set(MERAPI_STOCK_JDK "$ENV{JAVA_HOME}" CACHE PATH "The stock JDK 25 that gives the launcher and the class library")
set(MERAPI_IMAGE "${PROJECT_BINARY_DIR}/jdk" CACHE PATH "Where to lay out the JDK image")
option(MERAPI_CHECKED "Evaluate assertions and check lock ranks" OFF)
option(MERAPI_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/StockJdk.cmake)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(URCU REQUIRED IMPORTED_TARGET liburcu-memb liburcu-cds)

# What all C is compiled and linked with. mimalloc, libunwind and Zydis are opened at run time, with RTLD_LOCAL:
# anything that libjvm.so links enters the global scope, ahead of users' JNI libraries.
add_library(merapi_settings INTERFACE)
target_include_directories(merapi_settings INTERFACE include .)
target_include_directories(merapi_settings SYSTEM INTERFACE
    "${MERAPI_STOCK_JDK}/include" "${MERAPI_STOCK_JDK}/include/linux")
target_compile_definitions(merapi_settings INTERFACE
    _GNU_SOURCE MERAPI_VERSION="${PROJECT_VERSION}" $<$<BOOL:${MERAPI_CHECKED}>:MERAPI_CHECKED>)
# Frame pointers chain C frames to Java frames. The heap is read under many types, and Java's integers wrap.
target_compile_options(merapi_settings INTERFACE
    -Wall -Wextra -Werror -g -fno-omit-frame-pointer -fno-strict-aliasing -fwrapv -fno-plt -mpopcnt
    "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
target_link_libraries(merapi_settings INTERFACE PkgConfig::URCU dl m pthread)
if(MERAPI_SANITIZE)
    target_compile_definitions(merapi_settings INTERFACE MERAPI_SANITIZE)
    target_compile_options(merapi_settings INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(merapi_settings INTERFACE -fsanitize=address,undefined)
endif()

file(GLOB_RECURSE vm_sources CONFIGURE_DEPENDS vm/*.c threads/*.c gc/*.c jit/*.c)
add_library(merapi_objects OBJECT ${vm_sources})
target_link_libraries(merapi_objects PUBLIC merapi_settings)

# The JDK's libraries find the VM by its soname and by the version node in the export list.
set(export_list "${PROJECT_SOURCE_DIR}/cmake/exports.map")
add_library(jvm SHARED)
target_link_libraries(jvm PRIVATE merapi_objects)
target_link_options(jvm PRIVATE
    "LINKER:--version-script=${export_list}" LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,noexecstack)
set_target_properties(jvm PROPERTIES LINK_DEPENDS "${export_list}" LIBRARY_OUTPUT_DIRECTORY "${MERAPI_IMAGE}/lib/server")

include(cmake/Image.cmake)
include(cmake/UnitTests.cmake)
include(cmake/NativeTests.cmake)
