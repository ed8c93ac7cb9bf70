# Fills IMAGE from the JDK in STOCK, with nothing of HotSpot. lib/server is left to the linker.
cmake_minimum_required(VERSION 3.25)

file(GLOB stale "${IMAGE}/*" "${IMAGE}/lib/*")
list(REMOVE_ITEM stale "${IMAGE}/lib" "${IMAGE}/lib/server")
if(stale)
    file(REMOVE_RECURSE ${stale})
endif()
file(MAKE_DIRECTORY "${IMAGE}/bin" "${IMAGE}/lib/server")

# A launcher finds its home from its real path, so a link would run the stock JDK's HotSpot.
# jhsdb and libsaproc read HotSpot's internals.
file(GLOB launchers RELATIVE "${STOCK}" "${STOCK}/bin/*")
list(REMOVE_ITEM launchers bin/jhsdb)
foreach(launcher IN LISTS launchers)
    file(COPY_FILE "${STOCK}/${launcher}" "${IMAGE}/${launcher}")
endforeach()

file(GLOB parts RELATIVE "${STOCK}" "${STOCK}/lib/*" "${STOCK}/conf" "${STOCK}/include" "${STOCK}/legal"
    "${STOCK}/jmods" "${STOCK}/release")
list(REMOVE_ITEM parts lib/server lib/client lib/minimal lib/zero lib/jvm.cfg lib/libsaproc.so)
foreach(part IN LISTS parts)
    file(CREATE_LINK "${STOCK}/${part}" "${IMAGE}/${part}" SYMBOLIC)
endforeach()

# conda-forge's JDK lies in PREFIX/lib/jvm and reaches these by a relative path, which leads nowhere from the image.
if(EXISTS "${STOCK}/../../conda-meta")
    foreach(library libz.so.1 libstdc++.so.6 libgcc_s.so.1)
        file(CREATE_LINK "${STOCK}/../${library}" "${IMAGE}/lib/${library}" SYMBOLIC)
    endforeach()
endif()

# Written last: it marks the image as complete, and its first line tells ./dev that this is no stock JDK.
file(WRITE "${IMAGE}/lib/jvm.cfg" "# Merapi\n-server KNOWN\n-client IGNORE\n")
