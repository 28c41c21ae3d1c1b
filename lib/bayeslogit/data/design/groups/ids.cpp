#include "bayeslogit/data/design/groups/ids.hpp"

#include <algorithm>
#include <cmath>

#include "bayeslogit/data/table/number.hpp"

namespace bayeslogit {

std::string id_key(std::string_view cell, char decimal_mark) {
  const Number number = read_number(cell, decimal_mark);
  std::string key(cell);
  if (number.form != Number::Form::plain && number.form != Number::Form::code) return key;
  std::ranges::replace(key, decimal_mark, '.');
  if (key.find_first_of("eE") != std::string::npos) {
    // R writes 100000 as 1e+05.
    const bool is_whole = number.value == std::floor(number.value) && std::abs(number.value) < 0x1p53;
    return is_whole && number.value != 0 ? std::to_string(static_cast<long long>(number.value)) : key;
  }
  // The digits are compared as text, since a long id has more of them than a number keeps.
  const std::size_t point = std::min(key.find('.'), key.size());
  if (key.find_first_not_of(".0", point) != std::string::npos) return key;
  const std::size_t first = key.find_first_of("123456789");
  return first == std::string::npos ? "0" : (key.front() == '-' ? "-" : "") + key.substr(first, point - first);
}

std::string set_key(std::span<const std::string> keys) {
  if (keys.size() == 1) return keys.front();
  std::string all;
  for (const std::string& key : keys) {
    for (const char byte : key) {
      if (byte == ',' || byte == '\\') all += '\\';
      all += byte;
    }
    all += ',';
  }
  all.pop_back();
  return all;
}

}  // namespace bayeslogit
