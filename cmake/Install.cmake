# Installed files find each other by relative paths, so that a prefix can be moved. The CUDA module and the
# built-in models are installed from kernels/, beside the library, which looks for them there.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/simgpu)
set(data_folder ${CMAKE_INSTALL_DATADIR}/simgpu-mpi)
set(generated ${PROJECT_BINARY_DIR}/installed)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH data_to_bin ${CMAKE_INSTALL_FULL_DATADIR}/simgpu-mpi ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# One search path serves the build and the prefix. To make room for another, CMake would pad the first with
# empty entries, and the loader takes those for the current folder.
set_target_properties(simgpu simgpu-mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET simgpu-mpi PROPERTY INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib} ${CMAKE_INSTALL_RPATH})
install(TARGETS simgpu-mpi)
install(TARGETS simgpu EXPORT simgpu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/simgpu TYPE INCLUDE)

install(EXPORT simgpu NAMESPACE simgpu:: FILE simgpuTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/simgpuConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/simgpuConfig.cmake ${generated}/simgpuConfigVersion.cmake DESTINATION ${package_folder})

# MPI has no portable pkg-config name, so the file repeats what the library was built with.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
list(JOIN mpi_includes " " mpi_includes)
list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
configure_file(cmake/simgpu.pc.in ${generated}/simgpu.pc @ONLY)
install(FILES ${generated}/simgpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES docs/simgpu-mpi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png PATTERN *.svg PATTERN __pycache__ EXCLUDE)
install(DIRECTORY examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

# The data folder is laid out as a built checkout is, so that the manual's commands and the scripts work in it.
# The scripts that test and benchmark need the sources, and stay behind.
install(DIRECTORY inputs job_scripts python DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS
        REGEX "/(__pycache__|[^/]*[.]out([.][0-9]+)?|benchmark[.]sh|test[.]sh|common[.]sh)$" EXCLUDE)
install(FILES cmake/installed_common.sh DESTINATION ${data_folder}/job_scripts RENAME common.sh)
file(CREATE_LINK ${data_to_bin} ${generated}/build SYMBOLIC)
install(FILES ${generated}/build DESTINATION ${data_folder})
