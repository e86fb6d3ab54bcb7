# Debian's cross compiler for `triplet`, with the libraries that fetch-libraries.sh has unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_PREFIX_PATH ${CMAKE_BINARY_DIR}/sysroot/usr)
# The programs find those libraries wherever the folder is copied.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
