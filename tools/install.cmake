# What `cmake --install` and the Debian package hold, besides the modules.
include(GNUInstallDirs)

set(manual ${CMAKE_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/cvtrain.1 ${manual}/cvtrain DEPENDS cvtrain
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND cvtrain help --man > ${manual}/cvtrain.1
    COMMAND cvtrain help --completion > ${manual}/cvtrain)
add_custom_target(manual_pages ALL DEPENDS ${manual}/cvtrain.1)

# The program looks for its modules in ../lib/cvtrain, so these two folders are fixed.
install(TARGETS cvtrain DESTINATION bin)
install(FILES ${manual}/cvtrain.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/cvtrain DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/cvtrain)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(TARGET parquet_module)
    file(GLOB_RECURSE arrow_notices ${CVTRAIN_ARROW_ROOT}/../pyarrow-*/LICENSE.txt ${CVTRAIN_ARROW_ROOT}/../pyarrow-*/NOTICE.txt)
    install(FILES ${arrow_notices} DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow)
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
