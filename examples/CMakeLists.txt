add_subdirectory(life)
