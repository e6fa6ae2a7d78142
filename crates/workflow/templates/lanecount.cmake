# Written by `lanecount wrap`. Use it as: cmake -DCMAKE_PROJECT_INCLUDE=/path/to/this/file ...
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "lanecount needs CMake 3.19 or later")
endif()
if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
  message(FATAL_ERROR "lanecount needs a Makefile or Ninja generator")
endif()

# CMake writes a launcher as it is, for the shell to read.
string(REPLACE "'" "'\\''" lanecount_launcher "${CMAKE_CURRENT_LIST_DIR}/launch")
set_property(GLOBAL PROPERTY LANECOUNT_LAUNCHER "'${lanecount_launcher}'")

# Make does not rebuild for another launcher, but does for another definition.
add_compile_definitions(LANECOUNT_SETTINGS_@KEY@)

# Unlike the launchers of each language, these rules reach device links and CUDA's final links.
# The narrowest scope that sets one wins, so ours goes before each that the project has.
function(lanecount_launch_in scope)
  foreach(rule RULE_LAUNCH_COMPILE RULE_LAUNCH_LINK)
    get_property(launcher GLOBAL PROPERTY LANECOUNT_LAUNCHER)
    # Make and Ninja read it first, except in the script that holds a Makefile's link.
    if(rule STREQUAL "RULE_LAUNCH_COMPILE" OR CMAKE_GENERATOR MATCHES "Ninja")
      string(REPLACE "$" "$$" launcher "${launcher}")
    endif()
    get_property(theirs ${scope} ${ARGN} PROPERTY ${rule})
    # A scope without a rule of its own answers with its parent's, which has ours already.
    string(FIND "${theirs}" "${launcher}" ours)
    if((scope STREQUAL "GLOBAL" OR theirs) AND NOT ours EQUAL 0)
      set_property(${scope} ${ARGN} PROPERTY ${rule} "${launcher} ${theirs}")
    endif()
  endforeach()
endfunction()

# ctest tells a test nothing of its name, which `run --per-test` needs. ctest reads this before the
# project's tests, so it also reaches those that are discovered after the build.
file(WRITE "${CMAKE_BINARY_DIR}/lanecount-tests.cmake" [=[
if(DEFINED ENV{LANECOUNT_PER_TEST} AND NOT COMMAND _add_test)
  function(add_test name)
    # A list of the arguments would lose empty ones, and split others.
    set(words "")
    math(EXPR last "${ARGC} - 1")
    foreach(index RANGE ${last})
      string(APPEND words " \"\${ARGV${index}}\"")
    endforeach()
    cmake_language(EVAL CODE "_add_test(${words})")
    string(REPLACE ";" "\\;" value "${name}")
    set_tests_properties("${name}" PROPERTIES ENVIRONMENT "LANECOUNT_TEST=${value}")
  endfunction()
endif()
]=])

function(lanecount_launch_under folder)
  lanecount_launch_in(DIRECTORY "${folder}")
  get_property(includes DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES)
  set_property(DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES "${CMAKE_BINARY_DIR}/lanecount-tests.cmake" ${includes})
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    lanecount_launch_in(TARGET "${target}")
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    lanecount_launch_under("${child}")
  endforeach()
endfunction()

# Last, when the project has set its own.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL lanecount_launch_in GLOBAL)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL lanecount_launch_under "${CMAKE_SOURCE_DIR}")
