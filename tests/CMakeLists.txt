pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_support STATIC support/main.c support/lab.c support/primitive.c support/random_model.c)
target_link_libraries(test_support PUBLIC cvtrain_core PkgConfig::CHECK)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
    BUILD_FOLDER="${CMAKE_BINARY_DIR}" SOURCE_FOLDER="${CMAKE_SOURCE_DIR}" ARROW_FOLDER="${CVTRAIN_ARROW_ROOT}")

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c golden/test_*.c)
if(NOT TARGET mpi_module)
    list(REMOVE_ITEM suites test_mpi.c)
endif()
if(NOT TARGET parquet_module)
    list(REMOVE_ITEM suites test_parquet.c)
endif()
if(NOT (TARGET hdf5_module AND TARGET mat_module AND TARGET wav_module AND TARGET zip_module))
    list(REMOVE_ITEM suites test_containers.c)
endif()
if(CVTRAIN_SANITIZE)
    # One replaces malloc, as the sanitizers do; the other runs large models.
    list(REMOVE_ITEM suites test_allocation.c test_manual.c)
else()
    add_library(count_allocations MODULE support/count_allocations.c)
    set_target_properties(count_allocations PROPERTIES C_VISIBILITY_PRESET default)
endif()

foreach(file ${suites})
    get_filename_component(name ${file} NAME_WE)
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

target_sources(test_fuzzing PRIVATE fuzz/parsers.c)
# Compiled so that the linters see it; tools/fuzz links it.
add_library(fuzz_entry OBJECT fuzz/entry.c)
target_include_directories(fuzz_entry PRIVATE .)
if(TARGET test_containers)
    target_link_libraries(test_containers PRIVATE
        PkgConfig::hdf5_library PkgConfig::mat_library PkgConfig::zip_library)
endif()

if(TARGET mpi_module AND NOT CVTRAIN_SANITIZE)
    add_test(NAME test_hosts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_hosts.sh $<TARGET_FILE:cvtrain>)
    set_tests_properties(test_hosts PROPERTIES SKIP_RETURN_CODE 77)
endif()

# The emulator switches stacks in x86-64 assembly.
if(TARGET cuda_module AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    add_subdirectory(cuda)
endif()
