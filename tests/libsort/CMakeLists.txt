add_subdirectory(hadoop)
