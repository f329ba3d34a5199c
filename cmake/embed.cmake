# shardless_embed(TARGET NAME FOLDER) gives the target the header NAME.hpp, in which NAME is an array of
# shardless::WebFile with the folder's files. Hidden ones are left out, as are those whose paths match the
# regular expression after EXCLUDE. It suits a few megabytes.
function(shardless_embed target name folder)
  cmake_parse_arguments(PARSE_ARGV 3 embed "" EXCLUDE "")
  cmake_path(ABSOLUTE_PATH folder)
  if(NOT IS_DIRECTORY ${folder})
    message(FATAL_ERROR "shardless_embed: ${folder} is no folder")
  endif()
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  list(FILTER paths EXCLUDE REGEX "(^|/)\\.")
  if(embed_EXCLUDE)
    list(FILTER paths EXCLUDE REGEX "${embed_EXCLUDE}")
  endif()
  set(entries "")
  foreach(path IN LISTS paths)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
    file(READ ${folder}/${path} content HEX)
    string(HEX "${path}" path)
    string(APPEND entries "    {")
    foreach(digits IN ITEMS "${path}" "${content}")
      string(LENGTH "${digits}" length)
      string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
      string(APPEND entries "{\"${escaped}\", ${length} / 2}, ")
    endforeach()
    string(APPEND entries "},\n")
  endforeach()
  list(LENGTH paths count)

  # It is written while configuring, so that linters and editors find it, and only if it has changed.
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target})
  file(CONFIGURE OUTPUT ${headers}/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <shardless/inspect/web_file.hpp>
#include <array>
inline constexpr std::array<shardless::WebFile, @count@> @name@{{
@entries@}};
]])
  target_include_directories(${target} SYSTEM PRIVATE ${headers})
endfunction()
