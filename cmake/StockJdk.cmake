# Checks that MERAPI_STOCK_JDK is a complete JDK 25. The interface between the VM and the class library is private
# to each release, so no other will do.
foreach(part release bin/java lib/modules include/jni.h)
    if(NOT EXISTS "${MERAPI_STOCK_JDK}/${part}")
        message(FATAL_ERROR "'${MERAPI_STOCK_JDK}' is not a JDK: it has no ${part}. "
            "Run ./dev build, which finds one, or pass -DMERAPI_STOCK_JDK=<a JDK 25>.")
    endif()
endforeach()

file(STRINGS "${MERAPI_STOCK_JDK}/release" stock_version REGEX "^JAVA_VERSION=")
string(REGEX REPLACE "^JAVA_VERSION=\"(.*)\"$" "\\1" stock_version "${stock_version}")
if(NOT stock_version MATCHES "^25([.+-]|$)")
    message(FATAL_ERROR "Merapi needs JDK 25, but '${MERAPI_STOCK_JDK}' is version ${stock_version}.")
endif()

# An update in place changes the launchers, which the image holds as copies.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${MERAPI_STOCK_JDK}/release")
