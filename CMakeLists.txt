cmake_minimum_required(VERSION 3.18)
file(STRINGS lib/base/version.h version REGEX "define CV_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(cvtrain VERSION ${version} LANGUAGES NONE)

option(CVTRAIN_TESTS "Build the tests" OFF)
option(CVTRAIN_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CVTRAIN_WERROR "Treat warnings as errors" OFF)
option(CVTRAIN_CUDA "Build the CUDA module, if the toolkit, cuDNN and NCCL are there" ON)
set(CVTRAIN_WITHOUT "" CACHE STRING "Modules to leave out: any of mpi, parquet, hdf5, mat, wav, zip and cuda")
set(CVTRAIN_ARROW_ROOT "" CACHE PATH "A folder with Arrow's include/ and libraries, for the Parquet module")

include(tools/dependencies.cmake) # which enables C

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on: none is in an inner loop.
string(REPLACE -DNDEBUG "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# One search path serves the build folder and the installed copy. CMake would otherwise make room for the change with
# empty entries, which the loader takes for the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions(_GNU_SOURCE)
# nvcc has options of its own, in lib/kernels/cuda/module.cmake.
function(add_host_options)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${ARGN}>")
endfunction()
add_host_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers)
# Every rounding is to be one that the source spells out.
add_host_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -fsigned-char)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Where GCC 12 vectorises straight-line code, it fuses complex products and drops conversions to float and back.
    add_host_options(-fno-tree-slp-vectorize)
else()
    add_host_options(-Wno-pass-failed) # a loop that Clang cannot vectorise is only slower
endif()
if(CVTRAIN_WERROR)
    add_host_options(-Werror)
endif()
if(CVTRAIN_SANITIZE)
    add_host_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

include_directories(lib)
include_directories(SYSTEM ${RANDOM123_INCLUDE})

file(GLOB library_sources CONFIGURE_DEPENDS
    lib/*/*.c lib/base/os/*.c lib/compile/*/*.c lib/config/*/*.c lib/data/*/*.c lib/device/cpu/*.c
    lib/engine/*/*.c lib/model/*/*.c lib/objective/*/*.c lib/ops/*/*.c lib/report/*/*.c lib/report/findings/*/*.c lib/run/*/*.c)
