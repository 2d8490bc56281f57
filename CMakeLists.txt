cmake_minimum_required(VERSION 3.22)
project(bida VERSION 0.1.0 LANGUAGES C)

option(BIDA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BIDA_RACES "Build with ThreadSanitizer" OFF)
option(BIDA_TESTS "Build the unit tests" OFF)
option(BIDA_FUZZ "Build the fuzz targets; it needs clang, and BIDA_SANITIZE" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

add_compile_definitions(_GNU_SOURCE BIDA_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
if(BIDA_TESTS)
    # Only here, so that a newer compiler's new warning does not stop a user's build.
    add_compile_options(-Werror)
    add_compile_definitions(BIDA_CHECK_CASTS)
endif()
if(BIDA_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(BIDA_SANITIZE)
    add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1> -fsanitize=address,undefined
                        -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
elseif(BIDA_RACES)
    add_compile_options(-O1 -fsanitize=thread)
    add_link_options(-fsanitize=thread)
elseif(NOT BIDA_TESTS)
    add_compile_options(-fstack-protector-strong)
    add_link_options(-Wl,-z,relro,-z,now)
    # Small helpers such as buf_add are called across files on every hot path.
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  sqlite3>=3.37 libmicrohttpd>=0.9.75 libuv libcurl>=7.87 jansson yaml-0.1
                  libcrypto>=3 libmariadb>=3.1 libpq>=14 glib-2.0>=2.68 libssl
                  librabbitmq>=0.10 hiredis>=0.14 libidn2 expat>=2.4 libzip>=1.7 libargon2
                  libzstd libsystemd)
find_library(LIBCSV csv REQUIRED) # it comes without a file for pkg-config

# Its file for pkg-config would put minizip's zip.h before libzip's, on Debian 13.
find_library(LIBXLSXWRITER xlsxwriter REQUIRED)

# Everything but main(), so that the unit tests link what the program runs.
file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/cli/main\\.c$")
file(GLOB_RECURSE CONSOLE_FILES CONFIGURE_DEPENDS console/*)
add_custom_command(OUTPUT console_files.c
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_SOURCE_DIR}/console
                           -DOPENAPI=${CMAKE_SOURCE_DIR}/docs/openapi.yaml
                           -DCHINESE=${CMAKE_SOURCE_DIR}/src/base/language/chinese.json
                           -DOUTPUT=console_files.c -P ${CMAKE_SOURCE_DIR}/cmake/embed.cmake
                   DEPENDS ${CONSOLE_FILES} docs/openapi.yaml src/base/language/chinese.json
                           cmake/embed.cmake)
add_library(core STATIC ${SOURCES} console_files.c)
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${LIBCSV} ${LIBXLSXWRITER} Threads::Threads m)

add_executable(bida src/cli/main.c)
target_link_libraries(bida PRIVATE core)

# Only the benchmarks need these, and the container's image is built without that folder.
if(EXISTS ${CMAKE_SOURCE_DIR}/bench)
    add_executable(load EXCLUDE_FROM_ALL bench/native/load.c)
    add_library(slow_sync MODULE EXCLUDE_FROM_ALL bench/native/slow_sync.c)
endif()

if(BIDA_TESTS)
    enable_testing()
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    file(GLOB_RECURSE UNIT_TESTS CONFIGURE_DEPENDS tests/unit/test_*.c)
    foreach(source ${UNIT_TESTS})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source} tests/unit/support.c)
        target_include_directories(${name} PRIVATE tests/unit)
        target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
        add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/tests/data)
    endforeach()
endif()

# The simulator runs the same objects as the program. The linker gives them its own system calls.
if(BIDA_TESTS)
    file(GLOB_RECURSE SIM_SOURCES CONFIGURE_DEPENDS tests/sim/*.c)
    add_executable(sim ${SIM_SOURCES})
    target_include_directories(sim PRIVATE tests/sim)
    target_link_libraries(sim PRIVATE core)
    foreach(name clock_gettime clock_boot_id nanosleep RAND_bytes thread_start pthread_join
                 pthread_mutex_lock pthread_mutex_unlock pthread_cond_timedwait pthread_cond_signal
                 pthread_cond_broadcast sem_post sem_wait sem_clockwait flock close _exit log_line)
        target_link_options(sim PRIVATE -Wl,--wrap=${name})
    endforeach()
endif()

if(BIDA_FUZZ)
    add_custom_target(fuzzers)
    file(GLOB FUZZ_TARGETS CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
    foreach(source ${FUZZ_TARGETS})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE core -fsanitize=fuzzer)
        add_dependencies(fuzzers ${name})
    endforeach()
endif()
