# libcvtrain.so and cvtrain.h, with the files by which pkg-config and CMake find them.
include(CMakePackageConfigHelpers)

file(GLOB api_sources CONFIGURE_DEPENDS lib/api/*.c)
add_library(cvtrain_library SHARED ${api_sources})
set_target_properties(cvtrain_library PROPERTIES
    OUTPUT_NAME cvtrain EXPORT_NAME cvtrain VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    PUBLIC_HEADER lib/api/cvtrain.h)
target_include_directories(cvtrain_library INTERFACE
    $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/lib/api> $<INSTALL_INTERFACE:include>)
target_link_libraries(cvtrain_library PRIVATE cvtrain_core)
target_link_options(cvtrain_library PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)

configure_file(lib/api/cvtrain.pc.in cvtrain.pc @ONLY)
write_basic_package_version_file(cvtrain-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS cvtrain_library EXPORT cvtrain-config LIBRARY DESTINATION lib PUBLIC_HEADER DESTINATION include)
install(EXPORT cvtrain-config NAMESPACE cvtrain:: DESTINATION lib/cmake/cvtrain)
install(FILES ${CMAKE_BINARY_DIR}/cvtrain-config-version.cmake DESTINATION lib/cmake/cvtrain)
install(FILES ${CMAKE_BINARY_DIR}/cvtrain.pc DESTINATION lib/pkgconfig)
