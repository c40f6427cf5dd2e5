# What `pip install` puts in the package's folder `prefix`, beside the CUDA module and the built-in models.
# A wheel holds no symbolic links, so the library has one name.
set_property(TARGET simgpu PROPERTY VERSION)
set_property(TARGET simgpu PROPERTY SOVERSION)
set_property(TARGET simgpu-mpi PROPERTY INSTALL_RPATH $ORIGIN/../lib ${CMAKE_INSTALL_RPATH})
set_target_properties(simgpu simgpu-mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS simgpu simgpu-mpi)
