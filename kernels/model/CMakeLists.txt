# The built-in agent models, compiled for each CPU level and precision so that a node needs no compiler.
file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/inputs/*.c)
if(SIMGPU_SANITIZE)
  set(levels baseline) # they are slow to build so, and the tests ask for this level
endif()
foreach(file IN LISTS models)
  get_filename_component(name ${file} NAME_WE)
  # As source_calls_events and source_has_links do for a user's model.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  set(dynamic 0)
  if(text MATCHES "[^A-Za-z0-9_](spawn|die|claim)[ \t\r\n]*[(]")
    set(dynamic 1)
  endif()
  set(linked 0)
  if(text MATCHES "FOR_LINKED[(]")
    set(linked 1)
  endif()
  foreach(level IN LISTS levels)
    foreach(real float double)
      set(target model_${name}_${real}_${level})
      add_library(${target} MODULE built_in.c)
      target_link_libraries(${target} PRIVATE simgpu_flags)
      target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
      target_compile_definitions(${target} PRIVATE SIMGPU_MODEL="${file}" SIMGPU_REAL=${real} SIMGPU_DYNAMIC=${dynamic}
                                 SIMGPU_LINKED=${linked} SIMGPU_ENSEMBLE)
      target_compile_options(${target} PRIVATE -Wno-shadow)
      target_link_options(${target} PRIVATE -Wl,-Bsymbolic) # the library has a simgpu_create too
      set(suffix ${level})
      if(NOT level STREQUAL baseline)
        set(suffix x86-64-${level})
        target_compile_options(${target} PRIVATE -march=${suffix})
      endif()
      set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}-${real}-${suffix} BUILD_WITH_INSTALL_RPATH ON
                            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simgpu-models)
      install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/simgpu-models)
      if(NOT level STREQUAL baseline OR real STREQUAL float)
        set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # the linter reads each once
      endif()
    endforeach()
  endforeach()
endforeach()

# What is compiled at start-up is built into the library as text.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.h *.cuh ${PROJECT_SOURCE_DIR}/include/simgpu/agent.h)
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/)
set(shared api/agents.h api/ensemble.h api/model.h api/tiling.h api/types.h cuda/exact.cuh cuda/warp.cuh math/agents.h math/atomic.h
           math/cells.h math/events.h math/exact.h math/philox.h math/portable.h math/real.h math/router.h math/totals.h)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/kernels/)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_custom_command(OUTPUT embedded.c DEPENDS ${headers} ${shared} ${models} ${embed} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-Dheaders=${headers}" "-Dshared=${shared}" "-Dmodels=${models}" -P ${embed})
add_library(simgpu_embedded STATIC embedded.c)
target_link_libraries(simgpu_embedded PRIVATE simgpu_flags)