file(GLOB format_sources CONFIGURE_DEPENDS lib/formats/*/*.c) # the modules lie one level deeper
list(FILTER library_sources EXCLUDE REGEX "/lib/api/[^/]*$")
add_library(cvtrain_core STATIC ${library_sources} ${format_sources})
target_link_libraries(cvtrain_core PUBLIC
    PkgConfig::LIBRARIES ${CSV_LIBRARY} ZLIB::ZLIB Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} lib/*.[ch] lib/*.c[cu] lib/*.cuh cmd/*.[ch])
set(digest_header ${CMAKE_BINARY_DIR}/generated/source_digest.h)
add_custom_command(OUTPUT ${digest_header} DEPENDS ${all_sources} tools/source_digest.cmake
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${all_sources}" -DOUTPUT=${digest_header} -P tools/source_digest.cmake
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} VERBATIM)
target_sources(cvtrain_core PRIVATE ${digest_header})
target_include_directories(cvtrain_core PRIVATE ${CMAKE_BINARY_DIR}/generated)

# The kernels, once for each instruction set. The program picks one when it starts.
file(GLOB definition_sources CONFIGURE_DEPENDS lib/ops/*/plain/*.c)
file(GLOB fast_path_sources CONFIGURE_DEPENDS lib/device/cpu/simd/*.c lib/ops/*/cpu/*.c)
function(add_kernels isa)
    add_library(kernels_${isa} OBJECT ${definition_sources} lib/kernels/cpu/set.c)
    target_compile_definitions(kernels_${isa} PRIVATE CV_ISA=${isa})
    target_compile_options(kernels_${isa} PRIVATE -fopenmp-simd ${ARGN})
    target_sources(cvtrain_core PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
    if(NOT isa STREQUAL portable)
        target_sources(kernels_${isa} PRIVATE ${fast_path_sources})
    endif()
endfunction()
set_source_files_properties(${fast_path_sources} PROPERTIES COMPILE_DEFINITIONS CV_VECTORS)
set_source_files_properties(lib/kernels/cpu/set.c PROPERTIES COMPILE_DEFINITIONS
    $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,kernels_portable>>:CV_VECTORS>)
add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_kernels(avx2 -mavx2 -mfma -mtune=haswell)
    add_kernels(avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512)
    if(CVTRAIN_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
        # To catch a use after return, GCC 14 moves frames off the stack, where 64-byte vectors can lose their alignment.
        target_compile_options(kernels_avx512 PRIVATE --param=asan-use-after-return=0)
    endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    add_kernels(neon)
endif()

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cmd/*.c)
add_executable(cvtrain ${command_sources})
target_include_directories(cvtrain PRIVATE cmd)
target_link_libraries(cvtrain PRIVATE cvtrain_core)

# Modules, which the program loads on demand. Each is built if its library is there, and removed if not.
function(add_module name)
    add_library(${name}_module MODULE ${ARGN})
    set_target_properties(${name}_module PROPERTIES
        PREFIX "" OUTPUT_NAME cvtrain-${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/modules
        INSTALL_RPATH "$ORIGIN")
    install(TARGETS ${name}_module DESTINATION lib/cvtrain COMPONENT program)
endfunction()

pkg_check_modules(MPI QUIET IMPORTED_TARGET mpi-c)
if(NOT MPI_FOUND)
    pkg_check_modules(MPI QUIET IMPORTED_TARGET ompi-c)
endif()
if(MPI_FOUND AND NOT "mpi" IN_LIST CVTRAIN_WITHOUT)
    add_module(mpi lib/comm/mpi/transport.c)
    target_link_libraries(mpi_module PRIVATE cvtrain_core PkgConfig::MPI)
    target_link_options(mpi_module PRIVATE LINKER:--as-needed)
else()
    file(REMOVE ${CMAKE_BINARY_DIR}/modules/cvtrain-mpi.so)
endif()

# The containers whose libraries are slow to load. The sources of each are in lib/formats/modules/NAME.
function(add_format_module name)
    if(${name}_library_FOUND AND NOT name IN_LIST CVTRAIN_WITHOUT)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/formats/modules/${name}/*.c)
        add_module(${name} ${sources})
        target_link_libraries(${name}_module PRIVATE cvtrain_core PkgConfig::${name}_library)
        target_link_options(${name}_module PRIVATE LINKER:--as-needed)
    else()
        file(REMOVE ${CMAKE_BINARY_DIR}/modules/cvtrain-${name}.so)
    endif()
endfunction()
add_format_module(hdf5)
add_format_module(mat)
add_format_module(wav)
add_format_module(zip)

if(CVTRAIN_ARROW_ROOT AND NOT "parquet" IN_LIST CVTRAIN_WITHOUT)
    enable_language(CXX)
    # Arrow's wheel has only the versioned names, such as libarrow.so.2100.
    file(GLOB arrow_libraries ${CVTRAIN_ARROW_ROOT}/libarrow.so.* ${CVTRAIN_ARROW_ROOT}/libparquet.so.*
        ${CVTRAIN_ARROW_ROOT}/lib/libarrow.so ${CVTRAIN_ARROW_ROOT}/lib/libparquet.so)
    add_module(parquet lib/formats/modules/parquet/column.cc)
    target_compile_features(parquet_module PRIVATE cxx_std_20)
    target_include_directories(parquet_module SYSTEM PRIVATE ${CVTRAIN_ARROW_ROOT}/include)
    target_link_libraries(parquet_module PRIVATE ${arrow_libraries})

    # The module finds them beside itself, here as under a prefix.
    install(FILES ${arrow_libraries} DESTINATION lib/cvtrain COMPONENT program)
    if(SKBUILD) # pip's copy of Arrow is temporary, so it must not be on the search path
        set_target_properties(parquet_module PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
    endif()
    file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/modules)
    foreach(library ${arrow_libraries})
        get_filename_component(name ${library} NAME)
        file(CREATE_LINK ${library} ${CMAKE_BINARY_DIR}/modules/${name} SYMBOLIC)
    endforeach()
else()
    file(REMOVE ${CMAKE_BINARY_DIR}/modules/cvtrain-parquet.so)
endif()

include(lib/api/library.cmake)
include(lib/export/onnx/onnx.cmake)
include(lib/kernels/cuda/module.cmake)
include(tools/install.cmake)

if(CVTRAIN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
