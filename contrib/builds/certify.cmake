# cmake --toolchain /path/certify.cmake -B build
set(CMAKE_C_COMPILER certify-gcc)
set(CMAKE_CXX_COMPILER certify-g++)
set(CMAKE_ASM_COMPILER certify-gcc)
