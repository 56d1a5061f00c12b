# The CUDA module with the emulator and stand-ins in place of NVIDIA's libraries, beside a copy of the program.
# It is a test double: never installed, and never a GPU run.
enable_language(CXX)
set(emulated ${CMAKE_BINARY_DIR}/tests/emulated)
file(GLOB emulator_sources CONFIGURE_DEPENDS emulator/*.c emulator/*.cc)
add_library(emulated_module MODULE ${emulator_sources})
target_include_directories(emulated_module PRIVATE ..)
target_link_libraries(emulated_module PRIVATE cuda_host cvtrain_core)
target_link_options(emulated_module PRIVATE LINKER:--as-needed)
set_target_properties(emulated_module PROPERTIES
    PREFIX "" OUTPUT_NAME cvtrain-cuda LIBRARY_OUTPUT_DIRECTORY ${emulated}/modules)
add_custom_command(OUTPUT ${emulated}/cvtrain DEPENDS cvtrain
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:cvtrain> ${emulated}/cvtrain)
add_custom_target(emulated_program ALL DEPENDS ${emulated}/cvtrain emulated_module)
if(TARGET mpi_module)
    file(MAKE_DIRECTORY ${emulated}/modules)
    file(CREATE_LINK ${CMAKE_BINARY_DIR}/modules/cvtrain-mpi.so ${emulated}/modules/cvtrain-mpi.so SYMBOLIC)
    target_compile_definitions(test_mpi PRIVATE HAS_EMULATOR)
endif()

add_executable(test_emulated test_emulated.c)
add_executable(test_gpu_check test_gpu_check.c)
add_executable(test_engines test_engines.c ${PROJECT_SOURCE_DIR}/lib/device/cuda/engines.c)
target_include_directories(test_engines SYSTEM PRIVATE ${cuda_includes})
target_link_libraries(test_engines PRIVATE ${CUDNN_LIBRARY})
foreach(name test_emulated test_engines test_gpu_check)
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS cuda)
endforeach()
if(CVTRAIN_SANITIZE)
    # The script's time limits suit the program as built for use.
    set_tests_properties(test_gpu_check PROPERTIES DISABLED ON)
endif()
foreach(name test_numerics test_metrics test_layers)
    add_test(NAME ${name}_emulated COMMAND ${name} --emulated)
    set_tests_properties(${name}_emulated PROPERTIES LABELS cuda)
endforeach()
# cuDNN keeps what it allocates.
set_tests_properties(test_engines PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
# The longest suite starts first, so that it does not run alone at the end.
set_tests_properties(test_emulated PROPERTIES COST 1000)
