# shardless_part(PART [AS NAME] [FOLDERS ...] [PUBLIC ...] [PRIVATE ...] [HEADERS ...]) makes a library in the current
# shardless_component, of src/PART and all folders in it, or else of the files that lie directly in FOLDERS.
# Users link it as shardless::NAME. HEADERS are packages that only the build needs.
function(shardless_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "AS" "FOLDERS;PUBLIC;PRIVATE;HEADERS")
  if(part_FOLDERS)
    list(TRANSFORM part_FOLDERS APPEND /*.cpp)
    file(GLOB sources CONFIGURE_DEPENDS ${part_FOLDERS})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  endif()
  add_library(shardless_${name} STATIC ${sources})
  target_include_directories(shardless_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  list(TRANSFORM part_HEADERS REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(shardless_${name} PUBLIC ${part_PUBLIC} PRIVATE fmt::fmt ${part_PRIVATE} ${part_HEADERS})
  if(SHARDLESS_SANITIZER AND NOT name MATCHES "^(base|ecs|space|cell|world)$")
    # Tests spend less time in the other parts than optimising those would take.
    target_compile_options(shardless_${name} PRIVATE -O0)
  endif()
  # Most of the time goes into headers, so compiling files together is several times quicker.
  set_target_properties(shardless_${name} PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD}
                        UNITY_BUILD_BATCH_SIZE ${SHARDLESS_UNITY_BATCH})
  if(shardless_component STREQUAL "client")
    # Game engines load a client as a plug-in.
    set_target_properties(shardless_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(shardless_${name} PRIVATE -fno-semantic-interposition)
  else()
    cmake_language(EVAL CODE "cmake_language(DEFER CALL shardless_precompile libraries shardless_${name})")
  endif()
  shardless_offer(shardless_${name} "${part_AS}")
endfunction()

function(shardless_leave_out)
  set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
endfunction()

# Makes a target part of the package. With no name, it is there only for the others' sake.
function(shardless_offer target name)
  if(name)
    add_library(shardless::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  endif()
  set_property(GLOBAL APPEND PROPERTY shardless_${shardless_component}_targets ${target})
endfunction()
