// Words quoted so that bash reads them back as they are.
#pragma once

#include <string>
#include <vector>

namespace bayeslogit {

std::string shell_word(const std::string& word);
std::string shell_line(std::vector<std::string> words);

}  // namespace bayeslogit
