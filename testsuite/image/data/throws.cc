#include <stdexcept>
#include <string>

template <typename Number> __attribute__((noinline)) Number checked(Number number)
{
    static std::string reason = "negative";
    if (number < 0)
        throw std::range_error(reason);
    return number;
}

extern "C" int NAME(int number)
{
    try {
        return checked(number);
    } catch (const std::exception &) {
        return 0;
    }
}
