add_subdirectory(flock)
add_subdirectory(life)
