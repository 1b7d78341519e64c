// The instances have the same code, and landing pads of their own.
#include <cstdio>
#include <stdexcept>
#include <vector>

template <class T> __attribute__((noipa)) int attempt(T x)
{
    std::vector<T> items(3, x);
    if (x)
        throw std::runtime_error("ok");
    return items.size();
}

int main()
{
    try {
        attempt<int>(0);
        attempt<unsigned>(1);
    } catch (const std::exception &error) {
        return std::puts(error.what()) < 0;
    }
    return 1;
}
