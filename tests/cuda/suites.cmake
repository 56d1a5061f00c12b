# The CUDA module with the emulator and stand-ins in place of NVIDIA's libraries, beside a copy of the program.
# It is a test double: never installed, and never a GPU run.
enable_language(CXX)
set(emulated ${CMAKE_BINARY_DIR}/tests/emulated)
file(GLOB emulator_sources CONFIGURE_DEPENDS cuda/emulator/*.c)
foreach(kernel_source ${cuda_kernel_sources})
    file(RELATIVE_PATH kernel_file ${PROJECT_SOURCE_DIR}/lib ${kernel_source})
    configure_file(cuda/emulator/kernels.cc.in as_host_code/${kernel_file}.cc @ONLY)
    list(APPEND emulator_sources ${CMAKE_CURRENT_BINARY_DIR}/as_host_code/${kernel_file}.cc)
endforeach()
add_library(emulated_module MODULE ${emulator_sources})
target_include_directories(emulated_module PRIVATE .)
# A series reads its kernels' arguments out of one array of words.
target_compile_options(emulated_module PRIVATE -fno-strict-aliasing)
# A load that is not aligned faults on a GPU, and so must it here.
if(NOT CVTRAIN_SANITIZE)
    target_compile_options(emulated_module PRIVATE -fsanitize=alignment -fsanitize-undefined-trap-on-error)
endif()
# The C library's fmaf gives the same bits, many times as slowly.
file(STRINGS /proc/cpuinfo has_fma REGEX "^flags.* fma " LIMIT_COUNT 1)
if(has_fma)
    target_compile_options(emulated_module PRIVATE -mfma)
endif()
target_link_libraries(emulated_module PRIVATE cuda_host cvtrain_core)
target_link_options(emulated_module PRIVATE LINKER:--as-needed)
set_target_properties(emulated_module PROPERTIES CXX_STANDARD 17
    PREFIX "" OUTPUT_NAME cvtrain-cuda LIBRARY_OUTPUT_DIRECTORY ${emulated}/modules)
add_custom_command(OUTPUT ${emulated}/cvtrain DEPENDS cvtrain
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:cvtrain> ${emulated}/cvtrain)
add_custom_target(emulated_program ALL DEPENDS ${emulated}/cvtrain emulated_module)
if(TARGET mpi_module)
    file(MAKE_DIRECTORY ${emulated}/modules)
    file(CREATE_LINK ${CMAKE_BINARY_DIR}/modules/cvtrain-mpi.so ${emulated}/modules/cvtrain-mpi.so SYMBOLIC)
    target_compile_definitions(test_mpi PRIVATE HAS_EMULATOR)
endif()

target_sources(test_engines PRIVATE ${PROJECT_SOURCE_DIR}/lib/ops/conv/cuda/engines.c)
target_include_directories(test_engines SYSTEM PRIVATE ${cuda_includes})
target_link_libraries(test_engines PRIVATE ${CUDNN_LIBRARY})
if(TARGET test_read_kernels)
    target_compile_definitions(test_read_kernels PRIVATE NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
endif()
# cuDNN keeps what it allocates.
set_tests_properties(test_engines PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

set_tests_properties(test_backend test_emulated test_engines test_gpu_check test_read_kernels PROPERTIES LABELS cuda)
set_tests_properties(test_portable PROPERTIES LABELS "cuda;cuda-portable")

function(add_emulated_suites labels)
    foreach(name ${ARGN})
        add_suite(${name}_emulated ${name} --emulated)
        set_tests_properties(${name}_emulated PROPERTIES LABELS "${labels}")
    endforeach()
endfunction()

# Other suites run a second time, on the emulator: those that compare bytes, and those of values worked out by hand.
# Most are too slow under the sanitizers.
add_emulated_suites("cuda;cuda-portable" test_fast_paths)
if(NOT CVTRAIN_SANITIZE)
    add_emulated_suites("cuda;cuda-portable" test_golden)
    add_emulated_suites(cuda test_numerics test_metrics test_layers test_norms test_random_layers test_tensors
        test_physics test_loops test_functions test_spectra test_losses test_programs test_session test_operands
        test_groups test_phases test_mixed_shapes)
endif()

# The longest suites start first, so that they do not run alone at the end.
set_tests_properties(test_emulated test_portable test_gpu_check test_fast_paths_emulated PROPERTIES COST 1000)
