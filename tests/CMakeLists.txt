# Each FOLDER/test_NAME.c is a suite: the program build/tests/test_NAME, and the CTest test of that name.
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC cvtrain_core PkgConfig::CHECK)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
    BUILD_FOLDER="${CMAKE_BINARY_DIR}" SOURCE_FOLDER="${CMAKE_SOURCE_DIR}" ARROW_FOLDER="${CVTRAIN_ARROW_ROOT}")

# A suite that reads files through the library finds the modules beside itself, as the program does.
file(CREATE_LINK ${CMAKE_BINARY_DIR}/modules ${CMAKE_CURRENT_BINARY_DIR}/modules SYMBOLIC)

# The golden digests hold for one compiler with one set of options.
set(build_kind "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${CMAKE_BUILD_TYPE}")
if(CVTRAIN_SANITIZE)
    string(APPEND build_kind " with sanitizers")
endif()
set_source_files_properties(golden/test_golden.c PROPERTIES COMPILE_DEFINITIONS BUILD_KIND="${build_kind}")

# A suite that exits with this status is shown as skipped.
set(exit_skipped 77)

function(add_suite name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${exit_skipped})
endfunction()

# Leaves suites out of this build. CTest still lists them, as skipped.
set(skipped_suites "")
macro(skip_suites reason)
    foreach(name ${ARGN})
        list(APPEND skipped_suites ${name})
        add_suite(${name} sh -c "echo 'skipped, because ${reason}' && exit ${exit_skipped}")
    endforeach()
endmacro()

if(NOT TARGET mpi_module)
    skip_suites("the MPI module is not built" test_mpi test_hosts)
elseif(CVTRAIN_SANITIZE)
    skip_suites("the build has sanitizers" test_hosts)
endif()
if(NOT TARGET parquet_module)
    skip_suites("the Parquet module is not built" test_parquet)
endif()
if(NOT TARGET hdf5_module)
    skip_suites("the HDF5 module is not built" test_hdf5)
endif()
if(NOT (TARGET mat_module AND TARGET hdf5_module))
    skip_suites("the MAT or the HDF5 module is not built" test_mat)
endif()
if(NOT (TARGET zip_module AND TARGET wav_module))
    skip_suites("the zip or the WAV module is not built" test_npz_wav)
endif()
if(CVTRAIN_SANITIZE)
    skip_suites("it replaces malloc, as the sanitizers do" test_allocation)
    skip_suites("its models are too large for the sanitizers" test_manual)
    skip_suites("what is installed is the program as built for use" test_install)
endif()
if(NOT TARGET cuda_module)
    skip_suites("the CUDA module is not built" test_emulated test_engines test_gpu_check)
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    skip_suites("the emulator switches stacks in x86-64 assembly" test_emulated test_engines test_gpu_check)
elseif(CVTRAIN_SANITIZE)
    skip_suites("the time limits of the script suit the program as built for use" test_gpu_check)
endif()

file(GLOB suite_files CONFIGURE_DEPENDS */test_*.c)
foreach(file ${suite_files})
    get_filename_component(name ${file} NAME_WE)
    if(NOT name IN_LIST skipped_suites)
        add_executable(${name} ${file})
        target_link_libraries(${name} PRIVATE test_support)
        add_suite(${name} ${name})
    endif()
endforeach()
if(NOT "test_hosts" IN_LIST skipped_suites)
    add_suite(test_hosts ${CMAKE_CURRENT_SOURCE_DIR}/launch/test_hosts.sh $<TARGET_FILE:cvtrain>)
endif()

# What single suites need besides.

if(TARGET test_allocation)
    add_library(count_allocations MODULE run/count_allocations.c)
    set_target_properties(count_allocations PROPERTIES C_VISIBILITY_PRESET default)
endif()

if(TARGET test_hdf5)
    target_sources(test_hdf5 PRIVATE formats/bursts.c)
    target_link_libraries(test_hdf5 PRIVATE PkgConfig::hdf5_library)
endif()
if(TARGET test_mat)
    target_sources(test_mat PRIVATE formats/bursts.c)
    target_link_libraries(test_mat PRIVATE PkgConfig::mat_library)
endif()
if(TARGET test_npz_wav)
    target_link_libraries(test_npz_wav PRIVATE PkgConfig::zip_library)
endif()

target_sources(test_fuzzing PRIVATE fuzz/parsers.c)
# Compiled so that the linters see it; tools/fuzz links it.
add_library(fuzz_entry OBJECT fuzz/entry.c)
target_include_directories(fuzz_entry PRIVATE .)

if(TARGET test_emulated)
    include(cuda/suites.cmake)
endif()
