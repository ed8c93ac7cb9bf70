# Checks that includes point one way. Run it with `cmake -P`.
cmake_minimum_required(VERSION 3.25)
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

# Lowest first. A layer may include those on its own line and those before.
set(levels
    "base"
    "object"
    "code"
    "threads"
    "gc"
    "classfile|classes"
    "runtime"
    "jit"
    "jdk|service|snapshot")

# A layer's files are in vm/LAYER/ or LAYER/, and its public headers in include/merapi/LAYER/.
function(find_level path result)
    set(index 0)
    foreach(level IN LISTS levels)
        if(path MATCHES "^(include/merapi/|merapi/|vm/)?(${level})/")
            set(${result} ${index} PARENT_SCOPE)
            return()
        endif()
        math(EXPR index "${index} + 1")
    endforeach()
    set(${result} "" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE files RELATIVE "${root}"
    "${root}/include/*.h" "${root}/vm/*.[ch]" "${root}/threads/*.[ch]" "${root}/gc/*.[ch]" "${root}/jit/*.[ch]")
set(faults "")
foreach(file IN LISTS files)
    find_level("${file}" own_level)
    if(own_level STREQUAL "")
        string(APPEND faults "  ${file} is in no layer\n")
        continue()
    endif()
    file(STRINGS "${root}/${file}" includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
    foreach(included IN LISTS includes)
        find_level("${included}" level)
        if(included MATCHES "\\.\\./")
            string(APPEND faults "  ${file} includes ${included}: name it from the repository's root\n")
        elseif(level GREATER own_level)
            string(APPEND faults "  ${file} includes ${included}, which is in a higher layer\n")
        endif()
    endforeach()
endforeach()

if(faults)
    message(FATAL_ERROR "Includes must point down:\n${faults}")
endif()
