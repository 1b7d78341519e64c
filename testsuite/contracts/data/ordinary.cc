#include <algorithm>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

struct empty_word : std::runtime_error {
    using std::runtime_error::runtime_error;
};

static std::string doubled(const std::string &word)
{
    if (word.empty())
        throw empty_word("empty");
    return word + word;
}

int main(int argc, char **argv)
{
    auto words = std::make_shared<std::vector<std::string>>(argv + 1, argv + argc);
    std::map<std::string, int> counts;
    std::unordered_map<std::string, std::list<double>> sizes;
    std::function<std::string(const std::string &)> change = doubled;
    std::ostringstream text;

    std::sort(words->begin(), words->end());
    try {
        for (const auto &word : *words) {
            counts[change(word)]++;
            sizes[word].push_back(word.size());
        }
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
    for (const auto &[word, count] : counts)
        text << word << std::setw(2) << count;
    std::cout << text.str() << std::endl;
}
