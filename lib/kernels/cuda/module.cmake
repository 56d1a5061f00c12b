# The CUDA module, built if nvcc, cuDNN and NCCL are all found and can be used.
macro(leave_out_cuda)
    if(${ARGC} GREATER 0)
        message(NOTICE "Building without the cuda module, because ${ARGV0}")
    endif()
    file(REMOVE ${CMAKE_BINARY_DIR}/modules/cvtrain-cuda.so)
    return()
endmacro()

if(NOT CVTRAIN_CUDA OR "cuda" IN_LIST CVTRAIN_WITHOUT)
    leave_out_cuda()
endif()
find_package(CUDAToolkit QUIET)
if(NOT (CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE))
    leave_out_cuda()
endif()
if(CUDAToolkit_VERSION VERSION_LESS 12)
    leave_out_cuda("it needs CUDA 12 or later, and this is ${CUDAToolkit_VERSION}.")
endif()

# What an earlier search found is forgotten if the places to look have changed.
set(cuda_hints $ENV{CUDNN_ROOT} $ENV{NCCL_ROOT} ${CUDNN_ROOT} ${NCCL_ROOT} ${CUDAToolkit_BIN_DIR}/..)
if(DEFINED CVTRAIN_CUDA_HINTS AND NOT CVTRAIN_CUDA_HINTS STREQUAL "${cuda_hints}")
    foreach(found CUDNN_INCLUDE NCCL_INCLUDE CUDNN_LIBRARY NCCL_LIBRARY)
        unset(${found} CACHE)
    endforeach()
endif()
set(CVTRAIN_CUDA_HINTS "${cuda_hints}" CACHE INTERNAL "")

# Python wheels have only the versioned library names.
find_path(CUDNN_INCLUDE cudnn_version.h HINTS ${cuda_hints} PATH_SUFFIXES include)
find_path(NCCL_INCLUDE nccl.h HINTS ${cuda_hints} PATH_SUFFIXES include)
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 NAMES_PER_DIR HINTS ${cuda_hints} PATH_SUFFIXES lib lib64)
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS ${cuda_hints} PATH_SUFFIXES lib lib64)
if(NOT (CUDNN_INCLUDE AND NCCL_INCLUDE AND CUDNN_LIBRARY AND NCCL_LIBRARY))
    leave_out_cuda("cuDNN and NCCL are not both in the toolkit, or under CUDNN_ROOT and NCCL_ROOT.")
endif()

file(STRINGS ${CUDNN_INCLUDE}/cudnn_version.h cudnn_version REGEX "define CUDNN_(MAJOR|MINOR) ")
string(REGEX MATCHALL "[0-9]+" cudnn_version "${cudnn_version}")
list(JOIN cudnn_version . cudnn_version)
if(cudnn_version VERSION_LESS 9.8)
    leave_out_cuda("it needs cuDNN 9.8 or later, and ${CUDNN_INCLUDE} has ${cudnn_version}.")
endif()

# An nvcc that refuses this system's C++ compiler would otherwise stop CMake itself.
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -c /dev/null -o ${CMAKE_BINARY_DIR}/CMakeFiles/empty.o
    RESULT_VARIABLE nvcc_status ERROR_VARIABLE nvcc_messages OUTPUT_QUIET)
if(NOT nvcc_status EQUAL 0)
    leave_out_cuda("nvcc does not work here:\n${nvcc_messages}")
endif()

# Listed, because the build machine may have no GPU to ask: each generation from Volta to Blackwell that this nvcc
# knows. The oldest also gives its PTX, which the driver can compile for any other that is newer.
if(NOT CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known_architectures)
    foreach(architecture 70 75 80 90 100 120)
        if(NOT known_architectures MATCHES "sm_${architecture}\n")
            continue()
        elseif(CMAKE_CUDA_ARCHITECTURES)
            list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture}-real)
        else()
            set(CMAKE_CUDA_ARCHITECTURES ${architecture})
        endif()
    endforeach()
endif()
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)

file(GLOB cuda_sources CONFIGURE_DEPENDS lib/device/cuda/*.c lib/device/cuda/*/*.c lib/ops/*/cuda/*.c lib/kernels/cuda/*.c lib/comm/nccl/*.c)
file(GLOB cuda_kernel_sources CONFIGURE_DEPENDS lib/device/cuda/*/*.cu lib/ops/*/cuda/*.cu lib/kernels/cuda/*.cu)

# The C files are compiled once: the emulated module of the tests links the same objects.
add_library(cuda_host OBJECT ${cuda_sources})
set(cuda_includes ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE} ${NCCL_INCLUDE})
target_include_directories(cuda_host SYSTEM PUBLIC ${cuda_includes})

add_module(cuda ${cuda_kernel_sources})
set_target_properties(cuda_module PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
target_compile_options(cuda_module PRIVATE -fmad=false -ftz=false $<$<BOOL:${CVTRAIN_WERROR}>:--Werror=all-warnings>)
target_link_libraries(cuda_module PRIVATE
    cuda_host cvtrain_core CUDA::cudart CUDA::cublas CUDA::cufft ${CUDNN_LIBRARY} ${NCCL_LIBRARY})
target_link_options(cuda_module PRIVATE LINKER:--as-needed LINKER:--no-undefined)
