# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB base_sources CONFIGURE_DEPENDS base/*.cpp)
add_library(slurmgate_base STATIC ${base_sources})
target_link_libraries(slurmgate_base
    PUBLIC fmt::fmt tl::expected
    PRIVATE PkgConfig::JANSSON PkgConfig::GLIB)

# Apart from the engine, so that the SPANK plugin needs neither yaml-cpp nor RE2.
file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmark/*.cpp)
add_library(slurmgate_benchmark STATIC ${benchmark_sources})
target_link_libraries(slurmgate_benchmark PUBLIC slurmgate_base)

# Opens users' files, so it is for programs that run as the user, and never for a plugin.
file(GLOB images_sources CONFIGURE_DEPENDS images/*.cpp)
add_library(slurmgate_images STATIC ${images_sources})
target_link_libraries(slurmgate_images PUBLIC slurmgate_benchmark)
target_include_directories(slurmgate_images SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM engine_sources ${base_sources} ${benchmark_sources} ${images_sources})
add_library(slurmgate_engine STATIC ${engine_sources})
target_link_libraries(slurmgate_engine
    PUBLIC slurmgate_benchmark
    PRIVATE PkgConfig::YAML PkgConfig::RE2)
