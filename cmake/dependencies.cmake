# SPDX-License-Identifier: GPL-2.0-or-later
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# For a Slurm outside /usr, pass -DCMAKE_PREFIX_PATH=/its/prefix.
find_path(SLURM_INCLUDE_DIR slurm/slurm.h REQUIRED)
get_filename_component(SLURM_PREFIX ${SLURM_INCLUDE_DIR} DIRECTORY)
# Debian's CMake would pass over a lib64 there, and take the system's library for those headers.
find_library(SLURM_LIBRARY slurm REQUIRED NO_DEFAULT_PATH
    PATHS ${SLURM_PREFIX} PATH_SUFFIXES lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE} lib)
get_filename_component(slurm_library_dir ${SLURM_LIBRARY} DIRECTORY)
find_path(SLURM_PLUGIN_DIR select_linear.so REQUIRED NO_DEFAULT_PATH
    PATHS ${slurm_library_dir} PATH_SUFFIXES slurm slurm-wlm
    DOC "Slurm's own plugin directory, which PluginDir must keep")

# Plugins take Slurm's symbols from the process that loads them, so they use the headers alone.
add_library(slurm::headers INTERFACE IMPORTED)
target_include_directories(slurm::headers INTERFACE ${SLURM_INCLUDE_DIR})
add_library(slurm::library INTERFACE IMPORTED)
target_link_libraries(slurm::library INTERFACE slurm::headers ${SLURM_LIBRARY})
