/* Each define_X has the type with which call_X calls something else. */
#define PAIR(name, type, ...)                                                  \
    type name##_value;                                                         \
    __VA_ARGS__ type elsewhere_##name(type, int, type);                        \
    __VA_ARGS__ type define_##name(type a, int b, type c) { return b ? a : c; } \
    void call_##name(void)                                                     \
    {                                                                          \
        name##_value = elsewhere_##name(name##_value, 1, name##_value);        \
        __asm__ volatile("");                                                  \
    }
#define RECORD(name, ...) \
    typedef __VA_ARGS__ name##_type; \
    PAIR(name, name##_type) \
    PAIR(ms_##name, name##_type, __attribute__((ms_abi)))
#define VECTOR(name, type, size) RECORD(name, type __attribute__((vector_size(size))))

RECORD(boolean, _Bool)
RECORD(byte, char)
RECORD(half, short)
RECORD(word, long)
RECORD(wide, __int128)
RECORD(pointer, void *)
RECORD(enumeration, enum { ONE })
RECORD(half_float, _Float16)
RECORD(single, float)
RECORD(real, double)
RECORD(extended, long double)
RECORD(quad, __float128)
RECORD(decimal32, _Decimal32)
RECORD(decimal128, _Decimal128)
RECORD(complex_byte, _Complex char)
RECORD(complex_int, _Complex int)
RECORD(complex_long, _Complex long)
RECORD(complex_half, _Complex _Float16)
RECORD(complex_single, _Complex float)
RECORD(complex_real, _Complex double)
RECORD(complex_extended, _Complex long double)
RECORD(complex_quad, _Complex _Float128)
RECORD(empty, struct {})
RECORD(bytes1, struct { char c[1]; })
RECORD(bytes2, struct { char c[2]; })
RECORD(bytes3, struct { char c[3]; })
RECORD(bytes5, struct { char c[5]; })
RECORD(bytes6, struct { short c[3]; })
RECORD(bytes8, struct { char c[8]; })
RECORD(bytes9, struct { char c[9]; })
RECORD(bytes11, struct { char c[11]; })
RECORD(bytes12, struct { int c[3]; })
RECORD(bytes16, struct { long a, b; })
RECORD(bytes17, struct { char c[17]; })
RECORD(floats1, struct { float f; })
RECORD(floats2, struct { float f[2]; })
RECORD(floats3, struct { float f[3]; })
RECORD(floats4, struct { float f[4]; })
RECORD(halves3, struct { _Float16 f[3]; })
RECORD(reals2, struct { double a, b; })
RECORD(mixed, struct { int i; double d; })
RECORD(mixed_back, struct { float f; long l; })
RECORD(boxed_extended, struct { long double x; })
RECORD(bits, struct { int a : 3, b : 9; })
RECORD(packed, struct __attribute__((packed)) { char c; int i; })
RECORD(padded, struct __attribute__((aligned(16))) { int i; })
RECORD(flexible, struct { int n; char rest[]; })
RECORD(either, union { float f; int i; })
RECORD(either_wide, union { __int128 i; long double x; })
RECORD(transparent, union __attribute__((transparent_union)) { int *i; long *l; })
VECTOR(vector2, char, 2)
VECTOR(vector4, char, 4)
VECTOR(vector8, int, 8)
VECTOR(vector_single, float, 4)
VECTOR(vector16, float, 16)
VECTOR(vector32, double, 32)
VECTOR(vector64, int, 64)
RECORD(boxed_vector, struct { vector32_type v; })

int define_old_style(c, f, s) char c; float f; short s; { return c + f + s; }
int elsewhere_old_style(int, double, int);
int call_old_style(void) { return elsewhere_old_style(1, 2, 3) + 1; }

int define_variadic(const char *format, ...) { return *format; }
int elsewhere_variadic(const char *, ...);
int call_variadic(void) { return elsewhere_variadic("") + 1; }
