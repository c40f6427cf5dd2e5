file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

# The tests link these objects directly, as the library hides nearly every name.
add_library(simgpu_objects OBJECT ${sources})
target_compile_definitions(simgpu_objects PUBLIC SIMGPU_VERSION="${PROJECT_VERSION}" H5_USE_110_API)
target_include_directories(simgpu_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(simgpu_objects PUBLIC simgpu_cpu simgpu_embedded HDF5::HDF5 MPI::MPI_C PNG::PNG
                      Threads::Threads ${CMAKE_DL_LIBS})

add_library(simgpu SHARED)
add_library(simgpu::simgpu ALIAS simgpu)
# The installed package finds MPI for the consumer's own language.
target_link_libraries(simgpu PRIVATE simgpu_objects INTERFACE $<BUILD_INTERFACE:MPI::MPI_C>)
target_include_directories(simgpu INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
# It may end MPI when the process exits, so it is never unloaded.
target_link_options(simgpu PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(simgpu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${exports})

add_executable(simgpu-mpi main.c)
target_link_libraries(simgpu-mpi PRIVATE simgpu simgpu_flags)
set_target_properties(simgpu-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
