# `cpack`, in the build folder, makes a .tar.gz and, where Debian's tools are, a .deb.
set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The simgpu-mpi project")
set(CPACK_PACKAGE_CONTACT "The simgpu-mpi project")
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "A program and a C library for gravity, agent models, projection, FFTs,\nrandom paths and radial basis functions.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack can write these two, but then warns of every module that it has no version.
set(control ${PROJECT_BINARY_DIR}/installed)
file(WRITE ${control}/shlibs "libsimgpu ${PROJECT_VERSION_MAJOR} ${PROJECT_NAME} (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
# What no binary links to: mpirun; a compiler for users' models; mpi.h for the header; Python for the scripts.
# NVIDIA's libraries are loaded if they are there.
if(MPI_C_LIBRARIES MATCHES mpich)
  set(mpi mpich)
else()
  set(mpi openmpi)
  set(mpi_launcher_suffix -bin)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS ${mpi}${mpi_launcher_suffix})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev, lib${mpi}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-h5py, python3-matplotlib")
include(CPack)
