# Finds the compiler and the libraries. If any is missing, one error lists all the Debian packages to install.
include(CheckLanguage)

set(missing_packages "")
set(missing_readers "")

# Sets LANGUAGE_COMPILER_FOUND. What the check has cached is dropped, since of CC="ccache gcc" it keeps only "ccache".
function(find_compiler language)
    if(NOT CMAKE_${language}_COMPILER)
        check_language(${language})
        set(was_checked ON)
    endif()
    set(${language}_COMPILER_FOUND ${CMAKE_${language}_COMPILER} PARENT_SCOPE)
    if(was_checked)
        unset(CMAKE_${language}_COMPILER CACHE)
    endif()
endfunction()

# Without a compiler or pkg-config, what cannot be looked for is listed too.
find_compiler(C)
if(C_COMPILER_FOUND)
    enable_language(C)
else()
    list(APPEND missing_packages gcc libc6-dev)
endif()

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
    list(APPEND missing_packages pkg-config)
endif()

# need_package(PACKAGE FOUND): FOUND names the variable that a search has set.
macro(need_package package found)
    if(NOT ${found})
        list(APPEND missing_packages ${package})
    endif()
endmacro()

# need_library(PACKAGE NAME): a library that pkg-config knows as NAME. It joins PkgConfig::LIBRARIES.
macro(need_library package name)
    pkg_check_modules(${name} QUIET ${name})
    need_package(${package} ${name}_FOUND)
    list(APPEND library_names ${name})
endmacro()

need_library(libyaml-dev yaml-0.1)
need_library(libjansson-dev jansson)
need_library(libxxhash-dev libxxhash)
need_library(libpng-dev libpng)

find_package(ZLIB QUIET)
need_package(zlib1g-dev ZLIB_FOUND)

find_library(CSV_LIBRARY csv)
need_package(libcsv-dev CSV_LIBRARY)

find_path(RANDOM123_INCLUDE Random123/philox.h)
need_package(librandom123-dev RANDOM123_INCLUDE)

# For the ONNX export, which only the program links.
pkg_check_modules(PROTOBUF_C QUIET IMPORTED_TARGET libprotobuf-c)
need_package(libprotobuf-c-dev PROTOBUF_C_FOUND)

find_path(ONNX_SCHEMA_FOLDER onnx.proto PATH_SUFFIXES onnx)
need_package(libonnx-dev ONNX_SCHEMA_FOLDER)

find_program(PROTOC_C protoc-c)
need_package(protobuf-c-compiler PROTOC_C)

# The readers' modules. Other builds leave out those whose libraries are missing, but pip would hide that from its user.

string(REGEX REPLACE "[, ]+" ";" CVTRAIN_WITHOUT "${CVTRAIN_WITHOUT}")

# need_reader(NAME PACKAGES FOUND)
macro(need_reader name packages found)
    if(SKBUILD AND NOT ${found} AND NOT "${name}" IN_LIST CVTRAIN_WITHOUT)
        list(APPEND missing_readers ${name})
        list(APPEND missing_packages ${packages})
    endif()
endmacro()

# find_reader(NAME PACKAGES LIBRARY...): makes PkgConfig::NAME_library, and sets NAME_library_FOUND.
macro(find_reader name packages)
    pkg_check_modules(${name}_library QUIET IMPORTED_TARGET ${ARGN})
    need_reader(${name} "${packages}" ${name}_library_FOUND)
endmacro()

find_reader(hdf5 "libhdf5-dev;liblzf-dev" hdf5>=1.10.7 liblzf)
find_reader(mat libmatio-dev matio)
find_reader(wav libsndfile1-dev sndfile)
find_reader(zip libarchive-dev libarchive)

# Under pip, Arrow comes from the wheel that pyproject.toml asks for.
if(SKBUILD AND NOT "parquet" IN_LIST CVTRAIN_WITHOUT)
    find_compiler(CXX)
    need_reader(parquet g++ CXX_COMPILER_FOUND)

    if(NOT CVTRAIN_ARROW_ROOT)
        execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
            OUTPUT_VARIABLE CVTRAIN_ARROW_ROOT ERROR_QUIET)
    endif()
endif()

# CMake leaves indented lines as they are, and wraps the others.
if(missing_packages)
    list(JOIN missing_packages " " missing_packages)
    set(advice "cvtrain cannot be built without these Debian packages, or your system's equivalents:\n")
    string(APPEND advice "    sudo apt install ${missing_packages}\n")
    if(missing_readers)
        list(PREPEND missing_readers ${CVTRAIN_WITHOUT})
        list(JOIN missing_readers , without)
        string(APPEND advice "To do without the readers that need some of them, set this for pip:\n")
        string(APPEND advice "    CVTRAIN_WITHOUT=${without}\n")
    endif()
    message(FATAL_ERROR "${advice}")
endif()
if(SKBUILD AND NOT CVTRAIN_ARROW_ROOT AND NOT "parquet" IN_LIST CVTRAIN_WITHOUT)
    message(FATAL_ERROR "Without build isolation, the Parquet reader needs the pyarrow that pyproject.toml names. "
        "Install it, or set CVTRAIN_WITHOUT=parquet for pip.")
endif()

find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET ${library_names})
