# The `image` target: a complete JAVA_HOME around libjvm.so. It is laid out again when the stock JDK changes.
file(REAL_PATH "${MERAPI_STOCK_JDK}" stock_home)
file(SHA256 "${stock_home}/release" stock_digest)
file(CONFIGURE OUTPUT stock-jdk.txt CONTENT "${stock_home}\n${stock_digest}\n")

add_custom_command(
    OUTPUT "${MERAPI_IMAGE}/lib/jvm.cfg"
    COMMAND "${CMAKE_COMMAND}" "-DSTOCK=${stock_home}" "-DIMAGE=${MERAPI_IMAGE}"
        -P "${CMAKE_CURRENT_LIST_DIR}/LayOutImage.cmake"
    DEPENDS "${PROJECT_BINARY_DIR}/stock-jdk.txt" "${CMAKE_CURRENT_LIST_DIR}/LayOutImage.cmake"
    COMMENT "Laying out ${MERAPI_IMAGE}"
    VERBATIM)
add_custom_target(image ALL DEPENDS "${MERAPI_IMAGE}/lib/jvm.cfg")
