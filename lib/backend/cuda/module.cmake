# The CUDA module, built if nvcc, cuDNN and NCCL are all found. Python wheels have only the versioned library names.
if(CVTRAIN_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(CVTRAIN_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(cuda_hints $ENV{CUDNN_ROOT} $ENV{NCCL_ROOT} ${CUDNN_ROOT} ${NCCL_ROOT} ${CUDAToolkit_BIN_DIR}/..)
    find_path(CUDNN_INCLUDE cudnn.h HINTS ${cuda_hints} PATH_SUFFIXES include)
    find_path(NCCL_INCLUDE nccl.h HINTS ${cuda_hints} PATH_SUFFIXES include)
    find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${cuda_hints} PATH_SUFFIXES lib lib64)
    find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${cuda_hints} PATH_SUFFIXES lib lib64)
endif()
if(NOT (CVTRAIN_CUDA AND CUDAToolkit_FOUND AND CUDNN_INCLUDE AND NCCL_INCLUDE AND CUDNN_LIBRARY AND NCCL_LIBRARY))
    file(REMOVE ${CMAKE_BINARY_DIR}/modules/cvtrain-cuda.so)
    return()
endif()

# Listed, because the build machine may have no GPU to ask. Later ones compile the last entry's PTX.
if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)

# The host's side is compiled once: the emulated module of the tests links the same objects.
file(GLOB cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${PROJECT_SOURCE_DIR}/lib/comm/nccl/*.c)
add_library(cuda_host OBJECT ${cuda_sources})
set(cuda_includes ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE} ${NCCL_INCLUDE})
target_include_directories(cuda_host SYSTEM PUBLIC ${cuda_includes})

add_module(cuda ${CMAKE_CURRENT_LIST_DIR}/kernels.cu)
target_compile_options(cuda_module PRIVATE -fmad=false $<$<BOOL:${CVTRAIN_WERROR}>:--Werror=all-warnings>)
target_link_libraries(cuda_module PRIVATE
    cuda_host cvtrain_core CUDA::cudart CUDA::cublas CUDA::cufft ${CUDNN_LIBRARY} ${NCCL_LIBRARY})
target_link_options(cuda_module PRIVATE LINKER:--as-needed LINKER:--no-undefined)
set_target_properties(cuda_module PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
