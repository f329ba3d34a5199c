if(SHARDLESS_SANITIZER)
  return()
endif()

function(samples_test page language)
  get_filename_component(name ${page} NAME_WE)
  compiler_test(Manual.ItsSamplesCompile/${name} manual samples.cmake -DPAGE=${page} -DLANGUAGE=${language}
                -DPROGRAM=${CMAKE_CURRENT_BINARY_DIR}/${name}.${language})
endfunction()

# The tests of the package build the tutorial.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/tutorial\\.md$")
if(TARGET EnTT::EnTT)
  list(APPEND compile "-I$<JOIN:$<TARGET_PROPERTY:EnTT::EnTT,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
else()
  list(FILTER pages EXCLUDE REGEX "/hooks\\.md$")
endif()
foreach(page IN LISTS pages ITEMS ${PROJECT_SOURCE_DIR}/README.md)
  file(STRINGS ${page} fences REGEX "^```cpp$")
  if(fences)
    samples_test(${page} cpp)
  endif()
endforeach()

set(compile ${CMAKE_C_COMPILER} -std=c99 -Wall -Werror -I${PROJECT_SOURCE_DIR}/include)
samples_test(${PROJECT_SOURCE_DIR}/docs/reference/c-api.md c)

node_test(Manual links)
node_test(Manual prediction NEEDS SHARDLESS_CHROMIUM PROGRAMS ferry)
node_test(Manual settings NEEDS hello_bots PROGRAMS ferry hello_bots)
node_test(Manual evaluation_order)
