# What `cmake --install`, the Debian package and the wheel hold, besides the modules. pip installs the components
# `program` and `python`.
include(GNUInstallDirs)

set(manual ${CMAKE_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/cvtrain.1 ${manual}/cvtrain DEPENDS cvtrain
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND cvtrain help --man > ${manual}/cvtrain.1
    COMMAND cvtrain help --completion > ${manual}/cvtrain)
add_custom_target(manual_pages ALL DEPENDS ${manual}/cvtrain.1)

# The program looks for its modules in ../lib/cvtrain, so these two folders are fixed.
install(TARGETS cvtrain DESTINATION bin COMPONENT program)
install(FILES ${manual}/cvtrain.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES ${manual}/cvtrain DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/cvtrain COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright) # where Debian looks for it

# A wheel cannot hold links, so the Python module gets the library under one name.
install(FILES $<TARGET_FILE:cvtrain_library> DESTINATION lib/cvtrain RENAME libcvtrain.so COMPONENT python EXCLUDE_FROM_ALL)

# The notices of the code that is compiled in, or copied.

set(notices ${CMAKE_INSTALL_DOCDIR}/notices)

# Random123 has no file for its notice, which is the first comment of each header.
file(READ ${RANDOM123_INCLUDE}/Random123/philox.h philox)
string(FIND "${philox}" "*/" comment_end)
string(SUBSTRING "${philox}" 0 ${comment_end} comment)
string(REPLACE "/*\n" "" random123_notice "${comment}")
file(WRITE ${CMAKE_BINARY_DIR}/notices/random123.txt "${random123_notice}")
install(FILES ${CMAKE_BINARY_DIR}/notices/random123.txt DESTINATION ${notices} COMPONENT program)

# ONNX's schema names its licence in one line.
file(STRINGS ${ONNX_SCHEMA_FOLDER}/onnx.proto onnx_licence REGEX "SPDX-License-Identifier")
file(WRITE ${CMAKE_BINARY_DIR}/notices/onnx.txt
    "The program holds code that is generated from onnx.proto, of the ONNX project, which says:\n${onnx_licence}\n")
install(FILES ${CMAKE_BINARY_DIR}/notices/onnx.txt DESTINATION ${notices} COMPONENT program)
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${notices} COMPONENT program OPTIONAL)

if(TARGET parquet_module)
    file(GLOB_RECURSE arrow_notices ${CVTRAIN_ARROW_ROOT}/../pyarrow-*/LICENSE.txt ${CVTRAIN_ARROW_ROOT}/../pyarrow-*/NOTICE.txt)
    install(FILES ${arrow_notices} DESTINATION ${notices}/arrow COMPONENT program)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains complex-valued neural networks from a YAML spec")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A spec and a seed give the same checkpoint, byte for byte, on any number\nof ranks, threads and hosts, and across any interruption.")
set(CPACK_PACKAGE_CONTACT "The cvtrain project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
